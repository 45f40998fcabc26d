/** Folds the server's frames into the entries that a person reads. */

import type { Confirmation, ServerFrame, ToolStatus } from "./protocol";

export interface Line {
  /** Stays the same while a reply grows and when a message is acknowledged. */
  readonly key: string;
  readonly kind: "user" | "agent" | "handoff" | "error";
  readonly text: string;
  readonly status: "sending" | "streaming" | "interrupted" | "final";
}

export interface ToolStep {
  readonly key: string;
  readonly kind: "tool";
  /** The tool's name. */
  readonly text: string;
  readonly status: ToolStatus;
}

/** A confirmation, which goes on to show what became of its call. */
export interface Card extends Readonly<Confirmation> {
  readonly key: string;
  readonly kind: "confirmation";
  readonly status: "pending" | "approved" | ToolStatus;
}

export type Entry = Line | ToolStep | Card;

export type Transcript = readonly Entry[];

export function messageKey(id: string): string {
  return `message:${id}`;
}

/** Applying a logged frame twice changes nothing, so a repeated acknowledgement shows once. */
export function applyFrame(transcript: Transcript, frame: ServerFrame): Transcript {
  switch (frame.type) {
    case "ready":
      // The server sends the reply so far again, under a new id if it has restarted.
      return transcript.filter((entry) => entry.status !== "streaming");
    case "user": {
      const key = frame.id ? messageKey(frame.id) : `speech:${frame.seq}`;
      return put(transcript, { key, kind: "user", text: frame.text, status: "final" });
    }
    case "delta": {
      const key = `reply:${frame.reply}`;
      const before = transcript.findLast((entry) => entry.key === key);
      if (before && before.status !== "streaming") return transcript;
      return put(transcript, { key, kind: "agent", text: (before?.text ?? "") + frame.text, status: "streaming" });
    }
    case "agent": {
      const key = `reply:${frame.reply}`;
      if (!frame.text.trim()) return transcript.filter((entry) => entry.key !== key);
      const status = frame.interrupted ? "interrupted" : "final";
      return put(transcript, { key, kind: "agent", text: frame.text, status });
    }
    case "tool": {
      const step: ToolStep = { key: `call:${frame.call}`, kind: "tool", text: frame.name, status: frame.status };
      return put(transcript, { ...(cardFor(transcript, frame.call) ?? step), status: frame.status });
    }
    case "confirmation": {
      const { type, seq, ...asked } = frame;
      if (cardFor(transcript, asked.call)) return transcript;
      return put(transcript, { ...asked, key: `call:${asked.call}`, kind: "confirmation", status: "pending" });
    }
    case "decided": {
      const card = cardFor(transcript, frame.call);
      if (card?.status !== "pending") return transcript;
      return put(transcript, { ...card, status: frame.approved ? "approved" : "declined" });
    }
    case "ended":
      // The server expires them too, but only after this frame, which closes the socket.
      return transcript.map((entry) => (entry.status === "pending" ? { ...entry, status: "expired" } : entry));
    case "handoff":
      return put(transcript, { key: `handoff:${frame.seq}`, kind: "handoff", text: frame.agent, status: "final" });
    case "error":
      if (frame.seq == null) return transcript;
      return put(transcript, { key: `error:${frame.seq}`, kind: "error", text: frame.message, status: "final" });
    default:
      return transcript;
  }
}

function cardFor(transcript: Transcript, call: string): Card | undefined {
  return transcript.findLast((entry): entry is Card => entry.kind === "confirmation" && entry.call === call);
}

function put(transcript: Transcript, entry: Entry): Transcript {
  const index = transcript.findLastIndex(({ key }) => key === entry.key);
  return index < 0 ? [...transcript, entry] : transcript.with(index, entry);
}
