/** Delivers the messages that the server has yet to acknowledge: in order, one at a time, each after its files. */

import type { About, Attachment, Line, Problem } from "./api";
import { Failure } from "./http";
import type { Memory, Unsent } from "./memory";
import type { ClientFrame } from "./protocol";
import { messageKey } from "./transcript";

const UPLOAD_TRIES = 3;
/** Everything typed since would wait behind a message that was held for longer. */
const LONGEST_HOLD_S = 120;

export interface Courier {
  /** Whether there is someone whose conversation this is: a user who is signed in, or one who has a session. */
  owned(): boolean;
  limits(): Promise<About["limits"]>;
  upload(file: File, signal: AbortSignal): Promise<Attachment>;
  send(frame: ClientFrame): void;
  /** The message is still in hand. */
  delayed(problem: Problem): void;
  returned(text: string, files: File[], problem?: Problem): void;
}

interface Waiting extends Unsent {
  entry: Line;
  /** Missing if the message was written in another tab, or before a reload. */
  originals?: File[];
  stored: boolean;
  failures: number;
  /** Until it is known who sent it: the number of the first request for a token whose answer will tell. */
  awaits?: number;
}

export class Outbox {
  readonly #courier: Courier;
  #memory?: Memory;
  #waiting: Waiting[] = [];
  /** What earlier users of the page left, which storage may not have taken. */
  readonly #setAside = new Map<string, Waiting[]>();
  /** Lasts as long as one connection. */
  #open?: AbortController;
  #inHand?: Waiting;
  #pause?: ReturnType<typeof setTimeout>;

  constructor(courier: Courier) {
    this.#courier = courier;
  }

  get entries(): Line[] {
    return this.#waiting.map(({ entry }) => entry);
  }

