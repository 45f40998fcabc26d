/** A conversation loses nothing and repeats nothing, whatever happens to its socket. */

import { expect, test, vi } from "vitest";
import { AT, about, agent, answer, drop, happen, loadPage, makePage, settle, shown, socket, sockets } from "./server";

test("nothing is opened until there is something to send", () => {
  const { conversation } = makePage({ vars: { page: "/prices" } });
  expect([conversation.status, conversation.remembered, sockets.length]).toEqual(["closed", false, 0]);
  conversation.send("Hello");
  expect(socket().url).toBe("wss://shop.example/help/apps/shop/ws");
  expect(socket().accept().sent).toMatchObject([{ type: "hello", vars: { page: "/prices" } }, { text: "Hello" }]);
});

test("a message shows as sending until it is acknowledged, under one key", () => {
  const { conversation } = loadPage();
  socket().accept().tell({ type: "idle" });
  conversation.send("Hello");
  const [before] = conversation.entries;
  expect(before?.status).toBe("sending");
  socket().acknowledge(1);
  expect(conversation.entries).toMatchObject([{ key: before?.key, status: "final", at: AT }]);
  expect(conversation.status).toBe("replying");
});

test("an entry that has not changed stays the same object", () => {
  const { conversation } = loadPage();
  socket().accept("s1", agent(1, "r1", "Hi"));
  conversation.send("Hello");
  const before = conversation.entries;
  socket().tell({ type: "delta", reply: "r2", text: "One" });
  expect(conversation.entries.map((entry) => before.includes(entry))).toEqual([true, false, true]);
});

test("an interrupted reply is cut to what was heard, and disappears if nothing was", () => {
  const { conversation } = loadPage();
  socket().accept().tell({ type: "delta", reply: "r1", text: "One, " }, { type: "delta", reply: "r1", text: "two" });
  expect(shown(conversation)).toEqual(["agent streaming: One, two"]);
  socket().tell(agent(1, "r1", "One,", true), { type: "delta", reply: "r2", text: "Uno" }, agent(2, "r2", "", true));
  expect(shown(conversation)).toEqual(["agent interrupted: One,"]);
});

test.each(["r1", "afresh"])("a reconnection resumes after the last event, with the reply so far as %s", (reply) => {
  const { conversation } = loadPage();
  socket().accept().tell({ type: "user", seq: 4, id: "m", text: "Count" }, { type: "delta", reply: "r1", text: "One" });
  drop().accept("s1", { type: "delta", reply, text: "One two" });
  expect(socket().sent).toEqual([{ type: "hello", session: "s1", token: "token-s1", after: 4 }]);
  expect(shown(conversation)).toEqual(["user final: Count", "agent streaming: One two"]);
});

test("a reply that is given afresh on the same socket replaces the one that was cut off", () => {
  const { conversation } = loadPage();
  socket().accept().tell({ type: "delta", reply: "r1", text: "One" }, { type: "delta", reply: "r2", text: "Uno" });
  expect(shown(conversation)).toEqual(["agent streaming: Uno"]);
});

test("messages typed offline survive a reload while offline, and go one at a time in order", () => {
  const before = loadPage().conversation;
  for (const text of ["first", "second", "third"]) before.send(text);
  before.close();

  const { conversation } = makePage();
  expect(conversation.remembered).toBe(true);
  expect(shown(conversation)).toEqual(["user sending: first", "user sending: second", "user sending: third"]);
  conversation.connect();
  expect(socket().accept().messages).toMatchObject([{ text: "first" }]);
  expect(socket().acknowledge(1).acknowledge(2).messages).toMatchObject([{}, { text: "second" }, { text: "third" }]);
});

test("a message whose acknowledgement was lost is settled by the replay, or else sent under the same id", () => {
  const { conversation } = loadPage();
  socket().accept();
  conversation.send("Hello");
  const [sent] = socket().messages;
  expect(drop().accept().messages).toEqual([sent]);
  expect(drop().accept("s1", { type: "user", seq: 1, id: sent?.id as string, text: "Hello" }).messages).toEqual([]);
  expect(shown(conversation)).toEqual(["user final: Hello"]);
});

