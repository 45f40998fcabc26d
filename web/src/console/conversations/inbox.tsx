/** The page of conversations: the list, and beside it the one that is open. */

import "./watch.css";
import "./conversations.css";
import { MessagesSquare, Phone, SearchX } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { path, query, useApi } from "../api";
import { CHANNELS } from "../apps/badges";
import { AppFilter } from "../apps/filter";
import { useLocation, useSearch } from "../router";
import { Badge, Button, Empty, Loaded, More, SearchBox, Select, Tabs, Time, usePages, useTitle } from "../ui";
import { Conversation } from "./conversation";
import { nameOf, Origin, type User } from "./parties";

interface Line {
  by: "user" | "agent" | "operator";
  text: string;
}

interface Row {
  id: string;
  app: string;
  channel: string;
  user: User;
  operator: string | null;
  active_at: string;
  state: "open" | "waiting" | "taken_over" | "ended";
  live: boolean;
  on_call: boolean;
  last: Line | null;
  match: Line | null;
}

interface Page {
  conversations: Row[];
  next: string | null;
  indexing: boolean;
}

const STATES = [
  { value: "", label: "All" },
  { value: "live", label: "Live" },
  { value: "waiting", label: "Waiting" },
  { value: "taken_over", label: "Taken over" },
  { value: "ended", label: "Ended" },
];
const SILENT = "silent";
const SOURCES = [
  { value: "", label: "All channels" },
  ...Object.entries(CHANNELS).map(([value, [label]]) => ({ value, label })),
  { value: SILENT, label: "Visits with no message" },
];
const TYPING_MS = 250;
const RESTING_MS = 5000;
const MOST_COUNTED = 9;
const MARKDOWN = /\*\*|`+|(?<=^| )#+ |\[([^\]]*)\]\([^)]*\)/g;

export default function Inbox({ id }: { id?: string }) {
  const [state, setState] = useSearch("state");
  const [app, setApp] = useSearch("app");
  const [channel, setChannel] = useSearch("channel");
  const [typed, setTyped] = useSearch("search");
  const search = useSettled(typed.trim());
  const source = channel === SILENT ? { silent: true } : { channel };
  const pages = usePages<Page>("/conversations", { state, app, search, ...source }, search ? 15_000 : 2000);
  const { search: filters } = useLocation();
  const kept = filters.size ? `?${filters}` : "";
  const wanting = useApi<Page>(`/conversations${query({ state: "waiting", app, limit: MOST_COUNTED })}`, {
    everyMs: 4000,
  });
  const count = wanting.data?.conversations.length
    ? `${wanting.data.conversations.length}${wanting.data.next ? "+" : ""}`
    : "";
  const counter = <>Waiting{count && <span className="inbox-count">{count}</span>}</>;
  const tabs = STATES.map((tab) => (tab.value === "waiting" ? { ...tab, label: counter } : tab));
  const changed = () => Promise.all([pages.reload(), wanting.reload()]);
  useTitle(count ? `(${count}) Conversations` : "Conversations");
  return (
    <div className="inbox" data-open={Boolean(id)}>
      <section className="inbox-list" aria-label="Conversations">
        <div className="inbox-filters">
          <h1>Conversations</h1>
          <SearchBox label="Search words, names, numbers" maxLength={200} value={typed} onChange={setTyped} />
          <div className="inbox-selects">
            <AppFilter value={app} onChange={setApp} />
            <Select aria-label="Channel" value={channel} onChange={setChannel} options={SOURCES} />
          </div>
          <Tabs label="State" value={state} onChange={setState} tabs={tabs} />
        </div>
        <div className="inbox-rows">
          <Loaded from={pages}>
            {(all) => {
              const rows = all.flatMap((page) => page.conversations);
              if (rows.length) return <Rows key={kept} rows={rows} open={id} kept={kept} search={search} />;
              return kept ? (
                <Empty
                  icon={SearchX}
                  title="None like that"
                  action={<Button href="#/conversations">Show all</Button>}
                />
              ) : (
                <Empty icon={MessagesSquare} title="No conversations yet">
                  Each appears here as soon as someone writes to an app or calls it.
                </Empty>
              );
            }}
          </Loaded>
          <More of={pages} />
        </div>
      </section>
      {id ? (
        <Conversation key={id} id={id} back={`#/conversations${kept}`} changed={changed} />
      ) : (
        <div className="inbox-nothing">
          <Empty icon={MessagesSquare} title="No conversation is open">
            Choose one to read it as it happens, to see what the agents did, or to take it over.
          </Empty>
        </div>
      )}
    </div>
  );
}

