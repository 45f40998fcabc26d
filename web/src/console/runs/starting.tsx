/** The dialog that starts a run. */

import { useMemo, useState } from "react";
import { api, freshKey, path } from "../api";
import { useAppNames } from "../apps/filter";
import { navigate } from "../router";
import { Dialog, Field, Select, Textarea } from "../ui";

export function Starting(props: { app: string; input?: unknown; onClose(): void }) {
  const names = useAppNames();
  const [chosen, setApp] = useState(props.app);
  const { input = "" } = props;
  const [text, setText] = useState(typeof input === "string" ? input : JSON.stringify(input, null, 2));
  const app = chosen || names[0] || "";
  // biome-ignore lint/correctness/useExhaustiveDependencies: The same request keeps its key, and so runs once.
  const key = useMemo(freshKey, [app, text]);
  const start = async () => {
    if (!app) throw new Error("There is no app to run yet.");
    const sent = { headers: { "Idempotency-Key": key } };
    const { id } = await api.post<{ id: string }>(path`/apps/${app}/runs`, new Blob([bodyOf(text)]), sent);
    navigate(path`#/runs/${id}`);
  };
  return (
    <Dialog title="Start a run" action="Start" onSubmit={start} onClose={props.onClose}>
      <Field label="App">
        <Select value={app} onChange={setApp} options={[...new Set([...names, app])].filter(Boolean)} />
      </Field>
      <Field label="Input" optional hint="Text, or JSON if it begins with { or [. The app's tools really run.">
        <Textarea className="mono" rows={6} value={text} onChange={setText} />
      </Field>
    </Dialog>
  );
}

/** JSON is sent as it was written, since parsing it would round a long number. */
function bodyOf(text: string): string {
  if (!/^\s*[[{]/.test(text)) return JSON.stringify({ input: text.trim() ? text : null });
  try {
    JSON.parse(text);
  } catch (error) {
    throw new Error(`The input is not valid JSON. ${(error as Error).message}`);
  }
  return `{"input": ${text}}`;
}
