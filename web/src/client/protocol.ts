/** The JSON frames of the WebSocket protocol. */

/** The longest message that the server accepts, in Unicode code points. */
export const MESSAGE_LIMIT = 16_000;

export interface Credentials {
  session: string;
  token: string;
}

export interface Message {
  id: string;
  text: string;
}

export type VoiceState = "listening" | "thinking" | "speaking";

export type ToolStatus = "running" | "done" | "failed" | "declined" | "expired" | "unknown";

export interface Confirmation {
  call: string;
  tool: string;
  text: string;
  arguments: Record<string, unknown>;
  by: "user" | "operator";
  expires_at: string;
}

export type ClientFrame =
  | { type: "hello"; session?: string; token?: string; after?: number }
  | ({ type: "message" } & Message)
  | { type: "confirm"; call: string; approve: boolean }
  | { type: "interrupt" }
  | { type: "audio_start"; rate: number }
  | { type: "audio_mark"; id: string | number }
  | { type: "audio_stop" };

export type ServerFrame =
  | ({ type: "ready"; app: string; ice_servers: RTCIceServer[] } & Credentials)
  | { type: "user"; seq: number; id?: string | null; text: string }
  | { type: "delta"; reply: string; text: string }
  | { type: "agent"; seq: number; reply: string; agent: string; text: string; interrupted: boolean }
  | { type: "tool"; seq: number; call: string; name: string; status: ToolStatus }
  | ({ type: "confirmation"; seq: number } & Confirmation)
  | { type: "decided"; seq: number; call: string; approved: boolean }
  | { type: "handoff"; seq: number; agent: string }
  | { type: "state"; state: VoiceState }
  | { type: "audio_mark"; id: string | number }
  | { type: "audio_clear" }
  | { type: "idle" }
  | { type: "error"; code: string; message: string; id?: string | null; seq?: number | null }
  | { type: "ended"; seq: number };

/** Returns nothing for text that is not a frame. A frame of an unknown type is returned, and matches no case. */
export function parseFrame(text: string): ServerFrame | undefined {
  try {
    const frame = JSON.parse(text, keepDigits);
    return typeof frame?.type === "string" ? frame : undefined;
  } catch {
    return undefined;
  }
}

/** A long account number would be rounded, and a person would approve other digits than the tool gets. */
function keepDigits(_key: string, value: unknown, context?: { source?: string }): unknown {
  const { rawJSON } = JSON as { rawJSON?: (text: string) => unknown };
  const rounded = Number.isInteger(value) && !Number.isSafeInteger(value);
  return rounded && rawJSON && context?.source ? rawJSON(context.source) : value;
}
