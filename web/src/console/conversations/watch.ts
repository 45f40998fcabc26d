/** Follows one session for as long as its page is in view, and takes up again where it lost the connection. */

import { useEffect, useReducer } from "react";
import { path, Refusal, request } from "../api";
import { parse } from "../json";
import { useVisible } from "../ui";
import type { Logged, Notice } from "./log";

const RETRY_MS = 2000;
/** The server writes every few seconds, so this long a silence is a connection that died unnoticed. */
const SILENCE_MS = 20_000;

export interface Watch {
  events: Logged[];
  link: "opening" | "open" | "lost";
  /** Why it will not be opened again. */
  refusal?: Refusal;
  onCall: boolean;
  callState?: string;
  /** The reply that is being written. */
  partial?: { reply: string; text: string };
  caption?: { speaker: "user" | "agent"; text: string };
}

type News = (Logged | Notice)[] | "lost" | Refusal;

function apply(before: Watch, news: News): Watch {
  if (news === "lost") return { ...before, link: before.link === "opening" ? "opening" : "lost", partial: undefined };
  if (news instanceof Refusal) return { ...before, refusal: news };
  const watch = { ...before };
  const logged = news.filter((item): item is Logged => "seq" in item);
  if (logged.length) watch.events = [...before.events, ...logged];
  for (const item of news) {
    if (item.type === "delta") {
      const earlier = watch.partial?.reply === item.reply ? watch.partial.text : "";
      watch.partial = { reply: item.reply, text: earlier + item.text };
    }
    if (item.type === "idle" || (item.type === "agent" && item.reply === watch.partial?.reply)) delete watch.partial;
    if (item.type === "caption") watch.caption = item;
    if (item.type === "user") delete watch.caption;
    if (item.type === "state") watch.callState = item.state;
    if (item.type === "presence") Object.assign(watch, { link: "open", onCall: item.on_call });
  }
  return watch;
}

export function useWatch(session: string): Watch {
  const [watch, tell] = useReducer(apply, { events: [], link: "opening", onCall: false });
  // A browser has six connections to a host, which tabs in the background would use up.
  const visible = useVisible();
  const after = watch.events.at(-1)?.seq ?? 0;
  // biome-ignore lint/correctness/useExhaustiveDependencies: `after` matters only as a connection is opened.
  useEffect(() => {
    if (!visible) return;
    const leaving = new AbortController();
    void keepWatching(session, after, tell, leaving.signal);
    return () => {
      leaving.abort();
      tell([{ type: "idle" }]);
    };
  }, [session, visible]);
  return watch;
}

async function keepWatching(session: string, after: number, tell: (news: News) => void, left: AbortSignal) {
  while (!left.aborted) {
    try {
      for await (const items of read(path`/sessions/${session}/watch?after=${after}`, left)) {
        if (left.aborted) return;
        after = items.findLast((item) => "seq" in item)?.seq ?? after;
        tell(items);
        const closed = items.find((item) => item.type === "closed");
        if (closed?.code === "unknown_session") return tell(new Refusal(404, closed.code, closed.message));
      }
    } catch (error) {
      if (error instanceof Refusal && error.status >= 400 && error.status < 500) return tell(error);
    }
    if (!left.aborted) tell("lost");
    await new Promise((waited) => setTimeout(waited, RETRY_MS));
  }
}

/** `EventSource` cannot send the console's header. */
async function* read(path: string, left: AbortSignal): AsyncGenerator<(Logged | Notice)[]> {
  const silent = new AbortController();
  const { body } = await request("GET", path, undefined, { signal: AbortSignal.any([left, silent.signal]) });
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  while (reader) {
    const timer = setTimeout(() => silent.abort(), SILENCE_MS);
    const { done, value } = await reader.read().finally(() => clearTimeout(timer));
    if (done) return;
    const lines = (rest + value).split("\n");
    rest = lines.pop() ?? "";
    const items = lines
      .filter((line) => line.startsWith("data: "))
      .map((line) => parse<Logged | Notice>(line.slice(6)));
    if (items.length) yield items;
  }
}
