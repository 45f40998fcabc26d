/** The period's totals, and where they came from. */

import type { ReactNode } from "react";
import { appName } from "../apps/filter";
import { Badge, brief, Card, Cost, counted, share, Table, whole } from "../ui";
import { delay, type Figures, type Item, type Latency, type Usage } from "./report";

const tokensOf = (each: Figures | Item) => each.input_tokens + each.output_tokens;

export function Totals({ usage: { totals, currency } }: { usage: Usage }) {
  const slowest = ({ p95_ms }: Latency, none: string) => (p95_ms === null ? none : `Median; p95 is ${delay(p95_ms)}`);
  const unpriced = totals.unpriced_tokens || totals.unpriced_seconds;
  const tokens = tokensOf(totals);
  const figures: [string, ReactNode, string][] = [
    [
      "Cost",
      <Cost key="cost" amount={totals.cost} currency={currency} />,
      unpriced ? "Some usage has no price" : counted(totals.requests, "model request"),
    ],
    ["Conversations", brief(totals.conversations), counted(totals.messages, "message")],
    ["Runs", brief(totals.runs), "In the background"],
    ["Call minutes", brief(totals.call_seconds / 60), "Telephone and web"],
    ["Tokens", brief(tokens), `${brief(totals.input_tokens)} in, ${brief(totals.output_tokens)} out`],
    ["In dropped drafts", share(totals.dropped_tokens, tokens), counted(totals.dropped_tokens, "token")],
    ["First token", delay(totals.first_token.median_ms), slowest(totals.first_token, "No replies")],
    ["First audio", delay(totals.first_audio.median_ms), slowest(totals.first_audio, "No spoken replies")],
  ];
  return (
    <dl className="usage-totals">
      {figures.map(([name, value, note]) => (
        <div key={name} className="panel-card">
          <dt className="muted">{name}</dt>
          <dd className="usage-total">{value}</dd>
          <dd>
            <small>{note}</small>
          </dd>
        </div>
      ))}
    </dl>
  );
}

export function Apps({ usage: { apps, currency }, href }: { usage: Usage; href(app: string): string }) {
  const count = (title: string, read: (figures: Figures) => number) =>
    ({ title, kind: "number", minor: true, cell: (row: Figures) => brief(read(row)) }) as const;
  return (
    <Card title="By app" flush>
      <Table<Usage["apps"][number]>
        label="Usage by app"
        rows={apps}
        rowKey={({ app }) => app}
        columns={[
          { title: "App", cell: ({ app }) => (app ? <a href={href(app)}>{appName(app)}</a> : "Deleted conversations") },
          count("Conversations", (row) => row.conversations),
          count("Runs", (row) => row.runs),
          count("Call minutes", (row) => row.call_seconds / 60),
          count("Tokens", tokensOf),
          { title: "First token", kind: "number", minor: true, cell: (row) => delay(row.first_token.median_ms) },
          { title: "Cost", kind: "number", cell: ({ cost }) => <Cost amount={cost} currency={currency} /> },
        ]}
      />
    </Card>
  );
}

const KINDS = { model: "Model", audio: "Audio", tool: "Tool" };
const AUDIO: Record<string, string> = {
  call: "Calls",
  "voice note heard": "Voice notes heard",
  "voice note spoken": "Voice notes spoken",
};

export function Items({ items }: { items: Item[] }) {
  return (
    <Card title="By model, audio and tool" flush>
      <Table
        label="Usage by model, audio and tool"
        rows={items}
        rowKey={({ kind, name, currency }) => JSON.stringify([kind, name, currency])}
        columns={[
          {
            title: "Name",
            cell: ({ kind, name }) => <span className="usage-name">{(kind === "audio" && AUDIO[name]) || name}</span>,
          },
          { title: "Kind", minor: true, cell: ({ kind }) => <span className="muted">{KINDS[kind]}</span> },
          { title: "Used", minor: true, cell: (item) => <Used item={item} /> },
          {
            title: "Cost",
            kind: "number",
            cell: ({ cost, currency }) =>
              cost !== null && currency ? (
                <Cost amount={cost} currency={currency} />
              ) : (
                <Badge tone="warning">No price</Badge>
              ),
          },
        ]}
      />
    </Card>
  );
}

function Used({ item }: { item: Item }) {
  if (item.kind === "tool") return counted(item.count, "call");
  if (item.kind === "audio") return `${whole(item.seconds / 60)} min`;
  return (
    <>
      {counted(item.count, "request")}, {brief(item.input_tokens)} tokens in, {brief(item.output_tokens)} out{" "}
      {item.estimated_tokens > 0 && (
        <Badge title="The provider gave no count, as for a draft that was stopped.">
          {share(item.estimated_tokens, tokensOf(item))} estimated
        </Badge>
      )}
    </>
  );
}
