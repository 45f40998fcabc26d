/** Reads JSON without rounding its long numbers, since what an operator approves has to be what is shown. */

import { request, useGathered } from "../api";

const { rawJSON } = JSON as { rawJSON?(text: string): unknown };
const LONG = /\d{16}/;

/** Such a number becomes an object, which `JSON.stringify` writes as it came. An older browser rounds it. */
export function parseExactly<Data>(text: string): Data {
  const keep = (_: string, value: unknown, context?: { source?: string }) =>
    Number.isInteger(value) && !Number.isSafeInteger(value) && context?.source ? rawJSON?.(context.source) : value;
  return JSON.parse(text, rawJSON && LONG.test(text) ? keep : undefined);
}

export const textOf = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value));

export const getExactly = async <Data>(path: string) => parseExactly<Data>(await (await request("GET", path)).text());

/** As `useApi`. */
export const useExactly = <Data>(path: string, everyMs?: number | ((latest?: Data) => number)) =>
  useGathered(path, getExactly<Data>, { everyMs });
