/** Folds the server's frames into the entries that a person reads. */

import type { ServerFrame } from "./protocol";

export interface Entry {
  /** Stays the same while a reply grows and when a message is acknowledged. */
  readonly key: string;
  readonly kind: "user" | "agent" | "handoff" | "error";
  readonly text: string;
  readonly status: "sending" | "streaming" | "interrupted" | "final";
}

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
    case "handoff":
      return put(transcript, { key: `handoff:${frame.seq}`, kind: "handoff", text: frame.agent, status: "final" });
    case "error":
      if (frame.seq == null) return transcript;
      return put(transcript, { key: `error:${frame.seq}`, kind: "error", text: frame.message, status: "final" });
    default:
      return transcript;
  }
}

function put(transcript: Transcript, entry: Entry): Transcript {
  const index = transcript.findLastIndex(({ key }) => key === entry.key);
  return index < 0 ? [...transcript, entry] : transcript.with(index, entry);
}
