/** Reads and changes JSON without touching the original, and without moving or rounding anything in it. */

export type Json = null | boolean | number | string | Json[] | Group;
export type Group = { [key: string]: Json };
export type Path = (string | number)[];

const exact = JSON as { rawJSON?(text: string): Json; isRawJSON?(value: unknown): boolean };

export const isGroup = (value: unknown): value is Group =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !exact.isRawJSON?.(value);

export const entriesOf = (value: unknown): [string, Json][] => (isGroup(value) ? Object.entries(value) : []);
export const keysOf = (value: unknown): string[] => (isGroup(value) ? Object.keys(value) : []);
export const listOf = (value: Json | undefined): Json[] => (Array.isArray(value) ? value : []);
export const textsOf = (value: Json | undefined) => listOf(value).filter((each) => typeof each === "string");
export const textOf = (value: Json | undefined): string => (typeof value === "string" ? value : "");
export const asText = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));
export const same = (one: unknown, other: unknown) => one === other || JSON.stringify(one) === JSON.stringify(other);
export const startsWith = (path: Path, start: Path) => start.every((key, index) => `${path[index]}` === `${key}`);

/** A plain object would put keys such as "7" first, and an app starts at its first agent. */
export function groupOf<Value = Json>(entries: [string, Value][]): Record<string, Value> {
  const group = Object.fromEntries(entries);
  const keys = [...new Set(entries.map(([key]) => key))];
  return keys.some((key) => /^\d+$/.test(key)) ? new Proxy(group, { ownKeys: () => keys }) : group;
}

const AT_RISK = /\d{16}|"\d+"\s*:/;
const STRING = /"[^"\\]*(?:\\.[^"\\]*)*"(\s*:)?/g;

/** As `JSON.parse`, but keys keep their order, and whole numbers over 2⁵³ their digits where the browser can. */
export function parse<Value = Json>(text: string): Value {
  if (!AT_RISK.test(text)) return JSON.parse(text);
  const marked = text.replace(STRING, (token, key) => (key ? `"_${token.slice(1)}` : token));
  return JSON.parse(marked, (_, value, context?: { source?: string }) => {
    if (isGroup(value)) return groupOf(entriesOf(value).map(([key, each]) => [key.slice(1), each]));
    const source = context?.source ?? "";
    return (/^-?\d+$/.test(source) && !Number.isSafeInteger(value) && exact.rawJSON?.(source)) || value;
  });
}

export function at(value: Json | undefined, ...path: Path): Json | undefined {
  let found = value;
  for (const key of path) {
    if (!(isGroup(found) || Array.isArray(found)) || !Object.hasOwn(found, key)) return undefined;
    found = (found as Group)[key];
  }
  return found;
}

/** `undefined` removes what is there. A new key goes last. */
export function put<Whole extends Json | undefined>(whole: Whole, path: Path, value: Json | undefined): Whole & Json {
  const [key, ...rest] = path;
  if (key === undefined) return value as Whole & Json;
  if (at(whole, ...path) === value) return whole as Whole & Json;
  const inner = put(at(whole, key), rest, value) as Json | undefined;
  const given = inner === undefined ? [] : [inner];
  if (Array.isArray(whole)) return whole.toSpliced(Number(key), 1, ...given) as Whole & Json;
  const others = entriesOf(whole);
  return groupOf(
    inner === undefined ? others.filter(([each]) => each !== key) : [...others, [`${key}`, inner]],
  ) as Whole & Json;
}

export const withKeyRenamed = (group: Json | undefined, from: string, to: string): Group =>
  groupOf(entriesOf(group).map(([key, value]) => [key === from ? to : key, value]));

/** `stem`, or else `stem_2`, `stem_3` and so on. */
export function freeName(stem: string, taken: readonly string[]): string {
  const bare = stem.replace(/_\d+$/, "").slice(0, 48);
  let name = stem;
  for (let count = 2; taken.includes(name); count++) name = `${bare}_${count}`;
  return name;
}