function useSettled(typed: string): string {
  const [settled, settle] = useState(typed);
  useEffect(() => {
    const timer = setTimeout(settle, TYPING_MS, typed);
    return () => clearTimeout(timer);
  }, [typed]);
  return settled;
}

/** While a mouse is over them, rows keep their places, and new ones go last. */
function Rows({ rows, open, kept, search }: { rows: Row[]; open?: string; kept: string; search: string }) {
  const [held, hold] = useState(false);
  const placed = useRef<Row[]>([]);
  const latest = new Map(rows.map((row) => [row.id, row]));
  const staying = held ? placed.current.map((row) => latest.get(row.id) ?? row) : [];
  const shown = [...new Map([...staying, ...rows].map((row) => [row.id, row])).values()];
  useEffect(() => {
    placed.current = shown;
  });
  const resting = useRef<ReturnType<typeof setTimeout>>(undefined);
  const moved = () => {
    hold(true);
    // A mouse that was only left there must not keep new conversations out of sight.
    clearTimeout(resting.current);
    resting.current = setTimeout(hold, RESTING_MS, false);
  };
  return (
    <ul onMouseMove={moved} onMouseLeave={() => hold(false)}>
      {shown.map((row) => {
        const line = row.match ?? row.last;
        const unanswered = row.state === "taken_over" && row.last?.by === "user";
        return (
          <li key={row.id}>
            <a href={path`#/conversations/${row.id}` + kept} aria-current={row.id === open || undefined}>
              <span className="spread">
                <strong className="clipped" dir="auto">
                  {nameOf(row.user, row.id)}
                </strong>
                <small>
                  <Time at={row.active_at} />
                </small>
              </span>
              <span className={unanswered ? "clipped inbox-unanswered" : "clipped muted"}>
                {line && line.by !== "user" && `${line.by === "agent" ? "Agent" : "Operator"}: `}
                {line ? (
                  <Marked text={line.by === "user" ? line.text : line.text.replace(MARKDOWN, "$1")} search={search} />
                ) : (
                  "Nothing has been said"
                )}
              </span>
              <small className="spread">
                <Origin app={row.app} channel={row.channel} />
                <Standing {...row} />
              </small>
            </a>
          </li>
        );
      })}
    </ul>
  );
}

function Standing({ state, live, on_call, operator }: Row) {
  return (
    <span className="inbox-badges">
      {on_call && (
        <Badge tone="good">
          <Phone aria-hidden />
          On a call
        </Badge>
      )}
      {state === "waiting" && <Badge tone="warning">Needs a person</Badge>}
      {state === "taken_over" && (
        <Badge tone="info" title={`${operator} has it`}>
          Taken over
        </Badge>
      )}
      {state === "open" && live && !on_call && (
        <Badge tone="good" dot>
          Live
        </Badge>
      )}
      {state === "ended" && <Badge>Ended</Badge>}
    </span>
  );
}

function Marked({ text, search }: { text: string; search: string }) {
  const terms = search.split(/\s+/).map((term) => term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const parts = search ? text.split(new RegExp(`(${terms.join("|")})`, "iu")) : [text];
  // biome-ignore lint/suspicious/noArrayIndexKey: A part has no identity but its place.
  return <bdi>{parts.map((part, index) => (index % 2 ? <mark key={index}>{part}</mark> : part))}</bdi>;
}
