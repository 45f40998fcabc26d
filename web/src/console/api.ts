/**
 * The public API, by paths below `ROOT/api/v1`. No number in an answer is rounded, since it may be an id that an
 * operator approves, or that is published again.
 *
 *   await api.put<App>(path`/apps/${name}`, { definition });      // throws a `Refusal`
 *   const apps = useApi<{ apps: AppSummary[] }>("/apps", { everyMs: 5000 });
 *   await reload("/apps");                                        // every `useApi` at or below that path
 */

import { useState } from "react";
import useSWR, { mutate } from "swr";
import { parse } from "./json";

/** Where the company's routes begin. It ends with a slash. */
export const ROOT = new URL("../", location.href);
export const HEADERS = { "Antiphon-Console": "1" };

export interface Mistake {
  path: (string | number)[];
  message: string;
}

export class Refusal extends Error {
  constructor(
    /** 0 if the server was not reached. */
    readonly status: number,
    readonly code: string,
    message: string,
    readonly mistakes: Mistake[] = [],
  ) {
    super(message);
  }

  static of(status: number, body: string): Refusal {
    try {
      const { code, message, mistakes } = JSON.parse(body);
      if (typeof message === "string") return new Refusal(status, code, message, mistakes ?? []);
    } catch {
      // A proxy's own page.
    }
    return status
      ? new Refusal(status, "server_error", `The server answered with status ${status}.`)
      : new Refusal(0, "unreachable", "The server cannot be reached. Check your connection and try again.");
  }
}

/** A template tag that escapes each value, for an API path or a `#/…` link. */
export function path(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw({ raw: parts }, ...values.map(encodeURIComponent));
}

/** `?a=1&b=2`, without the values that are empty. */
export function query(values: Record<string, string | number | boolean | null | undefined>): string {
  const given = Object.entries(values).filter(([, value]) => value != null && value !== "");
  return given.length ? `?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}` : "";
}

/** A new idempotency key. `randomUUID` needs HTTPS. */
export const freshKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

export const apiUrl = (path: string) => new URL(`api/v1${path}`, ROOT).href;

/** The response itself, for a stream or a file. A body is sent as JSON unless it is a `Blob`. */
export async function request(method: string, path: string, body?: unknown, init: RequestInit = {}): Promise<Response> {
  const asJson = body !== undefined && !(body instanceof Blob);
  const response = await fetch(apiUrl(path), {
    ...init,
    method,
    headers: { ...HEADERS, ...(asJson && { "Content-Type": "application/json" }), ...init.headers },
    body: asJson ? JSON.stringify(body) : (body as Blob | undefined),
  }).catch((error) => {
    throw init.signal?.aborted ? error : Refusal.of(0, "");
  });
  if (response.ok) return response;
  if (response.status === 401 && path !== "/me") void reload("/me");
  throw Refusal.of(response.status, await response.text());
}

const sender =
  (method: string) =>
  async <Answer = void>(path: string, body?: unknown, init?: RequestInit): Promise<Answer> => {
    const text = await (await request(method, path, body, init)).text();
    return text ? parse<Answer>(text) : (undefined as Answer);
  };

export const api = {
  get: <Answer>(path: string, init?: RequestInit) => sender("GET")<Answer>(path, undefined, init),
  post: sender("POST"),
  put: sender("PUT"),
  patch: sender("PATCH"),
  delete: sender("DELETE"),
};

/** Saves what a path answers as a file. A plain link would lack the console's header. */
export async function download(path: string, name: string): Promise<void> {
  const href = URL.createObjectURL(await (await request("GET", path)).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export interface Resource<Data> {
  data: Data | undefined;
  error: Refusal | undefined;
  loading: boolean;
  reload(): Promise<unknown>;
}

interface Fetching<Data> {
  /** Asks again at this interval while the tab is visible. 0 does not. */
  everyMs?: number | ((latest: Data | undefined) => number);
  /** Shows the last path's answer until the new one's arrives, as a search should. */
  keepPrevious?: boolean;
}

/** What a path answers, shared by all who ask, and fetched again when the tab regains focus. `null` asks nothing. */
export function useApi<Data>(path: string | null, fetching?: Fetching<Data>): Resource<Data> {
  return useGathered(path, (path) => api.get<Data>(path), fetching);
}

/** The same for what takes several requests. `key` names it for `reload`, and is no path that `useApi` asks for. */
export function useGathered<Data>(
  key: string | null,
  gather: (key: string) => Promise<Data>,
  { everyMs = 0, keepPrevious }: Fetching<Data> = {},
): Resource<Data> {
  // SWR does not ask a function for the interval again once it has answered 0.
  const [refreshInterval, setRefreshInterval] = useState(0);
  const { data, error, isLoading, mutate } = useSWR<Data, Refusal, string | null>(key, gather, {
    refreshInterval,
    keepPreviousData: keepPrevious,
    dedupingInterval: 0,
    errorRetryInterval: 2000,
    shouldRetryOnError: ({ status }) => status === 0 || status >= 500,
  });
  const wanted = typeof everyMs === "function" ? everyMs(data) : everyMs;
  if (wanted !== refreshInterval) setRefreshInterval(wanted);
  return { data, error, loading: isLoading, reload: () => mutate() };
}

export function reload(prefix: string): Promise<unknown> {
  return mutate(
    (key) => typeof key === "string" && key.startsWith(prefix) && /^($|[/?])/.test(key.slice(prefix.length)),
  );
}

/** Drops every answer, so that one user sees nothing of another's, and asks again for those in use. */
export const forget = (): Promise<unknown> => mutate(() => true, undefined);
