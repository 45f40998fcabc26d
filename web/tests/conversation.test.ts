/** The protocol client loses nothing and repeats nothing, whatever happens to its socket. */

import { expect, test, vi } from "vitest";
import type { Conversation } from "../src/client/conversation";
import { MESSAGE_LIMIT, type ServerFrame } from "../src/client/protocol";
import { drop, loadPage, socket, sockets } from "./server";

function shown(conversation: Conversation): string[] {
  return conversation.entries.map(({ kind, status, text }) => `${kind} ${status}: ${text}`);
}

function lastMessageId(): string {
  return socket().sent.findLast(({ type }) => type === "message")?.id as string;
}

function agent(seq: number, reply: string, text: string, interrupted = false): ServerFrame {
  return { type: "agent", seq, reply, agent: "clerk", text, interrupted };
}

test("a new conversation says hello on a socket beside the page", () => {
  loadPage();
  expect(socket().url).toBe("wss://shop.example/help/apps/shop/ws");
  expect(socket().open().sent).toEqual([{ type: "hello" }]);
});

test("a message shows as sending until it is acknowledged", () => {
  const { conversation } = loadPage();
  socket().accept().tell({ type: "idle" });
  conversation.say("Hello");
  expect(shown(conversation)).toEqual(["user sending: Hello"]);
  socket().tell({ type: "user", seq: 1, id: lastMessageId(), text: "Hello" });
  expect(shown(conversation)).toEqual(["user final: Hello"]);
  expect(conversation.status).toBe("replying");
});

test("an interrupted reply is cut to what was heard", () => {
  const { conversation } = loadPage();
  socket().accept().tell({ type: "delta", reply: "r1", text: "One, " }, { type: "delta", reply: "r1", text: "two" });
  expect(shown(conversation)).toEqual(["agent streaming: One, two"]);
  socket().tell(agent(1, "r1", "One,", true));
  expect(shown(conversation)).toEqual(["agent interrupted: One,"]);
});

test("a reply of which nothing was heard disappears", () => {
  const { conversation } = loadPage();
  socket()
    .accept()
    .tell({ type: "delta", reply: "r1", text: "One" }, agent(1, "r1", "", true));
  expect(shown(conversation)).toEqual([]);
});

test("a reconnection resumes after the last event and drops the unfinished reply", () => {
  const { conversation } = loadPage();
  socket().accept().tell({ type: "user", seq: 4, text: "Count" }, { type: "delta", reply: "r1", text: "One" });
  drop().accept().tell({ type: "delta", reply: "r2", text: "Uno" });
  expect(socket().sent).toEqual([{ type: "hello", session: "s1", token: "token-s1", after: 4 }]);
  expect(shown(conversation)).toEqual(["user final: Count", "agent streaming: Uno"]);
});

test("messages typed offline are sent in order once the session is ready", () => {
  const { conversation } = loadPage();
  socket().accept();
  drop().open();
  conversation.say("first");
  conversation.say("second");
  expect(socket().sent).toMatchObject([{ type: "hello" }]);
  socket().tell({ type: "ready", session: "s1", token: "token-s1", app: "shop", ice_servers: [] });
  expect(socket().sent).toMatchObject([{ type: "hello" }, { text: "first" }, { text: "second" }]);
});

test("a message whose acknowledgement was lost in a reload is sent under the same id and shows once", () => {
  const before = loadPage().conversation;
  socket().accept();
  before.say("Hello");
  const acknowledgement: ServerFrame = { type: "user", seq: 1, id: lastMessageId(), text: "Hello" };

  const { conversation } = loadPage();
  socket()
    .accept()
    .tell(acknowledgement, agent(2, "r1", "Hi"), { type: "idle" }, acknowledgement);
  expect(socket().sent).toEqual([
    { type: "hello", session: "s1", token: "token-s1", after: 0 },
    { type: "message", id: acknowledgement.id, text: "Hello" },
  ]);
  expect(shown(conversation)).toEqual(["user final: Hello", "agent final: Hi"]);
  expect(conversation.status).toBe("idle");
  expect(drop().accept().sent).toMatchObject([{ type: "hello", after: 2 }]);
});

