/** Tool steps and confirmations take their places in the transcript, and show what became of them. */

import { expect, test, vi } from "vitest";
import type { Card, ToolStep } from "../src/client";
import { drop, loadPage, shown, socket, type Told } from "./server";

const ASKED: Told = {
  type: "confirmation",
  seq: 1,
  call: "c1",
  tool: "pay",
  text: "Pay Ann?",
  arguments: { pounds: 5 },
  by: "user",
  expires_at: "2030-01-01T00:00:00Z",
};

function tool(seq: number, call: string, status: ToolStep["status"]): Told {
  return { type: "tool", seq, call, name: "pay", status };
}

function decided(approved: boolean): Told {
  return { type: "decided", seq: 2, call: "c1", approved };
}

test("each call has one step, which keeps its place and shows its latest status", () => {
  const { conversation } = loadPage();
  socket()
    .accept()
    .tell(tool(1, "a", "running"), tool(2, "b", "running"), tool(3, "a", "failed"));
  expect(shown(conversation)).toEqual(["tool failed: pay", "tool running: pay"]);
});

test("a step keeps the charts that it showed, and a reply its sources", () => {
  const { conversation } = loadPage();
  const cards = [{ type: "diagram" as const, title: "Paying", source: "graph TD; A-->B" }];
  const sources = [{ base: "help", document: "fees.md", place: "Cards", excerpt: "No fee." }];
  socket()
    .accept()
    .tell(
      tool(1, "a", "running"),
      { type: "tool", seq: 2, call: "a", name: "pay", status: "done", cards },
      { type: "delta", reply: "r", text: "Free." },
      { type: "agent", seq: 3, reply: "r", agent: "clerk", text: "Free.", interrupted: false, sources },
    );
  expect(conversation.entries).toMatchObject([{ cards }, { sources }]);
});

test("a card is pending until the server has the decision", () => {
  const { conversation } = loadPage();
  socket().accept().tell(ASKED, { type: "idle" });
  conversation.confirm("c1", true);
  expect(socket().sent.at(-1)).toEqual({ type: "confirm", call: "c1", approve: true });
  expect(shown(conversation)).toEqual(["confirmation pending: Pay Ann?"]);
  socket().tell(decided(true));
  expect([conversation.status, ...shown(conversation)]).toEqual(["replying", "confirmation approved: Pay Ann?"]);
});

test.each<[string, Told]>([
  ["declined", decided(false)],
  ["expired", tool(2, "c1", "expired")],
  ["expired", { type: "ended", seq: 2 }],
  ["pending", { ...ASKED, seq: 2 }],
])("a card is %s after %j", (status, frame) => {
  const { conversation } = loadPage();
  socket().accept().tell(ASKED, frame);
  expect(shown(conversation)).toEqual([`confirmation ${status}: Pay Ann?`]);
});

test("a question that is put again with another amount replaces the first", () => {
  const { conversation } = loadPage();

  socket()
    .accept()
    .tell(ASKED, { ...ASKED, seq: 2, text: "Pay Ann 50?" } as Told);

  expect(shown(conversation)).toEqual(["confirmation pending: Pay Ann 50?"]);
});

test("a decision that is acknowledged again leaves the outcome as it was", () => {
  const { conversation } = loadPage();
  socket()
    .accept()
    .tell(ASKED, decided(true), tool(3, "c1", "done"), { type: "idle" }, decided(true));
  expect([conversation.status, ...shown(conversation)]).toEqual(["idle", "confirmation done: Pay Ann?"]);
});

test("a decision taken offline is not sent later", () => {
  const { conversation } = loadPage();
  socket().accept().tell(ASKED);
  drop();
  conversation.confirm("c1", true);
  expect(socket().accept().sent).toMatchObject([{ type: "hello" }]);
});

test("arguments keep all their digits", () => {
  const { conversation } = loadPage();
  const written = '{"account":12345678901234567891}';
  socket().accept().tell(JSON.stringify(ASKED).replace('{"pounds":5}', written));
  expect(JSON.stringify((conversation.entries[0] as Card).arguments)).toBe(written);
});

test("a browser without raw JSON gets long integers as strings, and all else as it was", () => {
  vi.stubGlobal("JSON", { parse: JSON.parse, stringify: JSON.stringify });
  const { conversation } = loadPage();
  const note = 'a\\" 12345678901234567891 \\';
  const written = `{"to":[-40817810099910004312,7,0.30000000000000004,1e+22],"note":${JSON.stringify(note)}}`;
  socket().accept().tell(JSON.stringify(ASKED).replace('{"pounds":5}', written));
  const to = ["-40817810099910004312", 7, 0.1 + 0.2, 1e22];
  expect((conversation.entries[0] as Card).arguments).toEqual({ to, note });
});
