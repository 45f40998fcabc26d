/** One tool call in a transcript: its arguments, its question and who answered, its result, and what it showed. */

import { Wrench } from "lucide-react";
import { inOrder } from "../../widget/card";
import { Arguments, Deciding, verdictOf } from "../approvals/deciding";
import { useMe } from "../me";
import { Badge, lasting, Time, type Tone } from "../ui";
import { Card, Files, Sources, Value } from "./content";
import type { Call } from "./log";

const STATUSES: Record<string, [string, Tone]> = {
  queued: ["Queued", "neutral"],
  waiting: ["Waiting", "warning"],
  running: ["Running", "info"],
  retried: ["Tried again", "warning"],
  done: ["Done", "good"],
  sent: ["Sent", "good"],
  failed: ["Failed", "bad"],
  declined: ["Refused", "neutral"],
  expired: ["Expired", "neutral"],
  skipped: ["Skipped", "neutral"],
  held: ["Held", "warning"],
  unknown: ["Outcome unknown", "warning"],
};

/** Of a call, a step, a message or a run. */
export function Status({ of }: { of: string }) {
  const [name, tone] = STATUSES[of] ?? [of, "neutral"];
  return <Badge tone={tone}>{name}</Badge>;
}

export function ToolCall({ session, call, ended }: { session: string; call: Call; ended: boolean }) {
  const operates = useMe().can("operate");
  const { asked, decided, began, latest } = call;
  const open = asked && !decided && !latest && !ended;
  const over = latest?.status === "running" ? undefined : latest;
  const result = over?.result || over?.value;
  return (
    <div className="talk-call">
      <div className={open ? "talk-tool talk-asking" : "talk-tool"}>
        <details>
          <summary>
            <Wrench aria-hidden />
            <code className="clipped">{call.name}</code>
            <small className="grow">{began && over && lasting(Date.parse(over.at) - Date.parse(began))}</small>
            <Status of={latest?.status ?? (ended ? "expired" : open ? "waiting" : "queued")} />
          </summary>
          <div className="watch-values">
            <small>Arguments, from {call.by}</small>
            <Arguments values={call.arguments} />
            {result != null && <small>Result</small>}
            {result != null && <Value of={result} />}
            <Sources sources={latest?.sources ?? []} />
          </div>
        </details>
        {asked && (
          <div className="talk-question">
            <p dir="auto">{inOrder(asked.text)}</p>
            {open && asked.by === "operator" && <Arguments values={call.arguments} />}
            {decided && <small>{verdictOf(decided)}</small>}
            {open && (
              <div className="row">
                <small className="grow">
                  For {asked.by === "user" ? "the user" : "an operator"} to decide. Expires{" "}
                  <Time at={asked.expires_at} />
                </small>
                {asked.by === "operator" && operates && <Deciding call={call.id} />}
              </div>
            )}
          </div>
        )}
      </div>
      <Files session={session} files={latest?.files ?? []} />
      {latest?.cards.map((card, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: A result's cards never change.
        <Card key={index} card={card} />
      ))}
    </div>
  );
}
