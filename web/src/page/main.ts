/** Joins the page's controls to a conversation and its calls. */

import { Call, type CallState } from "../call/call";
import { openMicrophone } from "../call/microphone";
import { carryOverSocket } from "../call/socket-audio";
import { carryOverWebRtc } from "../call/webrtc";
import { Conversation, type Status } from "../client/conversation";
import { tabMemory } from "../client/memory";
import { Composer } from "./composer";
import { Log } from "./log";

const CONNECTION_LABELS: Record<Status, string> = {
  connecting: "Connecting…",
  idle: "Connected",
  replying: "Connected",
  reconnecting: "Reconnecting…",
  ended: "This conversation has ended",
};

const CALL_LABELS: Record<CallState, string> = {
  connecting: "Connecting…",
  listening: "Listening",
  thinking: "Thinking",
  speaking: "Speaking",
  over: "",
};

function element<T extends HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

/** A live region is read out again whenever it is written to, even with the same words. */
function write(id: string, text: string): void {
  if (element(id).textContent !== text) element(id).textContent = text;
}

const url = new URL(".", location.href);
const conversation = new Conversation(url, tabMemory(`antiphon:${url.pathname}`));
const box = element<HTMLTextAreaElement>("message");
const callButton = element<HTMLButtonElement>("call");
const log = new Log(element("transcript"), element("history"), (call, approve) => {
  write("problem", "");
  conversation.decide(call, approve);
  // The button is about to go. The message box would raise a phone's keyboard.
  element("history").focus();
});
const composer = new Composer(element("composer"), box, (text) => {
  write("problem", "");
  log.follow();
  conversation.say(text);
});
let call: Call | undefined;
let frameRequested = false;

function callState(): CallState {
  return call?.state ?? "over";
}

function render(): void {
  const { status, entries, app } = conversation;
  const calling = callState() !== "over";
  const answering = status === "replying" || callState() === "speaking";
  document.body.dataset.status = status;
  document.body.dataset.call = callState();
  if (app) document.title = app.name;
  write("name", document.title);
  write("connection", CONNECTION_LABELS[status]);
  write("call-state", CALL_LABELS[callState()]);
  element("welcome").hidden = entries.length > 0;
  element("working").hidden = status !== "replying" || (entries.at(-1)?.kind ?? "agent") === "agent";
  element("stop").hidden = !answering;
  element<HTMLButtonElement>("send").disabled = status === "ended";
  callButton.disabled = !calling && !conversation.connected;
  callButton.title = calling ? "Hang up" : "Start a call";
  callButton.setAttribute("aria-label", callButton.title);
  log.show(entries, conversation.connected);
}

/** A replay brings many frames at once, which are drawn together. */
function renderSoon(): void {
  if (frameRequested) return;
  frameRequested = true;
  requestAnimationFrame(() => {
    frameRequested = false;
    render();
  });
}

/** A screen reader is given each answer once it is whole, and nothing during a call, when the agent speaks for itself. */
function announceAnswer(): void {
  if (callState() !== "over") return;
  const { entries } = conversation;
  const answer = entries
    .slice(entries.findLastIndex(({ kind }) => kind === "user") + 1)
    .filter(({ kind, status }) => kind !== "tool" && (kind !== "confirmation" || status === "pending"));
  element("announcement").textContent = answer.map(({ text }) => text).join(" ");
}

conversation.subscribe((event) => {
  if (event.type === "changed") renderSoon();
  else if (event.type === "problem") write("problem", event.message);
  else if (event.type === "returned") composer.restore(event.text);
  else if (event.type === "frame" && ["idle", "ended"].includes(event.frame.type)) announceAnswer();
});

callButton.addEventListener("click", () => {
  if (callState() !== "over") return call?.hangUp();
  write("problem", "");
  call = new Call(conversation, {
    openMicrophone,
    carriers: [carryOverWebRtc, carryOverSocket],
    changed: renderSoon,
    failed: (message) => write("problem", message),
  });
  renderSoon();
});

element("stop").addEventListener("click", () => {
  conversation.send({ type: "interrupt" });
  box.focus();
});

document.addEventListener("keydown", ({ key, isComposing }) => {
  if (key === "Escape" && !isComposing) conversation.send({ type: "interrupt" });
});

element("start-again").addEventListener("click", () => {
  call?.hangUp();
  write("problem", "");
  conversation.startAgain();
  box.focus();
});

addEventListener("pagehide", () => call?.hangUp());

render();
box.focus();
