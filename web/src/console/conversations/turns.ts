/** Splits a log into turns, and each turn into the spans of time that its answer was waiting for. */

import { callsOf, type Logged, type Timing } from "./log";
import type { ModelRequest } from "./requests";

/** Its times are in milliseconds from the turn's start, which for speech is when the caller fell silent. */
export interface Span {
  kind: "hearing" | "model" | "tool" | "voice";
  name: string;
  start: number;
  end: number;
  firstToken?: number;
  /** Whether its work was thrown away. */
  wasted?: boolean;
}

export interface Turn {
  cause: Logged<"user" | "decided">;
  spans: Span[];
  /** How long it was until the user first got something, and what that was. */
  wait?: { ms: number; until: "first audio" | "first words" | "reply" };
}

export function turnsOf(events: readonly Logged[], requests: readonly ModelRequest[]): Turn[] {
  const calls = [...callsOf(events).values()];
  const causes = events.filter(
    (event): event is Turn["cause"] =>
      event.type === "user" || (event.type === "decided" && (event.via === "confirm" || event.via === "keypad")),
  );
  const turns = causes.map((cause, index) => {
    const next = causes[index + 1];
    const within = (seq: number) => seq >= cause.seq && seq < (next?.seq ?? Infinity);
    const own = events.filter(({ seq }) => within(seq));
    const timing = own.map((event) => ("timing" in event ? event.timing : null)).find(Boolean);
    const since = (at: string) => Date.parse(at) - Date.parse(cause.at) + (timing?.end_of_turn_ms ?? 0);
    const asked = requests.filter(({ id, seq }) => id && within(seq));

    const work = asked.map(({ at, agent, status, first_token_ms, total_ms }): Span => {
      const firstToken = first_token_ms === null ? undefined : since(at) + first_token_ms;
      const name = `${agent}${status === "used" ? "" : ` (${status})`}`;
      const wasted = status === "dropped" || status === "failed";
      return { kind: "model", name, start: since(at), end: since(at) + total_ms, firstToken, wasted };
    });
    for (const { name, began, latest } of calls) {
      const ours = began && since(began) >= 0 && !(next && Date.parse(began) >= Date.parse(next.at));
      if (ours && latest && latest.status !== "running") {
        work.push({ kind: "tool", name, start: since(began), end: since(latest.at) });
      }
    }
    work.sort((one, other) => one.start - other.start);
    if (timing) return spoken(cause, timing, work);

    const answer = own.find((event) => (event.type === "agent" && !event.operator) || event.type === "confirmation");
    if (!answer) return { cause, spans: work };
    const writing = work.findLast((span) => span.kind === "model" && !span.wasted && span.start <= since(answer.at));
    const streamed = answer.type === "agent" && answer.text ? writing?.firstToken : undefined;
    const wait: Turn["wait"] =
      streamed === undefined ? { ms: since(answer.at), until: "reply" } : { ms: streamed, until: "first words" };
    return {
      cause,
      wait,
      spans: work.length ? work : [{ kind: "model", name: "Reply", start: 0, end: wait.ms } as const],
    };
  });
  return turns.filter(({ spans }) => spans.length);
}

function spoken(cause: Turn["cause"], timing: Timing, work: Span[]): Turn {
  const { recognition_ms: recognised, end_of_turn_ms: ended, first_token_ms: token, first_audio_ms: audio } = timing;
  const spans: Span[] = [{ kind: "hearing", name: "End of turn", start: 0, end: ended }, ...work];
  if (recognised !== null) spans.unshift({ kind: "hearing", name: "Recognition", start: 0, end: recognised });
  if (token !== null && !work.some(({ kind }) => kind === "model")) {
    spans.push({ kind: "model", name: "First token", start: Math.min(recognised ?? 0, token), end: token });
  }
  spans.push({ kind: "voice", name: "First audio", start: Math.min(Math.max(token ?? 0, ended), audio), end: audio });
  return { cause, spans, wait: { ms: audio, until: "first audio" } };
}
