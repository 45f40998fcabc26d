/** The dialogs that make an app: a blank one, or one from a file. */

import { useState } from "react";
import { api, path, Refusal, reload, useApi } from "../api";
import { navigate } from "../router";
import { Choices, Dialog, DropZone, Field, Input, Textarea } from "../ui";
import type { Budget } from "../usage/report";
import { type App, NAME_HINT } from "./app";

const MOST_BYTES = 1_000_000;
const BLANK = { name: "", base_url: "https://api.openai.com/v1", model: "", api_key: "", input: "", output: "" };

async function create(body: object): Promise<App> {
  const app = await api.post<App>("/apps", body);
  void reload("/apps");
  return app;
}

export function BlankApp({ onClose }: { onClose(): void }) {
  const [kind, setKind] = useState<"hosted" | "embedded">("hosted");
  const [typed, setTyped] = useState(BLANK);
  const [errors, setErrors] = useState<Record<string, string | undefined>>({});
  const control = (key: keyof typeof typed) => ({
    value: typed[key],
    spellCheck: false,
    onChange(value: string) {
      setTyped({ ...typed, [key]: value });
      setErrors({ ...errors, [key]: undefined });
    },
  });

  const priced = Boolean(typed.input || typed.output);
  const amount = { type: "number", min: 0, step: 0.000001, required: priced };
  const currency = useApi<Budget>("/budget").data?.currency;

  async function submit() {
    const key = typed.api_key.trim();
    const hosted = {
      base_url: typed.base_url.trim(),
      model: typed.model.trim(),
      ...(key && { api_key: key }),
      ...(priced && { price: { input: typed.input, output: typed.output } }),
    };
    const definition = {
      name: typed.name.trim(),
      greeting: "Hello, how can I help?",
      ...(kind === "hosted" && { models: { default: hosted } }),
      agents: { assistant: { role: "A helpful assistant", goal: "Answer the user's questions", dialogue: true } },
    };
    try {
      navigate(path`#/apps/${(await create({ definition })).name}/build`);
      return true;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const mistakes = error.code === "name_taken" ? [{ path: ["name"], message: error.message }] : error.mistakes;
      if (!mistakes.length || !mistakes.every(({ path }) => `${path.at(-1)}` in typed)) throw error;
      setErrors(Object.fromEntries(mistakes.map(({ path, message }) => [path.at(-1), message])));
      return false;
    }
  }

  return (
    <Dialog title="New app" action="Create" onSubmit={submit} onClose={onClose}>
      <Field label="Name" hint={NAME_HINT} error={errors.name}>
        <Input required maxLength={52} placeholder="support" {...control("name")} />
      </Field>
      <Choices
        label="Which model answers?"
        value={kind}
        onChange={setKind}
        options={[
          { value: "hosted", label: "Hosted", hint: "Any OpenAI-compatible endpoint. Choose this for real use." },
          { value: "embedded", label: "Embedded", hint: "Small, and needs no key. The server downloads 3.4 GB once." },
        ]}
      />
      {kind === "hosted" && (
        <>
          <Field label="Endpoint" error={errors.base_url}>
            <Input required inputMode="url" {...control("base_url")} />
          </Field>
          <Field label="Model" hint="Its name at that endpoint." error={errors.model}>
            <Input required {...control("model")} />
          </Field>
          <Field label="API key" optional hint="It is kept encrypted, as a secret variable." error={errors.api_key}>
            <Input type="password" autoComplete="new-password" {...control("api_key")} />
          </Field>
          <fieldset className="apps-price">
            <legend className="spread">
              {currency ? `Price in ${currency}` : "Price"} <small>Optional</small>
            </legend>
            <Field label="A million tokens in" error={errors.input}>
              <Input {...amount} {...control("input")} />
            </Field>
            <Field label="A million tokens out" error={errors.output}>
              <Input {...amount} {...control("output")} />
            </Field>
            <small>From the provider's price list. With it, you see what each conversation costs.</small>
          </fieldset>
        </>
      )}
    </Dialog>
  );
}

export function ImportedApp({ onClose }: { onClose(): void }) {
  const [yaml, setYaml] = useState("");
  const [error, setError] = useState<string>();
  const change = (text: string) => {
    setYaml(text);
    setError(undefined);
  };
  async function read([file]: File[]) {
    if (file && file.size > MOST_BYTES) setError(`${file.name} is too large to be an app file.`);
    else if (file) {
      const content = await file.arrayBuffer();
      try {
        change(new TextDecoder("utf-8", { fatal: true }).decode(content));
      } catch {
        setError(`${file.name} is not text in UTF-8; save it as UTF-8.`);
      }
    }
  }
  const submit = async () => navigate(path`#/apps/${(await create({ yaml, note: "Imported" })).name}`);
  const hint = "It cannot use the server's files, commands or environment, unless the operator has listed them.";
  return (
    <Dialog title="Import an app" action="Import" wide onSubmit={submit} onClose={onClose}>
      <DropZone label="Choose an app file" hint="YAML or JSON" accept=".yaml,.yml,.json" onFiles={read} />
      <Field label="Or paste it" hint={hint} error={error}>
        <Textarea required className="mono" rows={12} spellCheck={false} value={yaml} onChange={change} />
      </Field>
    </Dialog>
  );
}
