/** One voice call in a conversation, from opening the microphone to hanging up. */

import type { Conversation, ConversationEvent } from "../client/conversation";
import type { VoiceState } from "../client/protocol";
import { CallRefused, type Carrier, refusesCall } from "./carrier";

export type CallState = "connecting" | VoiceState | "over";

export interface CallOptions {
  openMicrophone(): Promise<MediaStream>;
  /** Tried in order, until one connects. */
  carriers: Carrier[];
  changed(): void;
  failed(message: string): void;
}

export class Call {
  readonly #conversation: Conversation;
  readonly #options: CallOptions;
  readonly #session?: string;
  readonly #over = new AbortController();
  #connected = false;
  #voice?: VoiceState;

  constructor(conversation: Conversation, options: CallOptions) {
    this.#conversation = conversation;
    this.#options = options;
    this.#session = conversation.credentials?.session;
    conversation.subscribe((event) => this.#follow(event), this.#over.signal);
    this.#connect().catch((error: Error) => this.#fail(error.message));
  }

  /** The person is told to speak only when the audio is through and the server's speech models are ready. */
  get state(): CallState {
    if (this.#over.signal.aborted) return "over";
    return (this.#connected && this.#voice) || "connecting";
  }

  hangUp(): void {
    if (this.state === "over") return;
    this.#conversation.send({ type: "audio_stop" });
    this.#release();
  }

  async #connect(): Promise<void> {
    const microphone = await this.#options.openMicrophone();
    for (const track of microphone.getTracks()) {
      if (this.state === "over") track.stop();
      this.#over.signal.addEventListener("abort", () => track.stop());
      track.addEventListener("ended", () => this.#fail("The microphone was disconnected, so the call has ended."));
    }
    let failure: unknown;
    for (const carry of this.#options.carriers) {
      if (this.state === "over") return;
      const attempt = new AbortController();
      this.#over.signal.addEventListener("abort", () => attempt.abort());
      this.#voice = undefined;
      try {
        await carry({
          conversation: this.#conversation,
          microphone,
          signal: attempt.signal,
          lost: () => this.#lost(),
        });
        this.#connected = true;
        return this.#options.changed();
      } catch (error) {
        attempt.abort();
        if (error instanceof CallRefused) throw error;
        failure = error;
      }
    }
    throw failure;
  }

  #follow(event: ConversationEvent): void {
    const { status, credentials } = this.#conversation;
    const refused = event.type === "problem" && refusesCall(event.code);
    if (refused || status === "ended" || credentials?.session !== this.#session) this.#release();
    else if (event.type === "frame" && event.frame.type === "state") {
      this.#voice = event.frame.state;
      this.#options.changed();
    }
  }

  /** No `audio_stop` is sent: a call from another tab may have replaced this one, and that would end it. */
  #lost(): void {
    if (this.state === "over") return;
    this.#release();
    this.#options.failed("The call was cut off. Press the microphone to call again.");
  }

  #fail(message: string): void {
    if (this.state === "over") return;
    if (this.#connected) this.hangUp();
    else this.#release();
    this.#options.failed(message);
  }

  #release(): void {
    this.#over.abort();
    this.#options.changed();
  }
}
