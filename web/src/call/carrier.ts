/** What the two ways of carrying a call's audio have in common. */

import type { Conversation } from "../client/conversation";

export interface Leg {
  conversation: Conversation;
  microphone: MediaStream;
  /** Aborting releases everything that the carrier holds. */
  signal: AbortSignal;
  /** Called if the audio stops after it has connected. */
  lost(): void;
}

/** Resolves once the audio is connected. */
export type Carrier = (leg: Leg) => Promise<void>;

/** The server will not take this call, however it is carried. */
export class CallRefused extends Error {}

const REFUSALS = ["speech_unavailable", "server_full"];

export function refusesCall(code: string): boolean {
  return REFUSALS.includes(code);
}