test("a session that the server does not know is replaced, and the waiting message goes to the new one", () => {
  const { conversation } = loadPage();
  socket()
    .accept()
    .tell(agent(1, "r1", "Welcome"));
  conversation.say("Still there?");
  drop().open().tell({ type: "error", code: "unknown_session", message: "No such session." });
  expect(socket().accept("s2").sent).toEqual([
    { type: "hello" },
    { type: "message", id: expect.any(String), text: "Still there?" },
  ]);
  expect(shown(conversation)).toEqual(["user sending: Still there?"]);
});

test("a message over the limit is handed back without being sent", () => {
  const { conversation, events } = loadPage();
  const text = "a".repeat(MESSAGE_LIMIT + 1);
  socket().accept();
  conversation.say(text);
  expect(socket().sent).toHaveLength(1);
  expect(events).toContainEqual({ type: "returned", text });
  expect(events).toContainEqual(expect.objectContaining({ type: "problem", code: "too_large" }));
});

test("the limit counts characters as the server does, and not UTF-16 units", () => {
  const { conversation } = loadPage();
  socket().accept();
  conversation.say("😀".repeat(MESSAGE_LIMIT));
  expect(socket().sent).toMatchObject([{ type: "hello" }, { type: "message" }]);
});

test("a message that the server refuses is handed back and never sent again", () => {
  const { conversation, events } = loadPage();
  socket().accept();
  conversation.say("Hello");
  socket().tell({ type: "error", code: "too_large", message: "Too long.", id: lastMessageId() });
  expect(events).toContainEqual({ type: "returned", text: "Hello" });
  expect(drop().accept().sent).toMatchObject([{ type: "hello" }]);
});

test("handoffs and logged errors take their places in the transcript", () => {
  const { conversation } = loadPage();
  socket().accept().tell({ type: "handoff", seq: 1, agent: "loans" });
  socket().tell({ type: "error", seq: 2, code: "model_failed", message: "The model did not answer." });
  expect(shown(conversation)).toEqual(["handoff final: loans", "error final: The model did not answer."]);
});

test("unknown and malformed frames are ignored", () => {
  const { conversation } = loadPage();
  socket().accept().tell({ type: "idle" }, '{"type": "weather"}', "{", "null");
  expect([conversation.status, conversation.entries]).toEqual(["idle", []]);
});

test("an ended conversation stays closed until a new one is started", () => {
  const { conversation } = loadPage();
  socket()
    .accept()
    .tell(agent(1, "r1", "Goodbye"), { type: "ended", seq: 2 });
  drop();
  expect([conversation.status, sockets.length]).toEqual(["ended", 1]);
  conversation.startAgain();
  expect(socket().open().sent).toEqual([{ type: "hello" }]);
  expect(conversation.entries).toEqual([]);
});

test("retries slow down to one in ten seconds, and are quick again after a success", () => {
  loadPage();
  const wait = () => {
    const start = Date.now();
    drop();
    return Date.now() - start;
  };
  const waits = Array.from({ length: 12 }, wait);
  expect(waits[0]).toBeLessThanOrEqual(500);
  expect(waits.at(-1)).toBeGreaterThanOrEqual(5000);
  expect(Math.max(...waits)).toBeLessThanOrEqual(10_000);
  socket().accept();
  expect(wait()).toBeLessThanOrEqual(500);
});

test("audio is dropped while the socket is congested", () => {
  const { conversation } = loadPage();
  socket().accept().bufferedAmount = 1_000_000;
  conversation.sendAudio(new ArrayBuffer(640));
  expect(socket().sent).toHaveLength(1);
  socket().bufferedAmount = 0;
  conversation.sendAudio(new ArrayBuffer(640));
  expect(socket().sent).toHaveLength(2);
});

test("a browser that refuses storage can still hold a conversation", () => {
  vi.stubGlobal("sessionStorage", undefined);
  const { conversation } = loadPage();
  socket().accept();
  conversation.say("Hello");
  expect(drop().accept().sent).toMatchObject([{ session: "s1" }, { text: "Hello" }]);
});
