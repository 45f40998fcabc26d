/** Carries a call's audio over WebRTC. */

import { CallRefused, type Leg, refusesCall } from "./carrier";

/** An unreachable STUN server holds gathering up for far longer; the candidates found by then are offered. */
const GATHER_MS = 2000;
const ANSWER_MS = 10_000;
const CONNECT_MS = 4000;

export async function carryOverWebRtc({ conversation, microphone, signal, lost }: Leg): Promise<void> {
  const peer = new RTCPeerConnection({ iceServers: conversation.app?.iceServers ?? [] });
  const speaker = new Audio();
  speaker.autoplay = true;
  signal.addEventListener("abort", () => {
    peer.close();
    speaker.srcObject = null;
  });
  peer.addEventListener("track", ({ track }) => {
    speaker.srcObject = new MediaStream([track]);
  });
  for (const track of microphone.getTracks()) peer.addTrack(track, microphone);

  await peer.setLocalDescription();
  await until(peer, "icegatheringstatechange", () => peer.iceGatheringState === "complete", GATHER_MS);
  const response = await fetch(new URL("webrtc", conversation.url), {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ sdp: peer.localDescription?.sdp, ...conversation.credentials }),
    signal: AbortSignal.any([signal, AbortSignal.timeout(ANSWER_MS)]),
  });
  const answer = await response.json();
  if (!response.ok) throw refusesCall(answer.code) ? new CallRefused(answer.message) : new Error(answer.message);
  await peer.setRemoteDescription({ type: "answer", sdp: answer.sdp });
  await until(peer, "connectionstatechange", () => ["connected", "failed"].includes(peer.connectionState), CONNECT_MS);
  if (peer.connectionState !== "connected") throw new Error("WebRTC did not connect.");

  // When the server hangs up, the encrypted transport closes at once and the connection fails only much later.
  const transport = peer.getSenders()[0]?.transport;
  const check = () => {
    if (peer.connectionState === "failed" || transport?.state === "closed") lost();
  };
  peer.addEventListener("connectionstatechange", check, { signal });
  transport?.addEventListener("statechange", check, { signal });
}

/** Resolves when `holds` is true or the time is up, whichever is first. */
function until(target: EventTarget, event: string, holds: () => boolean, ms: number): Promise<void> {
  return new Promise((resolve) => {
    if (holds()) return resolve();
    const signal = AbortSignal.timeout(ms);
    signal.addEventListener("abort", () => resolve());
    target.addEventListener(event, () => holds() && resolve(), { signal });
  });
}
