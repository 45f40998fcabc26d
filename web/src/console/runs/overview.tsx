/** One run: what it waits for, what it was given, what came of it, and all that it did. */

import "../conversations/watch.css";
import "./runs.css";
import { Ban, RotateCw } from "lucide-react";
import { useEffect, useMemo, useState } from "react";
import { inOrder } from "../../widget/card";
import { api, freshKey, path, reload, useApi } from "../api";
import { Arguments, Deciding } from "../approvals/deciding";
import { Markdown, Value } from "../conversations/content";
import { Requests, Total, useSpending } from "../conversations/requests";
import { Status } from "../conversations/tool";
import { useMe } from "../me";
import { Button, Card, confirm, Facts, Field, Loaded, Notice, PageHeader, Textarea, Time, useSubmit } from "../ui";
import { durationOf, type Trigger, triggerOf } from "./run";
import { Starting } from "./starting";
import { type Entry, Trail } from "./trail";

interface Run {
  id: string;
  app: string;
  status: string;
  output: unknown;
  error: { code: string; message: string } | null;
  confirmation: Confirmation | null;
  question: string | null;
  until: string | null;
  created_at: string;
  ended_at: string | null;
}

interface Confirmation {
  call: string;
  tool: string;
  text: string;
  arguments: Record<string, unknown>;
  by: "user" | "operator";
  expires_at: string;
}

interface Audit {
  trigger: Trigger & { input?: unknown };
  entries: Entry[];
}

const BACK = { href: "#/runs", label: "Runs" };
const paceOf = (run?: Run) => (run?.ended_at ? 0 : run?.status === "waiting" ? 2000 : 500);

export default function Overview({ id }: { id: string }) {
  const run = useApi<Run>(path`/runs/${id}`, { everyMs: paceOf });
  return <Loaded from={run}>{(run) => <Shown run={run} />}</Loaded>;
}

function Shown({ run }: { run: Run }) {
  const me = useMe();
  const { id, status, confirmation, question } = run;
  const audit = useApi<Audit>(path`/sessions/${id}/audit`, { everyMs: paceOf(run) * 2 });
  const spending = useSpending(id, paceOf(run) * 6);
  const [again, setAgain] = useState(false);
  // biome-ignore lint/correctness/useExhaustiveDependencies: The trail and the cost are kept in step with the run.
  useEffect(() => void reload(path`/sessions/${id}`), [run]);

  const post = (tail: string, body?: object) => api.post(path`/runs/${id}` + tail, body).finally(() => reload("/runs"));
  const cancel = async () => {
    const text = "A tool that is running is not stopped, and nothing that has been done is undone.";
    if (await confirm({ title: "Cancel this run?", text, action: "Cancel the run", danger: true }))
      await post("/cancel");
  };
  const answers = me.can("operate") && me.can("talk");
  const { type, name, input, ...more } = audit.data?.trigger ?? {};
  const given = Object.keys(more).length ? { ...more, input } : input;
  const facts = {
    App: run.app,
    Trigger: audit.data && triggerOf({ type, name }),
    Started: <Time at={run.created_at} />,
    Took: durationOf(run),
    Cost: spending.data && <Total app={run.app} of={spending.data} />,
    Id: <code>{id}</code>,
  };
  return (
    <>
      <PageHeader title={`Run ${id.slice(0, 8)}`} back={BACK} badges={<Status of={status} />}>
        {me.can("talk") && !run.ended_at && (
          <Button icon={Ban} onClick={cancel}>
            Cancel the run
          </Button>
        )}
        {me.can("talk") && run.ended_at && type === "api" && (
          <Button icon={RotateCw} onClick={() => setAgain(true)}>
            Run again
          </Button>
        )}
      </PageHeader>
      {run.error && (
        <Notice tone="bad" title="It failed">
          {run.error.message}
        </Notice>
      )}
      {run.until && (
        <Notice>
          It carries on <Time at={run.until} />.
        </Notice>
      )}
      {confirmation && (
        <Card key={confirmation.call} className="run-asking" title={inOrder(confirmation.text)}>
          <Arguments values={confirmation.arguments} />
          <div className="row">
            <small className="grow">
              <code>{confirmation.tool}</code> waits for a decision. Expires <Time at={confirmation.expires_at} />
            </small>
            {confirmation.by === "operator"
              ? me.can("operate") && <Deciding call={confirmation.call} done={() => reload("/runs")} />
              : answers && (
                  <Deciding
                    call={confirmation.call}
                    send={(approve) => post("/resume", { call: confirmation.call, approve })}
                  />
                )}
          </div>
        </Card>
      )}
      {question && (
        <Card key={question} className="run-asking" title={question} description="The run waits for an answer.">
          {answers && <Answering send={(answer) => post("/resume", answer)} />}
        </Card>
      )}
      <div className="run">
        <div className="stack">
          {status === "done" && (
            <Card title="Output">
              {typeof run.output === "string" ? <Markdown text={run.output} whole /> : <Given value={run.output} />}
            </Card>
          )}
          <Card title="Audit trail">
            <Loaded from={audit}>{({ entries }) => <Trail entries={entries} since={run.created_at} />}</Loaded>
          </Card>
          {Boolean(spending.data?.requests.length) && (
            <Card title="Model requests" flush>
              <Requests session={id} from={spending} />
            </Card>
          )}
        </div>
        <div className="stack">
          <Card title="About">
            <Facts facts={facts} />
          </Card>
          <Card title="Input">{audit.data && <Given value={given} />}</Card>
        </div>
      </div>
      {again && <Starting app={run.app} input={input ?? ""} onClose={() => setAgain(false)} />}
    </>
  );
}

const Given = ({ value }: { value: unknown }) =>
  value == null ? <p className="muted">None.</p> : <Value of={value} />;

function Answering({ send }: { send(answer: { id: string; text: string }): Promise<unknown> }) {
  const [text, setText] = useState("");
  // biome-ignore lint/correctness/useExhaustiveDependencies: A retry keeps its id, and so cannot answer the next question.
  const id = useMemo(freshKey, [text]);
  const { submit, busy, error } = useSubmit(() => send({ id, text }).then(() => setText("")));
  return (
    <form className="stack" onSubmit={submit}>
      <Field label="Your answer" error={error?.message}>
        <Textarea required rows={2} value={text} onChange={setText} />
      </Field>
      <div className="row">
        <Button type="submit" kind="primary" busy={busy}>
          Answer
        </Button>
      </div>
    </form>
  );
}
