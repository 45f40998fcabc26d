/** Folds the server's frames, each given once, into the entries that a person reads. */

import type { Conversation, Entry, Frame } from "./api";

export function messageKey(id: string): string {
  return `message:${id}`;
}

export class Transcript {
  takeover: Conversation["takeover"];
  readonly #entries = new Map<string, Entry>();
  readonly #streaming = new Set<string>();

  get entries(): Iterable<Entry> {
    return this.#entries.values();
  }

  has(key: string): boolean {
    return this.#entries.has(key);
  }

  apply(frame: Frame): void {
    switch (frame.type) {
      // After `ready` the reply so far comes again, under a new id if the server has restarted.
      case "ready":
      case "idle":
        this.#dropUnfinished();
        break;
      case "user": {
        const { text, at, spoken, files } = frame;
        this.#put({ key: messageKey(frame.id), kind: "user", status: "final", text, at, spoken, files });
        break;
      }
      case "delta": {
        const key = `reply:${frame.reply}`;
        const { text = "", at = new Date().toISOString(), status = "streaming" } = this.#entries.get(key) ?? {};
        if (status !== "streaming") break;
        // A node has died, and another gives the reply afresh on the same socket.
        if (!this.#streaming.has(key)) this.#dropUnfinished();
        this.#streaming.add(key);
        this.#put({ key, kind: "agent", status, text: text + frame.text, at });
        break;
      }
      case "agent": {
        const { text, at, sources } = frame;
        const key = `reply:${frame.reply}`;
        this.#streaming.delete(key);
        const status = frame.interrupted ? "interrupted" : "final";
        const author = frame.operator && { operator: frame.agent };
        if (text.trim()) this.#put({ key, kind: "agent", status, text, at, ...author, ...(sources && { sources }) });
        else this.#entries.delete(key);
        break;
      }
      case "tool": {
        const { name: text, at, status, files, cards } = frame;
        const key = `call:${frame.call}`;
        const before = this.#entries.get(key);
        const step = before?.kind === "confirmation" ? before : { key, kind: "tool" as const, text, at };
        this.#put({ ...step, status, files: files ?? before?.files, ...(cards && { cards }) });
        break;
      }
      case "confirmation": {
        const { type: kind, seq, ...asked } = frame;
        // A question that is put again may have changed, and a yes is to the later one.
        this.#put({ ...asked, key: `call:${asked.call}`, kind, status: "pending" });
        break;
      }
      case "decided": {
        const card = this.#entries.get(`call:${frame.call}`);
        if (card?.status === "pending") this.#put({ ...card, status: frame.approved ? "approved" : "declined" });
        break;
      }
      case "ended":
        this.takeover = undefined;
        // The server expires them too, but only after this frame, which closes the socket.
        for (const entry of this.entries) if (entry.status === "pending") this.#put({ ...entry, status: "expired" });
        break;
      case "handoff":
        this.#put({ key: `handoff:${frame.seq}`, kind: "handoff", status: "final", text: frame.agent, at: frame.at });
        break;
      case "takeover":
      case "handback": {
        const { type: kind, seq, at } = frame;
        const takeover = frame.type === "takeover" ? { operator: frame.operator } : undefined;
        this.#put({
          key: `${kind}:${seq}`,
          kind,
          status: "final",
          text: (takeover ?? this.takeover)?.operator ?? "",
          at,
        });
        this.takeover = takeover;
        break;
      }
      case "error": {
        const { seq, at = "", code, message: text } = frame;
        if (seq) this.#put({ key: `error:${seq}`, kind: "error", status: "final", text, at, code });
      }
    }
  }

  #dropUnfinished(): void {
    for (const key of this.#streaming) this.#entries.delete(key);
    this.#streaming.clear();
  }

  #put(entry: Entry): void {
    this.#entries.set(entry.key, entry);
  }
}
