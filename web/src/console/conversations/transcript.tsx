/** What has been said and done in a conversation, in order. It stays at the end unless it has been scrolled up. */

import {
  ArrowDown,
  ArrowRightLeft,
  CircleAlert,
  CircleStop,
  Flag,
  Hand,
  type LucideIcon,
  Mic,
  PhoneOutgoing,
  Undo2,
} from "lucide-react";
import { Fragment, type ReactNode, useEffect, useMemo, useRef, useState } from "react";
import { Badge, Button, clock, moment, type Tone } from "../ui";
import { Files, Markdown, Sources } from "./content";
import { callsOf, type Logged } from "./log";
import { type Listen, ListenButton } from "./recording";
import { ToolCall } from "./tool";
import type { Watch } from "./watch";

const DAY = new Intl.DateTimeFormat("en-GB", { dateStyle: "long" });
const NEAR_PX = 60;
const ENDINGS: Record<string, string> = {
  end: "The flow reached its end",
  end_call: "The agent ended the call",
  hung_up: "The call was hung up",
  transferred: "The call was put through",
  expired: "It ended after a long silence",
  timeout: "It ran out of time",
  app_changed: "It ended because the app changed",
  interrupted: "The call was cut off by a restart",
};
const RECEIPTS = { held: "Not sent yet", failed: "Not delivered", unknown: "It may not have been delivered" };

export function Transcript(props: { session: string; name: string; watch: Watch; listen: Listen }) {
  const { session, name, watch, listen } = props;
  const { events, partial, caption, onCall, callState } = watch;
  const scroller = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  const [away, setAway] = useState(false);
  const toEnd = () => scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  useEffect(() => {
    const element = scroller.current as HTMLElement;
    const observer = new ResizeObserver(() => following.current && element.scrollTo({ top: element.scrollHeight }));
    for (const each of [element, ...element.children]) observer.observe(each);
    return () => observer.disconnect();
  }, []);
  const lastTop = useRef(0);
  const noteScroll = () => {
    const { scrollHeight, scrollTop, clientHeight } = scroller.current as HTMLElement;
    if (scrollHeight - scrollTop - clientHeight < NEAR_PX) following.current = true;
    else if (scrollTop < lastTop.current) following.current = false;
    lastTop.current = scrollTop;
    setAway(!following.current);
  };

  const past = useMemo(() => {
    const calls = callsOf(events);
    const receipts = new Map(events.flatMap((each) => (each.type === "receipt" ? [[each.about, each] as const] : [])));
    const ended = events.some(({ type }) => type === "ended");
    const dayOf = (event?: Logged) => event && DAY.format(new Date(event.at));
    return events.map((event, index) => {
      const receipt = receipts.get(event.seq);
      return (
        <Fragment key={event.seq}>
          {dayOf(event) !== dayOf(events[index - 1]) && <small className="talk-day">{dayOf(event)}</small>}
          {event.type === "user" || event.type === "agent" ? (
            <Message session={session} name={name} said={event} listen={listen} />
          ) : event.type === "tools_requested" ? (
            event.calls.map(({ id, kind }) => {
              const call = calls.get(id);
              const own = kind === "tool" || kind === "agent";
              return call && own && <ToolCall key={id} session={session} call={call} ended={ended} />;
            })
          ) : (
            remarkOn(event)
          )}
          {receipt && receipt.status !== "sent" && (
            <Remark icon={CircleAlert} tone={receipt.status === "failed" ? "bad" : "warning"} at={receipt.at}>
              {sentences(RECEIPTS[receipt.status], receipt.cause)}
            </Remark>
          )}
        </Fragment>
      );
    });
  }, [events, session, name, listen]);

  return (
    <div className="talk-log">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: It scrolls, so the keyboard has to reach it. */}
      <div ref={scroller} className="talk-view" role="log" aria-label="Transcript" tabIndex={0} onScroll={noteScroll}>
        <div className="talk-lines">
          {events.length ? past : <p className="talk-day muted">Nothing has been said yet.</p>}
          {partial && (
            <div className="said said-agent" aria-hidden>
              <small>{onCall ? "Speaking…" : "Writing…"}</small>
              <div className="said-bubble">
                <Markdown text={partial.text} whole={false} />
              </div>
            </div>
          )}
        </div>
      </div>
      {away && (
        <Button small className="talk-latest" icon={ArrowDown} onClick={toEnd}>
          Latest
        </Button>
      )}
      {onCall && (
        <p className="talk-caption">
          <Mic aria-hidden />
          {caption?.text ? (
            <span>
              <strong>{caption.speaker === "user" ? "Caller" : "Agent"}:</strong> {caption.text}
            </span>
          ) : (
            <span className="muted">The agent is {callState ?? "on the line"}…</span>
          )}
        </p>
      )}
    </div>
  );
}

