/** Where the time went in each turn. */

import { Timer } from "lucide-react";
import { useMemo } from "react";
import { Empty, lasting } from "../ui";
import type { Logged } from "./log";
import { type Listen, ListenButton } from "./recording";
import type { ModelRequest } from "./requests";
import { type Span, type Turn, turnsOf } from "./turns";

const KINDS: Record<Span["kind"], string> = { hearing: "Hearing", model: "Model", tool: "Tool", voice: "Voice" };

export function Waterfall(props: { events: readonly Logged[]; requests: readonly ModelRequest[]; listen: Listen }) {
  const { events, requests, listen } = props;
  const turns = useMemo(() => turnsOf(events, requests), [events, requests]);
  if (!turns.length) return <Empty icon={Timer} title="No turn has been answered yet" />;
  const waits = turns.flatMap(({ wait }) => wait?.ms ?? []).sort((one, other) => one - other);
  const median = ((waits[(waits.length - 1) >> 1] ?? 0) + (waits[waits.length >> 1] ?? 0)) / 2;
  const kinds = new Set(turns.flatMap(({ spans }) => spans.map(({ kind }) => kind)));
  return (
    <div className="stack">
      <div className="fall-legend">
        <p className="grow">
          {waits.length > 1 && `The median wait was ${lasting(median)}, and the longest ${lasting(waits.at(-1) ?? 0)}.`}
        </p>
        {[...kinds].map((kind) => (
          <small key={kind} className={`fall-${kind}`}>
            {KINDS[kind]}
          </small>
        ))}
      </div>
      {turns.map((turn) => (
        <Fall key={turn.cause.seq} turn={turn} listen={listen} />
      ))}
    </div>
  );
}

function Fall({ turn: { cause, spans, wait }, listen }: { turn: Turn; listen: Listen }) {
  const first = Math.min(0, ...spans.map(({ start }) => start));
  const length = Math.max(1, wait?.ms ?? 0, ...spans.map(({ end }) => end)) - first;
  const place = (ms: number) => `${((ms - first) / length) * 100}%`;
  const title = cause.type === "user" ? cause.text || "A file" : cause.approved ? "An approval" : "A refusal";
  return (
    <figure className="fall">
      <figcaption className="spread">
        <strong className="clipped grow" dir="auto">
          {title}
        </strong>
        <ListenButton play={listen(cause)} />
        {wait && (
          <small>
            <strong>{lasting(wait.ms)}</strong> to {wait.until}
          </small>
        )}
      </figcaption>
      <ul>
        {spans.map(({ kind, name, start, end, firstToken, wasted }) => {
          const token = firstToken === undefined ? "" : `, first token at ${lasting(firstToken)}`;
          const waiting = (((firstToken ?? start) - start) / Math.max(end - start, 1)) * 100;
          return (
            <li
              key={`${name} ${start}`}
              className={`fall-${kind}`}
              title={`From ${lasting(start)} to ${lasting(end)}${token}`}
            >
              <span className="clipped">
                <span className="unseen">{KINDS[kind]}: </span>
                {name}
              </span>
              <span className="fall-track">
                <span
                  className="fall-bar"
                  data-wasted={wasted}
                  style={{ left: place(start), width: place(end - start + first) }}
                >
                  <span style={{ width: `${waiting}%` }} />
                </span>
                {wait && <span className="fall-mark" style={{ left: place(wait.ms) }} />}
              </span>
              <small>{lasting(end - start)}</small>
            </li>
          );
        })}
      </ul>
    </figure>
  );
}
