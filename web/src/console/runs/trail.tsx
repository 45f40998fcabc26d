/** An audit trail as a timeline, each of whose entries opens to its input and output. */

import {
  ArrowRightLeft,
  CircleAlert,
  Flag,
  Footprints,
  Hand,
  type LucideIcon,
  Send,
  Undo2,
  Wrench,
} from "lucide-react";
import { verdictOf } from "../approvals/deciding";
import { Value } from "../conversations/content";
import { Status } from "../conversations/tool";
import { lasting, moment } from "../ui";

export interface Entry {
  seq: number;
  at: string;
  kind: "step" | "tool" | "message" | "handoff" | "takeover" | "handback" | "error" | "end";
  name: string | null;
  status: string | null;
  input: unknown;
  output: unknown;
  error: string | null;
  call: string | null;
  by: string | null;
  decision: { approved: boolean; by: string; who: string | null; via: string; at: string } | null;
}

const KINDS: Record<Entry["kind"], [string, LucideIcon]> = {
  step: ["Step", Footprints],
  tool: ["Tool", Wrench],
  message: ["Message", Send],
  handoff: ["Handed off to", ArrowRightLeft],
  takeover: ["Taken over", Hand],
  handback: ["Handed back", Undo2],
  error: ["Error", CircleAlert],
  end: ["Ended", Flag],
};

export function Trail({ entries, since }: { entries: readonly Entry[]; since: string }) {
  if (!entries.length) return <p className="muted">It has done nothing yet.</p>;
  return (
    <ol className="trail" aria-label="Audit trail">
      {entries.map(({ seq, at, kind, name, status, input, output, error, call, by, decision }) => {
        const [title, Icon] = KINDS[kind] ?? [kind, Footprints];
        const values = Object.entries({ Input: input, Output: output }).filter(([, value]) => value != null);
        const head = (
          <>
            <span className="grow">
              {title} {name && <strong>{name}</strong>} {kind === "tool" && <small>from {by}</small>}
            </span>
            {status && kind !== "end" && kind !== "error" && <Status of={status} />}
            <small>
              <time dateTime={at} title={moment(at)}>
                +{lasting(Date.parse(at) - Date.parse(since))}
              </time>
            </small>
          </>
        );
        return (
          <li key={`${seq} ${call}`} className={error && status !== "declined" ? "tone-bad" : "tone-neutral"}>
            <span className="trail-mark">
              <Icon aria-hidden />
            </span>
            <div className="grow">
              {values.length ? (
                <details>
                  <summary className="trail-head">{head}</summary>
                  <div className="watch-values">
                    {values.flatMap(([name, value]) => [
                      <small key={name}>{name}</small>,
                      <Value key={`${name}.`} of={value} />,
                    ])}
                  </div>
                </details>
              ) : (
                <div className="trail-head">{head}</div>
              )}
              {decision && (
                <small>
                  {verdictOf(decision)}, {moment(decision.at)}
                </small>
              )}
              {error && status !== "declined" && <p className="trail-error">{error}</p>}
            </div>
          </li>
        );
      })}
    </ol>
  );
}
