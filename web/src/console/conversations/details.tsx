/** Who a conversation is with, what it has cost, and its variables. */

import { path } from "../api";
import { channelOf } from "../apps/badges";
import { asText } from "../json";
import { CopyButton, Facts, Json, lasting, Time, whole } from "../ui";
import { Origin, type User } from "./parties";
import type { Recording } from "./recording";
import { type Spending, Total } from "./requests";

export interface About {
  id: string;
  app: string;
  channel: string;
  user: User;
  created_at: string;
  trigger: Record<string, unknown>;
  vars: Record<string, unknown>;
  recordings: Recording[];
}

export function Details({ about, spending }: { about: About; spending?: Spending }) {
  const { id, user, vars, trigger } = about;
  const known = user.id ?? user.phone;
  const tokens = spending?.requests.reduce((sum, each) => sum + each.input_tokens + each.output_tokens, 0);
  const facts = {
    App: <Origin app={about.app} />,
    Channel: channelOf(about.channel).title,
    Began: <Time at={about.created_at} />,
    Cost: spending && <Total app={about.app} of={spending} />,
    Tokens: tokens ? whole(tokens) : null,
    Audio: spending?.audio_seconds ? lasting(spending.audio_seconds * 1000) : null,
    Id: (
      <span className="watch-origin">
        <code className="clipped">{id}</code>
        <CopyButton text={id} label="Copy the id" />
      </span>
    ),
  };
  return (
    <div className="talk-details">
      <Values title="User" values={user} none="They have not signed in." />
      {known != null && <a href={path`#/conversations?search=${asText(known)}`}>Search for their conversations</a>}
      <h3>Conversation</h3>
      <Facts facts={facts} />
      <Values title="Variables" values={vars} none="None has been set." />
      {Object.keys(trigger).length > 0 && <Values title="How it began" values={trigger} none="" />}
    </div>
  );
}

function Values({ title, values, none }: { title: string; values: Record<string, unknown>; none: string }) {
  const shown = (value: unknown) =>
    value && typeof value === "object" ? <Json value={value} /> : <bdi>{`${value}`}</bdi>;
  const facts = Object.entries(values).map(([name, value]) => [name, shown(value)]);
  return (
    <>
      <h3>{title}</h3>
      {facts.length ? <Facts facts={Object.fromEntries(facts)} /> : <p className="muted">{none}</p>}
    </>
  );
}
