/**
 * The place in the console, which is the URL's hash: `#/apps/shop/build?tool=refund`. A link is a plain `<a href="#/…">`.
 * A page gets the `:names` of its path as props, and the rest from `useLocation()` or `useSearch("tool")`.
 */

import { useEffect, useMemo, useSyncExternalStore } from "react";

const listeners = new Set<() => void>();
const warnings = new Set<{ text: string }>();
let current = location.hash;

const pathOf = (hash: string) => hash.slice(1).split("?")[0] || "/";

function follow(): void {
  const [warning] = warnings;
  if (warning && pathOf(location.hash) !== pathOf(current) && !window.confirm(warning.text)) {
    history.pushState(null, "", current);
    return;
  }
  current = location.hash;
  for (const listener of listeners) listener();
}

addEventListener("hashchange", follow);
addEventListener("beforeunload", (event) => warnings.size && event.preventDefault());

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** `to` is as in a link: `#/apps`. */
export function navigate(to: string, { replace = false } = {}): void {
  history[replace ? "replaceState" : "pushState"](null, "", to);
  follow();
}

export function useLocation(): { path: string; search: URLSearchParams } {
  const hash = useSyncExternalStore(subscribe, () => current);
  return useMemo(() => ({ path: pathOf(hash), search: new URLSearchParams(hash.match(/\?.*/)?.[0]) }), [hash]);
}

/** One value after the `?`, as state. It is "" when absent, and setting it adds nothing to the history. */
export function useSearch(name: string): [string, (value: string) => void] {
  const set = (value: string) => {
    const search = new URLSearchParams(current.match(/\?.*/)?.[0]);
    if (value) search.set(name, value);
    else search.delete(name);
    navigate(`#${pathOf(current)}${search.size ? `?${search}` : ""}`, { replace: true });
  };
  return [useLocation().search.get(name) ?? "", set];
}

/** While there is a text, leaving the page asks first. */
export function useLeaveWarning(text: string | false | null | undefined): void {
  useEffect(() => {
    if (!text) return;
    const warning = { text };
    warnings.add(warning);
    return () => void warnings.delete(warning);
  }, [text]);
}

/** The values of the pattern's `:names`, if the path fits it. A last `:name?` may be absent. */
export function match(pattern: string, path: string): Record<string, string> | undefined {
  const expression = pattern.replace(/\/:(\w+)(\?)?/g, "(?:/(?<$1>[^/]+))$2");
  const found = new RegExp(`^${expression}/?$`).exec(path);
  if (!found) return undefined;
  const given = Object.entries(found.groups ?? {}).filter(([, value]) => value !== undefined);
  try {
    return Object.fromEntries(given.map(([name, value]) => [name, decodeURIComponent(value)]));
  } catch {
    return undefined;
  }
}