function Message(props: { session: string; name: string; said: Logged<"user" | "agent">; listen: Listen }) {
  const { session, name, said, listen } = props;
  const agent = said.type === "agent" ? said : undefined;
  const user = said.type === "user" ? said : undefined;
  if (agent && !agent.text && !agent.interrupted) return null;
  return (
    <div className={`said said-${agent?.operator ? "operator" : said.type}`}>
      <small>
        <bdi className="clipped">{agent?.agent ?? name}</bdi>
        {agent?.operator && <Badge tone="info">Operator</Badge>}
        {agent?.interrupted && <Badge tone="warning">Interrupted</Badge>}
        {user?.keyed ? <Badge>Keypad</Badge> : user?.spoken && <Mic role="img" aria-label="Spoken" />}
        <Stamp at={said.at} />
        <ListenButton play={listen(said)} />
      </small>
      {said.text && (
        <div className="said-bubble">{agent ? <Markdown text={said.text} whole /> : <p dir="auto">{said.text}</p>}</div>
      )}
      {user && <Files session={session} files={user.files} />}
      {agent && <Sources sources={agent.sources} />}
    </div>
  );
}

const sentences = (first: string, second?: string | null) => (second ? `${first}: ${second}` : first);

function remarkOn(event: Logged): ReactNode {
  const remark = (icon: LucideIcon, text: string, tone?: Tone) => (
    <Remark icon={icon} tone={tone} at={event.at}>
      {text}
    </Remark>
  );
  switch (event.type) {
    case "handoff":
      return remark(ArrowRightLeft, `Handed off to ${event.agent}`);
    case "takeover":
      return event.operator
        ? remark(Hand, `${event.operator} took over`, "info")
        : remark(Hand, sentences("The agent asked for a person", event.reason), "warning");
    case "handback":
      return remark(
        Undo2,
        event.operator ? sentences(`${event.operator} handed back`, event.note) : "The agents carry on",
      );
    case "dialled":
      return remark(PhoneOutgoing, sentences(`Dialled (${event.outcome.replace("_", " ")})`, event.cause));
    case "turned_away":
      return remark(CircleAlert, sentences(`A message was turned away (${event.cause})`, event.written), "warning");
    case "step_finished":
      return event.status === "failed" && remark(CircleAlert, `The step ${event.step} failed`, "bad");
    case "stopped":
      return remark(CircleStop, "The user stopped the agent");
    case "error":
      return remark(CircleAlert, [event.message, event.cause].filter(Boolean).join(" "), "bad");
    case "ended":
      return remark(Flag, ENDINGS[event.reason] ?? `It ended: ${event.reason.replace("_", " ")}`);
    default:
      return null;
  }
}

function Remark(props: { icon: LucideIcon; tone?: Tone; at: string; children: string }) {
  const { icon: Icon, tone = "neutral", at, children } = props;
  return (
    <p className={`talk-remark tone-${tone}`}>
      <Icon aria-hidden />
      <span>{children}</span>
      <Stamp at={at} />
    </p>
  );
}

const Stamp = ({ at }: { at: string }) => (
  <time dateTime={at} title={moment(at)}>
    {clock(at)}
  </time>
);
