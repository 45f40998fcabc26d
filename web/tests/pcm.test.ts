/** Audio crosses between floats and the socket's frames whole and in order. */

import { expect, test } from "vitest";
import { Framer, PlaybackQueue } from "../src/call/pcm";

function pcm(...samples: number[]): ArrayBuffer {
  return Int16Array.from(samples, (sample) => sample * 32768).buffer;
}

test("the microphone is cut into frames of twenty milliseconds", () => {
  const framer = new Framer(8000);
  const frames = Array.from({ length: 5 }, () => framer.add(new Float32Array(128).fill(0.5))).flat();
  expect(frames.map((frame) => new Int16Array(frame))).toEqual(Array(4).fill(new Int16Array(160).fill(16384)));
});

test("a sample beyond full scale is clipped and does not wrap round", () => {
  const frames = new Framer(100).add(Float32Array.of(1.5, -1.5));
  expect(frames.map((frame) => [...new Int16Array(frame)])).toEqual([[32767, -32768]]);
});

test("a mark is passed only once the audio before it has played", () => {
  const queue = new PlaybackQueue();
  const block = new Float32Array(2);
  queue.add(pcm(0.5, 0.25, -0.5));
  queue.add({ mark: "first" });
  expect([queue.play(block), [...block]]).toEqual([[], [0.5, 0.25]]);
  expect([queue.play(block), [...block]]).toEqual([[{ mark: "first" }], [-0.5, 0]]);
});

test("clearing drops the unplayed audio with its marks, and what follows plays from its start", () => {
  const queue = new PlaybackQueue();
  const block = new Float32Array(2);
  queue.add(pcm(0.5, 0.5, 0.5));
  queue.add({ mark: "dropped" });
  queue.play(block);
  queue.clear();
  queue.add(pcm(0.25));
  expect([queue.play(block), [...block]]).toEqual([[], [0.25, 0]]);
});
