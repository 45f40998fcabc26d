/** One session with an app, carried across dropped sockets and reloads, with no reference to the DOM. */

import type { Memory } from "./memory";
import {
  type ClientFrame,
  type Credentials,
  MESSAGE_LIMIT,
  type Message,
  parseFrame,
  type ServerFrame,
} from "./protocol";
import { ReconnectingSocket } from "./socket";
import { applyFrame, type Entry, messageKey, type Transcript } from "./transcript";

/** About two seconds of audio at the highest rate. Speech that arrives later than that is of no use. */
const AUDIO_BACKLOG_BYTES = 200_000;

export type Status = "connecting" | "idle" | "replying" | "reconnecting" | "ended";

export type ConversationEvent =
  | { type: "changed" }
  | { type: "frame"; frame: ServerFrame }
  | { type: "audio"; pcm: ArrayBuffer }
  /** Something to tell the person that is not part of the transcript. */
  | { type: "problem"; code: string; message: string }
  /** A message that will never be delivered, handed back so that it is not lost. */
  | { type: "returned"; text: string };

export class Conversation {
  /** The app's own address, ending in a slash. */
  readonly url: URL;
  readonly #memory: Memory;
  readonly #listeners = new Set<(event: ConversationEvent) => void>();
  #socket: ReconnectingSocket;
  #status: Status = "connecting";
  #credentials?: Credentials;
  #app?: { name: string; iceServers: RTCIceServer[] };
  #outbox: Message[];
  #transcript: Transcript = [];
  #lastSeq = 0;

  constructor(url: URL, memory: Memory) {
    this.url = url;
    this.#memory = memory;
    ({ credentials: this.#credentials, outbox: this.#outbox } = memory.load());
    this.#socket = this.#connect();
  }

  get status(): Status {
    return this.#status;
  }

  get connected(): boolean {
    return this.#status === "idle" || this.#status === "replying";
  }

  get credentials(): Credentials | undefined {
    return this.#credentials;
  }

  get app(): { name: string; iceServers: RTCIceServer[] } | undefined {
    return this.#app;
  }

  /** What has been said, followed by the messages that the server has yet to acknowledge. */
  get entries(): Transcript {
    const waiting = this.#outbox.map(
      ({ id, text }): Entry => ({ key: messageKey(id), kind: "user", text, status: "sending" }),
    );
    return [...this.#transcript, ...waiting];
  }

  subscribe(listener: (event: ConversationEvent) => void, signal?: AbortSignal): void {
    if (signal?.aborted) return;
    this.#listeners.add(listener);
    signal?.addEventListener("abort", () => this.#listeners.delete(listener));
  }

  /** Sends a message now, or as soon as the session is connected. */
  say(text: string): void {
    const length = [...text].length;
    if (this.#status === "ended") {
      this.#emit({ type: "returned", text });
    } else if (length > MESSAGE_LIMIT) {
      // A frame far over the limit would close the socket, and be sent again on every reconnection.
      const message = `That message has ${length} characters and the limit is ${MESSAGE_LIMIT}. Please shorten it.`;
      this.#emit({ type: "returned", text });
      this.#emit({ type: "problem", code: "too_large", message });
    } else {
      const message = { id: randomId(), text };
      this.#outbox.push(message);
      this.#remember();
      this.send({ type: "message", ...message });
      this.#emit({ type: "changed" });
    }
  }

  /** A decision is never kept for later: by then the person may have seen, or said, something else. */
  decide(call: string, approve: boolean): void {
    this.send({ type: "confirm", call, approve });
  }

  /** Sends a frame that matters only now: it is dropped while the session is not connected. */
  send(frame: ClientFrame): void {
    if (this.connected) this.#socket.send(JSON.stringify(frame));
  }

  sendAudio(pcm: ArrayBuffer): void {
    if (this.connected && this.#socket.backlog < AUDIO_BACKLOG_BYTES) this.#socket.send(pcm);
  }

  /** Leaves this session for a new one. Unacknowledged messages are handed back. */
  startAgain(): void {
    this.#handBack(this.#outbox);
    this.#openNewSession();
    this.#emit({ type: "changed" });
  }

  #connect(): ReconnectingSocket {
    return new ReconnectingSocket(new URL("ws", this.url).href.replace(/^http/, "ws"), {
      opened: () => {
        const resume = this.#credentials && { ...this.#credentials, after: this.#lastSeq };
        this.#socket.send(JSON.stringify({ type: "hello", ...resume } satisfies ClientFrame));
      },
      received: (data) => {
        if (typeof data !== "string") return this.#emit({ type: "audio", pcm: data });
        const frame = parseFrame(data);
        if (frame) this.#receive(frame);
      },
      dropped: () => {
        this.#status = "reconnecting";
        this.#emit({ type: "changed" });
      },
    });
  }

  #receive(frame: ServerFrame): void {
    const seen = this.#lastSeq;
    if ("seq" in frame) this.#lastSeq = Math.max(seen, frame.seq ?? 0);
    this.#transcript = applyFrame(this.#transcript, frame);
    switch (frame.type) {
      case "ready":
        this.#credentials = { session: frame.session, token: frame.token };
        this.#app = { name: frame.app, iceServers: frame.ice_servers };
        this.#status = "replying";
        this.#remember();
        this.#socket.resetBackoff();
        for (const message of this.#outbox) this.send({ type: "message", ...message });
        break;
      case "user":
        // No `idle` follows a repeated acknowledgement, so only a new message means that a reply is coming.
        if (frame.seq > seen) this.#status = "replying";
        this.#outbox = this.#outbox.filter(({ id }) => id !== frame.id);
        this.#remember();
        break;
      case "decided":
        if (frame.seq > seen) this.#status = "replying";
        break;
      case "delta":
        this.#status = "replying";
        break;
      case "idle":
        this.#status = "idle";
        break;
      case "error":
        if (frame.seq == null) this.#refused(frame);
        break;
      case "ended":
        this.#status = "ended";
        this.#socket.close();
        this.#handBack(this.#outbox);
        break;
    }
    this.#emit({ type: "frame", frame });
    this.#emit({ type: "changed" });
  }

  #refused({ code, message, id }: Extract<ServerFrame, { type: "error" }>): void {
    if (code === "unknown_session" && this.#credentials) {
      this.#openNewSession();
      message = "The earlier conversation is no longer on the server, so this is a new one.";
    }
    this.#handBack(this.#outbox.filter((waiting) => waiting.id === id));
    this.#emit({ type: "problem", code, message });
  }

  #openNewSession(): void {
    this.#socket.close();
    this.#credentials = undefined;
    this.#transcript = [];
    this.#lastSeq = 0;
    this.#status = "connecting";
    this.#remember();
    this.#socket = this.#connect();
  }

  #handBack(messages: Message[]): void {
    this.#outbox = this.#outbox.filter((message) => !messages.includes(message));
    this.#remember();
    for (const { text } of messages) this.#emit({ type: "returned", text });
  }

  #remember(): void {
    this.#memory.save({ credentials: this.#credentials, outbox: this.#outbox });
  }

  #emit(event: ConversationEvent): void {
    for (const listener of this.#listeners) listener(event);
  }
}

/** `crypto.randomUUID` is missing on a page without HTTPS, where typing must still work. */
function randomId(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(12)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}
