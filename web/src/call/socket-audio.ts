/** Carries a call's audio over the conversation's own WebSocket, for networks that WebRTC cannot cross. */

import type { Leg } from "./carrier";
import type { FromWorklet, ToWorklet } from "./worklet";
import workletUrl from "./worklet?worker&url";

const HIGHEST_RATE = 48_000;

export async function carryOverSocket({ conversation, microphone, signal, lost }: Leg): Promise<void> {
  const context = openContext();
  signal.addEventListener("abort", () => context.close());
  await context.audioWorklet.addModule(workletUrl);
  signal.throwIfAborted();
  if (!conversation.connected) throw new Error("The call could not start, because the server cannot be reached.");

  const line = new AudioWorkletNode(context, "line", {
    channelCount: 1,
    channelCountMode: "explicit",
    outputChannelCount: [1],
  });
  const post = (message: ToWorklet) => line.port.postMessage(message);
  const forward = ({ data }: MessageEvent<FromWorklet>) => {
    if (!("mark" in data)) return conversation.sendAudio(data);
    // The worklet runs ahead of the speaker, by a quarter of a second with some wireless headphones.
    const echo = () => signal.aborted || conversation.send({ type: "audio_mark", id: data.mark });
    setTimeout(echo, 1000 * (context.outputLatency || 0));
  };
  line.port.addEventListener("message", forward, { signal });
  line.port.start();
  conversation.subscribe((event) => {
    if (!conversation.connected) lost();
    else if (event.type === "audio") post(event.pcm);
    else if (event.type === "frame" && event.frame.type === "audio_mark") post({ mark: event.frame.id });
    else if (event.type === "frame" && event.frame.type === "audio_clear") post("clear");
  }, signal);

  conversation.send({ type: "audio_start", rate: context.sampleRate });
  context.createMediaStreamSource(microphone).connect(line).connect(context.destination);
}

/** The device's own rate is preferred, because Firefox cannot feed a microphone into a graph at any other. */
function openContext(): AudioContext {
  const context = new AudioContext();
  if (context.sampleRate <= HIGHEST_RATE) return context;
  void context.close();
  return new AudioContext({ sampleRate: HIGHEST_RATE });
}
