/** Runs on the audio thread, where it frames the microphone and plays the agent. */

import { Framer, type Mark, PlaybackQueue } from "./pcm";

// TypeScript ships no types for the worklet's global scope.
declare const sampleRate: number;
declare class AudioWorkletProcessor {
  readonly port: MessagePort;
}
declare function registerProcessor(name: string, processor: new () => AudioWorkletProcessor): void;

export type ToWorklet = ArrayBuffer | Mark | "clear";
export type FromWorklet = ArrayBuffer | Mark;

class LineProcessor extends AudioWorkletProcessor {
  readonly #framer = new Framer(sampleRate);
  readonly #playback = new PlaybackQueue();

  constructor() {
    super();
    this.port.onmessage = ({ data }: MessageEvent<ToWorklet>) => {
      if (data === "clear") this.#playback.clear();
      else this.#playback.add(data);
    };
  }

  process(inputs: Float32Array[][], outputs: Float32Array[][]): boolean {
    const microphone = inputs[0]?.[0];
    const speaker = outputs[0]?.[0];
    if (microphone) for (const frame of this.#framer.add(microphone)) this.port.postMessage(frame, [frame]);
    if (speaker) for (const mark of this.#playback.play(speaker)) this.port.postMessage(mark);
    return true;
  }
}

registerProcessor("line", LineProcessor);
