/** The test panel: the real widget, talking to the unpublished definition. */

import { RotateCcw, X } from "lucide-react";
import { createElement, useEffect, useRef, useState } from "react";
import { api, path, query, ROOT } from "../api";
import { at, type Group, same, textOf } from "../json";
import { useMe } from "../me";
import { Button, Loading, Notice, useSubmit } from "../ui";
import { useForm } from "./forms/context";
import { lookUp } from "./model/palette";

interface Running {
  app: string;
  user_token: string;
  definition: Group;
}

let widget: Promise<unknown> | undefined;

function loadWidget(): Promise<unknown> {
  widget ??= new Promise((onload, fail) => {
    const onerror = () => {
      widget = undefined;
      fail(new Error("The widget could not be loaded."));
    };
    document.head.append(
      Object.assign(document.createElement("script"), { src: new URL("widget.js", ROOT).href, onload, onerror }),
    );
  });
  return widget;
}

/** The widget's events say when something has happened, and the session's log says where. */
async function stepsTaken(app: string): Promise<{ name: string; tool: boolean }[]> {
  const { sessions } = await api.get<{ sessions: { id: string }[] }>(`/sessions${query({ app, limit: 1 })}`);
  if (!sessions[0]) return [];
  const address = path`/sessions/${sessions[0].id}`;
  const [{ events }, { entries }] = await Promise.all([
    api.get<{ events: { seq: number; agent?: string }[] }>(address),
    api.get<{ entries: { seq: number; kind: string; name: string | null; by: string | null }[] }>(`${address}/audit`),
  ]);
  const spoken = events.map(({ seq, agent }) => ({ seq, name: agent ?? "", tool: false }));
  const done = entries
    .filter(({ kind }) => kind === "step" || kind === "tool")
    .flatMap(({ seq, kind, name, by }) => [
      { seq, name: by ?? "", tool: false },
      { seq, name: name ?? "", tool: kind === "tool" },
    ]);
  return [...spoken, ...done].toSorted((one, other) => one.seq - other.seq);
}

export function Trial({ name, onTrail, onClose }: { name: string; onTrail(ids: string[]): void; onClose(): void }) {
  const { palette, definition, problems, functions } = useForm();
  const [running, setRunning] = useState<Running>();
  const { submit, busy, error } = useSubmit(async () => {
    const [draft] = await Promise.all([api.post<Running>(path`/apps/${name}/draft`, { definition }), loadWidget()]);
    setRunning({ ...draft, definition });
  });
  // biome-ignore lint/correctness/useExhaustiveDependencies: An edit does not end the conversation that is going on.
  useEffect(() => void submit(), []);

  const [approval, setApproval] = useState<{ call: string; text: string }>();
  const decide = (approve: boolean) => async () => {
    await api.post(path`/approvals/${approval?.call ?? ""}`, { approve });
    setApproval((now) => (now === approval ? undefined : now));
  };
  const mayDecide = useMe().can("operate");

  const frame = useRef<HTMLDivElement>(null);
  // biome-ignore lint/correctness/useExhaustiveDependencies: A trail belongs to one conversation.
  useEffect(() => {
    if (!running) return;
    const life = new AbortController();
    let latest = 0;
    const nodeOf = ({ name, tool }: { name: string; tool: boolean }) => {
      const server = tool && [...functions].find(([, each]) => each.some((one) => one.name === name))?.[0];
      const sections = tool ? ["tools", "agents", "builtins", "actions", "functions"] : ["agents", "steps"];
      return lookUp(palette, running.definition, sections, name) ?? (server ? `tools/${server}` : []);
    };
    const follow = async () => {
      const turn = ++latest;
      const steps = await stepsTaken(running.app).catch(() => []);
      if (turn === latest && !life.signal.aborted) onTrail(steps.flatMap(nodeOf));
    };
    for (const type of ["message", "confirmation", "error"])
      frame.current?.addEventListener(`antiphon-${type}`, follow, { signal: life.signal });
    frame.current?.addEventListener(
      "antiphon-confirmation",
      ({ detail }) => detail.by === "operator" && setApproval(detail),
      { signal: life.signal },
    );
    return () => {
      life.abort();
      setApproval(undefined);
      onTrail([]);
    };
  }, [running]);

  const broken = problems.some(({ grave }) => grave);
  const again = (
    <Button small busy={busy} onClick={() => void submit()}>
      Start again
    </Button>
  );
  return (
    <section className="builder-panel builder-trial" aria-label="Test">
      <div className="builder-panel-head">
        <div className="grow">
          <h2>Test</h2>
          <small>Unpublished, but its tools are real.</small>
        </div>
        <Button kind="quiet" small icon={RotateCcw} label="Start afresh" busy={busy} onClick={() => void submit()} />
        <Button kind="quiet" small icon={X} label="Close the test" onClick={onClose} />
      </div>
      {error && !busy ? (
        <Notice tone="bad" action={again}>
          {broken ? "Put the errors right first." : error.message}
        </Notice>
      ) : (
        running && !same(running.definition, definition) && <Notice action={again}>The app has changed.</Notice>
      )}
      {approval && mayDecide && (
        <Notice tone="warning" title="An operator is asked">
          {approval.text}
          <div className="row">
            <Button small kind="primary" onClick={decide(true)}>
              Approve
            </Button>
            <Button small onClick={decide(false)}>
              Refuse
            </Button>
          </div>
        </Notice>
      )}
      <div ref={frame} className="builder-chat">
        {running
          ? createElement("antiphon-chat", {
              key: running.user_token,
              app: running.app,
              "user-token": running.user_token,
              inline: "",
              title: textOf(at(running.definition, "channels", "web", "title")) || name,
            })
          : busy && <Loading />}
      </div>
    </section>
  );
}
