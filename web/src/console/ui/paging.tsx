/** A list that comes in pages and keeps itself current. Each refresh follows the cursors anew, so no row is missed. */

import useSWRInfinite from "swr/infinite";
import { api, query, type Refusal, type Resource } from "../api";
import { Button } from "./buttons";

export interface Pages<Page> extends Resource<Page[]> {
  /** Absent on the last page. */
  more?(): Promise<unknown>;
}

export function usePages<Page extends { next: string | null }>(
  path: string,
  wanted: Parameters<typeof query>[0],
  everyMs: number,
): Pages<Page> {
  const { data, error, isLoading, mutate, setSize } = useSWRInfinite<Page, Refusal>(
    (_, before: Page | null) => (before && !before.next ? null : path + query({ ...wanted, cursor: before?.next })),
    (page: string) => api.get<Page>(page),
    { refreshInterval: everyMs, revalidateAll: true, dedupingInterval: 0, onErrorRetry },
  );
  const more = data?.at(-1)?.next ? () => setSize(data.length + 1) : undefined;
  return { data, error, loading: isLoading, reload: () => mutate(), more };
}

/** SWR's own pauses double, which would leave a list stale long after a restart. */
function onErrorRetry({ status }: Refusal, _key: string, _settings: unknown, retry: (how: object) => unknown): void {
  if (status === 0 || status >= 500) setTimeout(() => retry({}), 3000);
}

export function More({ of }: { of: Pages<{ indexing?: boolean; next: string | null }> }) {
  const indexing = of.data?.[0]?.indexing;
  if (!of.more && !indexing) return null;
  return (
    <div className="more">
      {of.more && <Button onClick={of.more}>Show more</Button>}
      {indexing && <small>Older ones are still being indexed, and will appear soon.</small>}
    </div>
  );
}
