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

export type ClientFrame =
  | { type: "hello"; session?: string; token?: string; after?: number }
  | ({ type: "message" } & Message)
  | { type: "interrupt" }
  | { type: "audio_start"; rate: number }
  | { type: "audio_mark"; id: string | number }
  | { type: "audio_stop" };

export type ServerFrame =
  | ({ type: "ready"; app: string; ice_servers: RTCIceServer[] } & Credentials)
  | { type: "user"; seq: number; id?: string | null; text: string }
  | { type: "delta"; reply: string; text: string }
  | { type: "agent"; seq: number; reply: string; agent: string; text: string; interrupted: boolean }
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
    const frame = JSON.parse(text);
    return typeof frame?.type === "string" ? frame : undefined;
  } catch {
    return undefined;
  }
}