  /**
   * Changes over to another user's messages. Those whose sender is in doubt are that user's if `claims`, and otherwise
   * stay with the one before. Returns whether any stayed.
   */
  belongTo(memory: Memory, claims: boolean): boolean {
    const inDoubt = this.#waiting.filter(({ awaits }) => awaits);
    const claimed = claims ? inDoubt : [];
    for (const { id } of claimed) this.#memory?.forget(id);
    const left = this.#waiting.filter((message) => !claimed.includes(message));
    for (const message of left) if (message.awaits) this.#file(message);
    if (this.#memory) this.#setAside.set(this.#memory.sessionKey, left);
    this.#waiting = [...(this.#setAside.get(memory.sessionKey) ?? []), ...claimed];
    this.#memory = memory;
    for (const message of claimed) this.#keep(message);
    this.recall();
    return inDoubt.length > claimed.length;
  }

  /** What awaited this request for a token, or an earlier one, is the present user's. */
  settle(request: number): void {
    for (const message of this.#waiting) if (message.awaits && message.awaits <= request) this.#file(message);
    this.#next();
  }

  /** What was written in this page waits, out of storage, for whoever signs in. */
  disown(): void {
    for (const message of this.#waiting.filter(({ originals }) => originals)) {
      message.awaits ??= 1;
      this.#keep(message);
    }
  }

  /** Takes up what other tabs left, and lets go of what they have dealt with. The server knows a repeat by its id. */
  recall(newSession = false): void {
    const stored = new Map(this.#memory?.unsent.map((message) => [message.id, message]));
    // The page may clear the storage, so this tab's own messages go only when the session has gone too.
    this.#waiting = this.#waiting.filter(
      (message) => stored.delete(message.id) || !message.stored || (message.originals && !newSession),
    );
    for (const message of stored.values()) this.#waiting.push(waiting(message));
    this.#waiting.sort((first, second) => first.at - second.at);
    for (const message of this.#waiting) {
      // An upload belongs to its session.
      if (!newSession || !message.originals?.length) continue;
      message.files = [...message.originals];
      this.#keep(message);
    }
  }

  add(text: string, originals: File[], awaits?: number): void {
    const at = Math.max(Date.now(), (this.#waiting.at(-1)?.at ?? 0) + 1);
    const message = { ...waiting({ id: randomId(), text, at, files: [...originals] }), originals, awaits };
    this.#waiting.push(message);
    this.#keep(message);
    this.#next();
  }

  open(afterMs: number): void {
    this.#open = new AbortController();
    if (afterMs) this.#hold(afterMs);
    else this.#next();
  }

  shut(): void {
    this.#open?.abort();
    clearTimeout(this.#pause);
    this.#open = this.#inHand = this.#pause = undefined;
  }

  acknowledge(id: string): void {
    if (!this.#waiting.some((message) => message.id === id)) return;
    this.#waiting = this.#waiting.filter((message) => message.id !== id);
    this.#memory?.forget(id);
    if (this.#inHand?.id === id) this.#inHand = undefined;
    this.#next();
  }

  /** Returns whether the message was one of these. */
  refuse(id: string | undefined, { code, message: why, retry_after }: Problem & { retry_after?: number }): boolean {
    const message = this.#waiting.find((each) => each.id === id);
    if (!message) return false;
    if (code === "unreachable") {
      if (++message.failures < UPLOAD_TRIES) this.#hold(2000 * message.failures);
      else this.#return(message, { code: "upload_failed", message: "A file could not be uploaded. Please try again." });
    } else if (retry_after != null && retry_after <= LONGEST_HOLD_S) {
      this.#hold(1000 * retry_after + 50);
      this.#courier.delayed({ code, message: why });
    } else {
      this.#return(message, { code, message: why });
    }
    return true;
  }

  returnAll(): void {
    this.shut();
    for (const message of this.#waiting) this.#return(message);
  }

  #return(message: Waiting, problem?: Problem): void {
    this.acknowledge(message.id);
    this.#courier.returned(message.text, message.originals ?? [], problem);
  }

  #hold(ms: number): void {
    clearTimeout(this.#pause);
    this.#inHand = undefined;
    this.#pause = setTimeout(() => {
      this.#pause = undefined;
      this.#next();
    }, ms);
  }

  #next(): void {
    const [message] = this.#waiting;
    const signal = this.#open?.signal;
    if (!message || message.awaits || !signal || this.#inHand || this.#pause) return;
    this.#inHand = message;
    this.#deliver(message, signal).catch((failure) => signal.aborted || this.refuse(message.id, failure));
  }

  async #deliver(message: Waiting, signal: AbortSignal): Promise<void> {
    const { id, text, files, originals } = message;
    const ids = [];
    for (const [index, file] of files.entries()) {
      if (!file.id) {
        const original = originals?.[index];
        if (!original) throw new Failure("upload_failed", `${file.name} was not uploaded. Please attach it again.`);
        // A browser reports a refusal that comes in mid-upload as a broken connection.
        const excess = overLimit(text, originals, await this.#courier.limits());
        if (excess) throw excess;
        const uploaded = await this.#courier.upload(original, signal);
        if (signal.aborted) return;
        files[index] = uploaded;
        this.#keep(message);
      }
      ids.push(files[index]?.id as string);
    }
    this.#courier.send({ type: "message", id, text, ...(ids.length > 0 && { files: ids }) });
  }

  #file(message: Waiting): void {
    message.awaits = undefined;
    this.#keep(message);
  }

  #keep(message: Waiting): void {
    const ownerless = message.awaits && !this.#courier.owned();
    if (ownerless) this.#memory?.forget(message.id);
    message.stored = !ownerless && !!this.#memory?.keep(message, !!message.awaits);
  }
}

/** A frame far over the limit would close the socket, and be sent again on every reconnection. */
export function overLimit(text: string, files: readonly File[], limits?: About["limits"]): Problem | undefined {
  const { message_characters = 16_000, file_bytes = Infinity, files_per_message = Infinity } = limits ?? {};
  const { length } = [...text];
  const large = files.find(({ size }) => size > file_bytes);
  if (length > message_characters) {
    return { code: "too_large", message: `That message has ${length} characters; the limit is ${message_characters}.` };
  }
  if (files.length > files_per_message) {
    return { code: "too_many_files", message: `A message may have up to ${files_per_message} files.` };
  }
  return large && { code: "too_large", message: `${large.name} is over the limit of ${file_bytes / 1e6} MB.` };
}

function waiting(message: Unsent): Waiting {
  const { id, text, at, files } = message;
  const shown = { text, at: new Date(at).toISOString(), files: files.length ? [...files] : undefined };
  const entry: Line = { key: messageKey(id), kind: "user", status: "sending", spoken: false, ...shown };
  return { id, text, at, files, entry, stored: true, failures: 0 };
}

/** `crypto.randomUUID` is missing on a page without HTTPS, where typing must still work. */
function randomId(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(12)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}
