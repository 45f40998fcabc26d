/** Reads JSON without rounding its long numbers, since what an operator approves has to be what is shown. */

import useSWR from "swr";
import { type Refusal, type Resource, request } from "../api";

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

/** SWR's own pauses double, which would leave a page stale long after a restart. */
function onErrorRetry({ status }: Refusal, _key: string, _settings: unknown, retry: (how: object) => unknown): void {
  if (status === 0 || status >= 500) setTimeout(() => retry({}), 3000);
}

/** SWR's own comparison cannot read such an object. */
const compare = (one: unknown, other: unknown) => JSON.stringify(one) === JSON.stringify(other);

export const FETCHING = { dedupingInterval: 0, onErrorRetry, compare };

/** As `useApi`. */
export function useExactly<Data>(
  path: string | null,
  everyMs: number | ((latest?: Data) => number) = 0,
): Resource<Data> {
  const { data, error, isLoading, mutate } = useSWR<Data, Refusal>(path, getExactly<Data>, {
    ...FETCHING,
    refreshInterval: everyMs,
  });
  return { data, error, loading: isLoading, reload: () => mutate() };
}
