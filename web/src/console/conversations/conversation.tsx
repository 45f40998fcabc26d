/** One conversation, with what an operator can do in it. */

import { ChevronLeft, MessageSquareOff, Phone, Trash2 } from "lucide-react";
import { useEffect, useMemo, useState } from "react";
import { api, path, useApi } from "../api";
import { useMe } from "../me";
import { navigate } from "../router";
import { Badge, Button, confirm, Empty, Failure, Loading, Notice, Tabs, toast, useMedia } from "../ui";
import { Composer } from "./composer";
import { type About, Details } from "./details";
import { takeoverOf } from "./log";
import { nameOf, Origin } from "./parties";
import { useRecordings } from "./recording";
import { Requests, useSpending } from "./requests";
import { Transcript } from "./transcript";
import { useWatch } from "./watch";
import { Waterfall } from "./waterfall";

const NO_EVENTS = 2 ** 30;
const LULL_MS = 400;

export function Conversation({ id, back, changed }: { id: string; back: string; changed(): unknown }) {
  const me = useMe();
  const watch = useWatch(id);
  const { events, onCall, refusal } = watch;
  const { data: about, reload } = useApi<About>(path`/sessions/${id}?after=${NO_EVENTS}`);
  const spending = useSpending(id, onCall ? 5000 : 0);
  const { player, listen } = useRecordings(id, me.can("review") ? about?.recordings : undefined, events);
  const wide = useMedia("(width >= 1300px)");
  const [chosen, setTab] = useState("transcript");
  const tab = wide && chosen === "details" ? "transcript" : chosen;
  const takeover = useMemo(() => takeoverOf(events), [events]);
  const ended = events.some(({ type }) => type === "ended");

  // biome-ignore lint/correctness/useExhaustiveDependencies: What follows from the log is asked for as the log grows.
  useEffect(() => {
    const timer = setTimeout(() => Promise.all([reload(), spending.reload()]), LULL_MS);
    return () => clearTimeout(timer);
  }, [events.length, onCall]);
  useEffect(() => {
    if (about?.channel === "run") navigate(path`#/runs/${id}`, { replace: true });
  }, [about, id]);

  if (refusal || !about || watch.link === "opening") {
    return (
      <div className="inbox-nothing">
        {refusal?.status === 404 ? (
          <Empty
            icon={MessageSquareOff}
            title="There is no such conversation"
            action={<Button href={back}>Close</Button>}
          >
            It may have been deleted.
          </Empty>
        ) : refusal ? (
          <Failure error={refusal} />
        ) : (
          <Loading />
        )}
      </div>
    );
  }

  const name = nameOf(about.user, id);
  const remove = async () => {
    const text = "Its transcript, files and recordings are deleted for good. A call in progress is hung up.";
    if (!(await confirm({ title: "Delete this conversation?", text, action: "Delete", danger: true }))) return;
    await api.delete(path`/sessions/${id}`);
    navigate(back, { replace: true });
    toast("The conversation has been deleted.");
    await changed();
  };
  const details = <Details about={about} spending={spending.data} />;
  const tabs = [
    { value: "transcript", label: "Transcript" },
    { value: "latency", label: "Latency" },
    ...(me.can("review") ? [{ value: "requests", label: "Model requests" }] : []),
    ...(wide ? [] : [{ value: "details", label: "Details" }]),
  ];
  return (
    <section className="talk" aria-label={`Conversation with ${name}`}>
      <div className="talk-main">
        <div className="talk-head">
          <div className="spread">
            <Button kind="quiet" className="talk-back" icon={ChevronLeft} label="All conversations" href={back} />
            <div className="grow">
              <h2 className="clipped" dir="auto">
                {name}
              </h2>
              <small>
                <Origin app={about.app} channel={about.channel} />
              </small>
            </div>
            {onCall && (
              <Badge tone="good">
                <Phone aria-hidden />
                On a call
              </Badge>
            )}
            {ended && <Badge>Ended</Badge>}
            {me.can("talk") && <Button kind="quiet" icon={Trash2} label="Delete the conversation" onClick={remove} />}
          </div>
          <Tabs label="Views" value={tab} onChange={setTab} tabs={tabs} />
        </div>
        {watch.link === "lost" && <Notice tone="warning">The connection was lost. Trying again…</Notice>}
        {player}
        {tab === "transcript" ? (
          <Transcript session={id} name={name} watch={watch} listen={listen} />
        ) : (
          // biome-ignore lint/a11y/noNoninteractiveTabindex: It scrolls, so the keyboard has to reach it.
          <div className="talk-view" tabIndex={0}>
            {tab === "latency" && (
              <Waterfall events={events} requests={spending.data?.requests ?? []} listen={listen} />
            )}
            {tab === "requests" && <Requests session={id} from={spending} />}
            {tab === "details" && details}
          </div>
        )}
        {me.can("operate") && !ended && <Composer session={id} takeover={takeover} onCall={onCall} changed={changed} />}
      </div>
      {wide && <div className="talk-side">{details}</div>}
    </section>
  );
}
