/** A call picks a carrier that works, and always lets go of the microphone. */

import { expect, test, vi } from "vitest";
import { Call } from "../src/call/call";
import { CallRefused, type Carrier } from "../src/call/carrier";
import { openMicrophone } from "../src/call/microphone";
import { loadPage, socket } from "./server";

const connects = () => vi.fn<Carrier>().mockResolvedValue();
const fails = (error: Error) => vi.fn<Carrier>().mockRejectedValue(error);
const settle = () => vi.advanceTimersByTimeAsync(0);

function dial(...carriers: Carrier[]) {
  const { conversation } = loadPage();
  socket().accept();
  const track = Object.assign(new EventTarget(), { stop: vi.fn() });
  const microphone = { getTracks: () => [track] } as unknown as MediaStream;
  const failed = vi.fn();
  const call = new Call(conversation, { openMicrophone: async () => microphone, carriers, changed() {}, failed });
  return { call, track, failed };
}

test("a call is connecting until the server says that it is listening", async () => {
  const { call } = dial(connects());
  await settle();
  expect(call.state).toBe("connecting");
  socket().tell({ type: "state", state: "listening" });
  expect(call.state).toBe("listening");
});

test("a carrier that cannot connect is released and the next is tried", async () => {
  const [first, second] = [fails(new Error("No route.")), connects()];
  const { failed, track } = dial(first, second);
  await settle();
  expect(first.mock.lastCall?.[0].signal.aborted).toBe(true);
  expect(second.mock.lastCall?.[0].signal.aborted).toBe(false);
  expect(failed).not.toHaveBeenCalled();
  expect(track.stop).not.toHaveBeenCalled();
});

test("a refused call is explained and not tried another way", async () => {
  const second = connects();
  const { call, failed } = dial(fails(new CallRefused("The server is full.")), second);
  await settle();
  expect(failed).toHaveBeenCalledExactlyOnceWith("The server is full.");
  expect(second).not.toHaveBeenCalled();
  expect(call.state).toBe("over");
});

test("a refusal on the socket ends the call", async () => {
  const { call, track } = dial(connects());
  await settle();
  socket().tell({ type: "error", code: "speech_unavailable", message: "No speech models." });
  expect(call.state).toBe("over");
  expect(track.stop).toHaveBeenCalled();
});

test("hanging up tells the server and releases the carrier and the microphone", async () => {
  const carrier = connects();
  const { call, track } = dial(carrier);
  await settle();
  call.hangUp();
  expect(socket().sent.at(-1)).toEqual({ type: "audio_stop" });
  expect(carrier.mock.lastCall?.[0].signal.aborted).toBe(true);
  expect(track.stop).toHaveBeenCalled();
});

test("a microphone that is granted after hanging up is closed again", async () => {
  const carrier = connects();
  const { call, track } = dial(carrier);
  call.hangUp();
  await settle();
  expect(track.stop).toHaveBeenCalled();
  expect(carrier).not.toHaveBeenCalled();
});

test("a call that is cut off does not hang up the one that replaced it", async () => {
  const carrier = connects();
  const { failed } = dial(carrier);
  await settle();
  carrier.mock.lastCall?.[0].lost();
  expect(failed).toHaveBeenCalledWith(expect.stringContaining("cut off"));
  expect(socket().sent).not.toContainEqual({ type: "audio_stop" });
});

test("a page without HTTPS is told what the microphone needs", async () => {
  vi.stubGlobal("isSecureContext", false);
  await expect(openMicrophone()).rejects.toThrow("only on HTTPS or on localhost");
});

test("a missing microphone is named as the problem", async () => {
  vi.stubGlobal("isSecureContext", true);
  vi.stubGlobal("navigator", {
    mediaDevices: { getUserMedia: () => Promise.reject(new DOMException("", "NotFoundError")) },
  });
  await expect(openMicrophone()).rejects.toThrow("No microphone was found");
});
