/** Stands in for the browser's WebSocket and storage, so that a test can play the server. */

import { afterEach, beforeEach, vi } from "vitest";
import { Conversation, type ConversationEvent } from "../src/client/conversation";
import { tabMemory } from "../src/client/memory";
import type { ServerFrame } from "../src/client/protocol";

export const sockets: Socket[] = [];

export class Socket {
  static readonly OPEN = 1;
  readonly url: string;
  /** What the client has sent: frames parsed, and audio as it came. */
  readonly sent: Record<string, unknown>[] = [];
  readyState = 0;
  bufferedAmount = 0;
  onopen?: () => void;
  onmessage?: (event: { data: string }) => void;
  onclose?: () => void;

  constructor(url: string) {
    this.url = url;
    sockets.push(this);
  }

  send(data: string | ArrayBuffer): void {
    this.sent.push(typeof data === "string" ? JSON.parse(data) : { audio: data });
  }

  close(): void {
    this.readyState = 3;
    this.onclose?.();
  }

  open(): this {
    this.readyState = Socket.OPEN;
    this.onopen?.();
    return this;
  }

  accept(session = "s1"): this {
    return this.open().tell({ type: "ready", session, token: `token-${session}`, app: "shop", ice_servers: [] });
  }

  tell(...frames: (ServerFrame | string)[]): this {
    for (const frame of frames) {
      const data = typeof frame === "string" ? frame : JSON.stringify(frame);
      this.onmessage?.({ data });
    }
    return this;
  }
}

export function socket(): Socket {
  return sockets.at(-1) as Socket;
}

/** Drops the socket and returns the one that the client opens in its place. */
export function drop(): Socket {
  socket().close();
  vi.runOnlyPendingTimers();
  return socket();
}

/** A second call is a reload: the storage stays, and all else is new. */
export function loadPage(): { conversation: Conversation; events: ConversationEvent[] } {
  const conversation = new Conversation(new URL("https://shop.example/help/apps/shop/"), tabMemory("shop"));
  const events: ConversationEvent[] = [];
  conversation.subscribe((event) => events.push(event));
  return { conversation, events };
}

beforeEach(() => {
  const stored = new Map<string, string>();
  sockets.length = 0;
  vi.useFakeTimers();
  vi.stubGlobal("WebSocket", Socket);
  vi.stubGlobal("sessionStorage", { getItem: stored.get.bind(stored), setItem: stored.set.bind(stored) });
});

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
});
