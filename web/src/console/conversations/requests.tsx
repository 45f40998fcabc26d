/** A session's model requests and its cost, and any one request in full. */

import { Cpu } from "lucide-react";
import { useState } from "react";
import { path, type Resource, useApi } from "../api";
import { settingsOf } from "../apps/app";
import { useMe } from "../me";
import { Badge, Code, Cost, clock, Dialog, Empty, Facts, Loaded, lasting, money, Table, whole } from "../ui";
import { Value } from "./content";

export interface ModelRequest {
  id: string;
  seq: number;
  at: string;
  agent: string;
  model: string;
  purpose: string;
  status: "used" | "dropped" | "interrupted" | "failed";
  input_tokens: number;
  output_tokens: number;
  estimated: boolean;
  cost: string | null;
  currency: string | null;
  first_token_ms: number | null;
  total_ms: number;
}

export interface Spending {
  requests: ModelRequest[];
  cost: string;
  currency: string;
  audio_seconds: number;
}

interface Message {
  role: string;
  content?: unknown;
  tool_calls?: { function: { name: string; arguments: string } }[];
}

interface Whole extends ModelRequest {
  messages: Message[];
  tools: string[];
  answer: { text: string; calls: { name: string; arguments: string }[] };
}

export function useSpending(session: string, everyMs: number): Resource<Spending> {
  return useApi<Spending>(useMe().can("review") ? path`/sessions/${session}/requests` : null, { everyMs });
}

/** A model with no price is not known to be free. */
export function Total({ app, of: { requests, cost, currency } }: { app: string; of: Spending }) {
  const builds = useMe().can("build");
  if (requests.every((request) => request.cost !== null)) return <Cost amount={cost} currency={currency} />;
  const words = Number(cost) ? `At least ${money(cost, currency)}` : "No price is set";
  return builds ? (
    <a href={settingsOf(app, "Models")} title="Give the model a price">
      {words}
    </a>
  ) : (
    words
  );
}

const FATES = { dropped: "Dropped", interrupted: "Interrupted", failed: "Failed" };
const costOf = ({ cost, currency }: ModelRequest) => (cost && currency ? money(cost, currency) : "No price");
const tokensOf = ({ input_tokens, output_tokens, estimated }: ModelRequest) =>
  `${estimated ? "≈ " : ""}${whole(input_tokens)} + ${whole(output_tokens)}`;

export function Requests({ session, from }: { session: string; from: Resource<Spending> }) {
  const [opened, open] = useState<ModelRequest>();
  const title = (request: ModelRequest) => (
    <>
      <div className="row">
        <button type="button" className="watch-link" onClick={() => open(request)}>
          {request.agent || request.model}
        </button>
        {request.status !== "used" && (
          <Badge tone={request.status === "failed" ? "bad" : "warning"}>{FATES[request.status]}</Badge>
        )}
      </div>
      <small>
        {[clock(request.at, "medium"), request.model, request.purpose !== "reply" && request.purpose]
          .filter(Boolean)
          .join(" · ")}
      </small>
    </>
  );
  return (
    <Loaded from={from}>
      {({ requests }) =>
        requests.length ? (
          <>
            <Table
              label="Model requests"
              rows={requests}
              rowKey={(request) => request.id || `${request.at} ${request.input_tokens}`}
              columns={[
                { title: "Request", cell: title },
                { title: "Tokens in + out", kind: "number", minor: true, cell: tokensOf },
                { title: "Took", kind: "number", cell: ({ total_ms }) => lasting(total_ms) },
                { title: "Cost", kind: "number", cell: costOf },
              ]}
            />
            {opened && <RequestDialog session={session} request={opened} onClose={() => open(undefined)} />}
          </>
        ) : (
          <Empty icon={Cpu} title="No model has been asked" />
        )
      }
    </Loaded>
  );
}

function RequestDialog({ session, request, onClose }: { session: string; request: ModelRequest; onClose(): void }) {
  const whole = useApi<Whole>(request.id ? path`/sessions/${session}/requests/${request.id}` : null);
  const facts = {
    Model: request.model,
    "Tokens in + out": tokensOf(request),
    "First token": request.first_token_ms !== null && lasting(request.first_token_ms),
    Took: lasting(request.total_ms),
    Cost: costOf(request),
    "Tools offered": whole.data?.tools.join(", ") || null,
  };
  return (
    <Dialog wide title={`A request of ${request.agent || request.model}`} onClose={onClose}>
      <Facts facts={facts} />
      {request.id && (
        <Loaded from={whole}>
          {({ messages, answer }) => (
            <div className="watch-values">
              <h3>Sent</h3>
              {messages.map(({ role, content, tool_calls = [] }, index) => (
                // biome-ignore lint/suspicious/noArrayIndexKey: A request never changes.
                <Part key={index} role={role} content={content} calls={tool_calls.map((call) => call.function)} />
              ))}
              <h3>Answer</h3>
              {answer.text || answer.calls.length ? (
                <Part content={answer.text} calls={answer.calls} />
              ) : (
                <p className="muted">None came.</p>
              )}
            </div>
          )}
        </Loaded>
      )}
    </Dialog>
  );
}

function Part({ role, content, calls }: { role?: string; content: unknown; calls: Whole["answer"]["calls"] }) {
  return (
    <>
      {role && <small>{role}</small>}
      {Boolean(content) && <Value of={content} />}
      {calls.length > 0 && <Code text={calls.map((call) => `${call.name}(${call.arguments})`).join("\n")} />}
    </>
  );
}
