/** A knowledge base as the API sums it up, and how far its indexing has got. */

import { Badge } from "../ui";

export interface Summary {
  name: string;
  ready: number;
  pending: number;
  failed: number;
  passages: number;
  error: string | null;
}

export const documentsIn = (base: Summary) => base.ready + base.pending + base.failed;

export function Indexing({ base }: { base: Summary }) {
  const [tone, words] = base.error
    ? (["bad", "Held up"] as const)
    : base.pending
      ? (["info", `Indexing ${base.pending}`] as const)
      : base.failed
        ? (["warning", `${base.failed} failed`] as const)
        : base.ready
          ? (["good", "Ready"] as const)
          : (["neutral", "Empty"] as const);
  return (
    <Badge tone={tone} dot>
      {words}
    </Badge>
  );
}