test("each frame is given once, and says whether it was replayed", () => {
  const { conversation } = loadPage();
  const heard: string[] = [];
  conversation.on("frame", ({ type }, { replayed }) => heard.push(replayed ? `${type} again` : type));
  socket().accept("s1", agent(1, "r1", "Hi"));
  drop().accept("s1", agent(2, "r2", "Missed"), { type: "idle" });
  socket().tell(agent(2, "r2", "Missed"), agent(3, "r3", "New"));
  expect(heard).toEqual(["ready", "agent", "ready", "agent again", "idle again", "agent"]);
});

test("a long replay is drawn once, and not once for each event", () => {
  const { conversation } = loadPage();
  let entriesRead = 0;
  conversation.on("change", () => {
    entriesRead += conversation.entries.length;
  });
  socket().accept();
  drop().accept("s1", ...Array.from({ length: 2000 }, (_, index) => agent(index + 1, `r${index}`, "Hi")));
  expect(entriesRead).toBe(2000);
});

test("a hello that is never answered is said again on another socket, before anything is sent", () => {
  makePage().conversation.send("Hello");
  const first = socket().open();
  vi.advanceTimersByTime(16_000);
  expect([first.readyState, first.messages]).toEqual([3, []]);
  expect(socket().accept().sent).toMatchObject([{ type: "hello" }, { text: "Hello" }]);
});

test("a quiet socket is kept if it answers a ping, and replaced if it does not", () => {
  const { conversation } = loadPage();
  socket().accept();
  vi.advanceTimersByTime(20_000);
  socket().tell({ type: "pong" });
  vi.advanceTimersByTime(20_000);
  expect([conversation.connected, socket().pings]).toEqual([true, 3]);
  vi.advanceTimersByTime(9000);
  expect([conversation.status, sockets.length]).toEqual(["reconnecting", 2]);
});

