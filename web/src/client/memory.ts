/** Keeps a session's credentials and its unacknowledged messages across reloads. */

import type { Credentials, Message } from "./protocol";

export interface Remembered {
  credentials?: Credentials;
  outbox: Message[];
}

export interface Memory {
  load(): Remembered;
  save(remembered: Remembered): void;
}

/** A browser may refuse storage, or have no room; the conversation then lasts as long as the page. */
export function tabMemory(key: string): Memory {
  return {
    load() {
      try {
        const remembered = JSON.parse(sessionStorage.getItem(key) ?? "null");
        if (Array.isArray(remembered?.outbox)) return remembered;
      } catch {}
      return { outbox: [] };
    },
    save(remembered) {
      try {
        sessionStorage.setItem(key, JSON.stringify(remembered));
      } catch {}
    },
  };
}
