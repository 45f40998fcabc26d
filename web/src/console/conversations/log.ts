/** A session's events, as `GET /sessions/ID/watch` gives them. */

import type { Attachment as Attached, Chart, Diagram, Source } from "../../client/api";

export type Figure = Chart | Diagram;

export type Attachment = Required<Attached>;

/** Counted from when the caller fell silent. */
export interface Timing {
  recognition_ms: number | null;
  end_of_turn_ms: number;
  first_token_ms: number | null;
  first_audio_ms: number;
}

interface Fields {
  user: { text: string; spoken: boolean; keyed: boolean; files: Attachment[] };
  agent: {
    reply: string;
    agent: string;
    text: string;
    interrupted: boolean;
    operator: boolean;
    sources: Source[];
    timing: Timing | null;
  };
  tools_requested: { agent: string; step: string | null; calls: Requested[] };
  confirmation: { call: string; text: string; by: "user" | "operator"; expires_at: string };
  question_heard: { timing: Timing | null };
  question_cut: { timing: Timing | null };
  decided: { call: string; approved: boolean; by: "user" | "operator"; who: string | null; via: string };
  tool: {
    call: string;
    name: string;
    status: "running" | "done" | "failed" | "declined" | "expired" | "unknown";
    result: string;
    value: unknown;
    files: Attachment[];
    cards: Figure[];
    sources: Source[];
  };
  handoff: { agent: string };
  step_finished: { step: string; status: string };
  takeover: { operator: string | null; reason: string };
  handback: { operator: string | null; note: string };
  dialled: { outcome: string; cause: string };
  turned_away: { text: string; cause: string; written: string };
  receipt: { about: number; status: "sent" | "held" | "failed" | "unknown"; cause: string };
  stopped: object;
  error: { code: string; message: string; cause: string | null };
  ended: { reason: string };
}

export interface Requested {
  id: string;
  name: string;
  arguments: Record<string, unknown>;
  kind: "tool" | "agent" | "question" | "settled";
}

export type Logged<Type extends keyof Fields = keyof Fields> = {
  [Each in Type]: { type: Each; seq: number; at: string } & Fields[Each];
}[Type];

export type Notice =
  | { type: "delta"; reply: string; text: string }
  | { type: "caption"; speaker: "user" | "agent"; text: string }
  | { type: "state"; state: "listening" | "thinking" | "speaking" }
  | { type: "presence"; on_call: boolean }
  | { type: "closed"; code: string; message: string }
  | { type: "idle" };

/** All that is known of one call. */
export interface Call extends Requested {
  by: string;
  asked?: Logged<"confirmation">;
  decided?: Logged<"decided">;
  began?: string;
  latest?: Logged<"tool">;
}

export function callsOf(events: readonly Logged[]): Map<string, Call> {
  const calls = new Map<string, Call>();
  for (const event of events) {
    if (event.type === "tools_requested") {
      for (const call of event.calls) calls.set(call.id, { ...call, by: event.step ?? event.agent });
    }
    const call = "call" in event ? calls.get(event.call) : undefined;
    if (!call) continue;
    if (event.type === "confirmation") call.asked = event;
    if (event.type === "decided") call.decided = event;
    if (event.type === "tool") call.latest = event;
    if (event.type === "tool" && event.status === "running") call.began ??= event.at;
  }
  return calls;
}

export function takeoverOf(events: readonly Logged[]): Logged<"takeover"> | undefined {
  const last = events.findLast(({ type }) => type === "takeover" || type === "handback" || type === "ended");
  return last?.type === "takeover" ? last : undefined;
}