test.each(["online", "visibilitychange", "pageshow"])("`%s` tests an open socket and hurries a retry", (waking) => {
  loadPage();
  socket().accept();
  happen(waking);
  expect(socket().pings).toBe(2);
  socket().close();
  happen(waking);
  expect(sockets).toHaveLength(2);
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

test("a hello over the rate limit waits as long as it is told, whatever happens meanwhile", () => {
  const { conversation, problems } = loadPage();
  socket().refuse("rate_limited", 30);
  conversation.send("Hello");
  happen("online");
  vi.advanceTimersByTime(30_000);
  expect([sockets.length, problems]).toEqual([1, ["rate_limited"]]);
  vi.advanceTimersByTime(500);
  expect(socket().accept().messages).toHaveLength(1);
});

test.each(["rate_limited", "session_conflict"])("a message that is %s is sent again, ahead of the next", (code) => {
  const { conversation, returned } = loadPage();
  socket().accept();
  conversation.send("first");
  const [first] = socket().messages;
  socket().tell({ type: "error", code, message: "Later.", id: first?.id as string, retry_after: 3 });
  conversation.send("second");
  vi.advanceTimersByTime(2999);
  expect(socket().messages).toEqual([first]);
  vi.advanceTimersByTime(100);
  expect([socket().messages, returned]).toEqual([[first, first], []]);
});

test("a refused hello is not said again until that is asked for", () => {
  const { conversation, problems } = loadPage();
  socket().refuse("unauthorised");
  happen("online");
  vi.advanceTimersByTime(600_000);
  expect([conversation.status, sockets.length, problems]).toEqual(["refused", 1, ["unauthorised"]]);
  conversation.connect();
  expect(sockets).toHaveLength(2);
});

test("a page whose origin is not listed is told so, and stops trying", async () => {
  about.mockResolvedValue(answer({ code: "forbidden", message: "Not from there." }, 403));
  const { conversation, problems } = loadPage();
  socket().close();
  await vi.advanceTimersByTimeAsync(60_000);
  expect([conversation.status, sockets.length, problems]).toEqual(["refused", 1, ["forbidden"]]);
});

test("the app's description is kept once it has come", async () => {
  const { conversation } = makePage();
  about.mockRejectedValueOnce(new TypeError("Failed to fetch"));
  await expect(conversation.about()).rejects.toMatchObject({ code: "unreachable" });
  expect(await conversation.about()).toBe(await conversation.about());
  expect([about.mock.calls.length, sockets.length]).toEqual([2, 0]);
});

test("a session that the server does not know is replaced, and the waiting message goes to the new one", () => {
  const { conversation, problems } = loadPage();
  socket().accept("s1", agent(1, "r1", "Welcome"));
  conversation.send("Still there?");
  drop().refuse("unknown_session");
  expect(socket().accept("s2").sent).toEqual([{ type: "hello" }, expect.objectContaining({ text: "Still there?" })]);
  expect([shown(conversation), problems]).toEqual([["user sending: Still there?"], ["session_replaced"]]);
});

test("a message is handed back if it is over the limit, counted in characters as the server does", () => {
  const { conversation, problems, returned } = loadPage();
  socket().accept();
  conversation.send("a".repeat(16_001));
  conversation.send("😀".repeat(16_000));
  expect(socket().messages).toMatchObject([{ text: "😀".repeat(16_000) }]);
  expect([returned, problems]).toEqual([[{ text: "a".repeat(16_001), files: [] }], ["too_large"]]);
});

test("a message that the server refuses is handed back and never sent again", () => {
  const { conversation, problems, returned } = loadPage();
  socket().accept();
  conversation.send("Hello");
  socket().tell({ type: "error", code: "storage_failed", message: "No.", id: socket().messages[0]?.id as string });
  expect([returned, problems]).toEqual([[{ text: "Hello", files: [] }], ["storage_failed"]]);
  expect(drop().accept().messages).toEqual([]);
});

test("handoffs and stored errors take their places in the transcript", () => {
  const { conversation, problems } = loadPage();
  socket().accept().tell({ type: "handoff", seq: 1, agent: "loans" });
  socket().tell({ type: "error", seq: 2, code: "model_failed", message: "The model did not answer." });
  expect(shown(conversation)).toEqual(["handoff final: loans", "error final: The model did not answer."]);
  expect(problems).toEqual([]);
});

test("unknown and malformed frames are ignored", () => {
  const { conversation } = loadPage();
  socket().accept().tell({ type: "idle" }, '{"type": "weather"}', "{", "null");
  expect([conversation.status, conversation.entries]).toEqual(["idle", []]);
});

test("an ended conversation hands messages back, and stays ended until a new one is started", async () => {
  const { conversation, returned } = loadPage();
  socket().accept("s1", agent(1, "r1", "Goodbye"));
  conversation.send("Wait");
  socket().tell({ type: "ended", seq: 2 });
  conversation.send("Hello?");
  await settle();
  expect([conversation.status, returned.map(({ text }) => text)]).toEqual(["ended", ["Wait", "Hello?"]]);
  conversation.close();
  conversation.connect();
  expect(socket().accept("s1", { type: "ended", seq: 2 }).sent).toMatchObject([{ after: 1 }]);
  conversation.startAgain();
  expect([socket().open().sent, conversation.entries]).toEqual([[{ type: "hello" }], []]);
});

test("a listener that throws is reported, and stops nothing", () => {
  vi.stubGlobal("reportError", vi.fn());
  const { conversation } = loadPage();
  conversation.on("frame", () => JSON.parse("{"));
  socket().accept("s1", agent(1, "r1", "Hi"));
  expect(reportError).toHaveBeenCalledTimes(2);
  expect([conversation.connected, shown(conversation)]).toEqual([true, ["agent final: Hi"]]);
});

test("closing leaves no timer, and nothing that wakes it", () => {
  const { conversation } = loadPage();
  socket().accept();
  conversation.close();
  happen("online");
  expect([vi.getTimerCount(), sockets.length, socket().readyState]).toEqual([0, 1, 3]);
});
