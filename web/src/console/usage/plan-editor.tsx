/** The dialog in which a plan is made or changed. */

import { Plus, Trash2 } from "lucide-react";
import { type ComponentProps, useState } from "react";
import { api, path } from "../api";
import { Button, Dialog, Field, Input, Switch, toast } from "../ui";
import type { Plan, Terms } from "./report";

interface Props {
  plan?: Plan;
  taken: string[];
  /** Of a new one. */
  currency: string;
  /** A company that would most likely be put on it. */
  firstFor?: string;
  onSaved(): Promise<unknown>;
  onClose(): void;
}

function Amount(props: ComponentProps<typeof Input>) {
  const title = "A number with up to six places after the point, such as 12.50";
  return <Input inputMode="decimal" pattern="\d{1,9}(\.\d{1,6})?" title={title} {...props} />;
}

function nameFor(title: string, taken: string[]): string {
  const stem =
    title
      .toLowerCase()
      .match(/[a-z0-9]+/g)
      ?.join("-")
      .slice(0, 50) ?? "plan";
  let name = stem;
  for (let number = 2; taken.includes(name); number++) name = `${stem}-${number}`;
  return name;
}

export function PlanEditor({ plan, taken, currency, firstFor, onSaved, onClose }: Props) {
  const [form, setForm] = useState({
    title: plan?.title || plan?.name || "",
    currency: plan?.currency ?? currency,
    monthly_limit: plan?.monthly_limit ?? "",
    daily_limit: plan?.daily_limit ?? "",
    audio_minute: plan?.audio_minute ?? "",
  });
  const [prices, setPrices] = useState(
    Object.entries(plan?.models ?? {}).map(([model, price], key) => ({ key, model, ...price })),
  );
  const [applies, setApplies] = useState(true);
  const bound = (key: keyof typeof form) => ({
    value: form[key],
    onChange: (value: string) => setForm({ ...form, [key]: value }),
  });
  const addPrice = () =>
    setPrices([...prices, { key: (prices.at(-1)?.key ?? 0) + 1, model: "", input: "", output: "" }]);

  async function save() {
    const terms: Terms = {
      title: form.title.trim(),
      currency: form.currency.toUpperCase(),
      monthly_limit: form.monthly_limit || null,
      daily_limit: form.daily_limit || null,
      audio_minute: form.audio_minute || null,
      models: Object.fromEntries(prices.map(({ model, input, output }) => [model.trim(), { input, output }])),
    };
    if (Object.keys(terms.models).length < prices.length) throw new Error("A model is listed twice.");
    const name = plan?.name ?? nameFor(terms.title, taken);
    await (plan ? api.put(path`/plans/${name}`, terms) : api.post("/plans", { name, ...terms }));
    if (!plan && firstFor && applies) await api.put(path`/companies/${firstFor}/plan`, { plan: name });
    await onSaved();
    toast(`Saved ${terms.title}.`);
  }

  const converts = plan && form.currency.toUpperCase() !== plan.currency;
  return (
    <Dialog title={plan ? `Change ${plan.title || plan.name}` : "New plan"} wide onSubmit={save} onClose={onClose}>
      <div className="usage-fields">
        <Field label="Name">
          <Input required maxLength={200} placeholder="Starter" {...bound("title")} />
        </Field>
        <Field label="Currency" hint={converts && `What was spent in ${plan.currency} will no longer count.`}>
          <Input required pattern="[A-Za-z]{3}" title="Three letters, such as USD or EUR" {...bound("currency")} />
        </Field>
        <Field label="Monthly limit" optional>
          <Amount placeholder="No limit" {...bound("monthly_limit")} />
        </Field>
        <Field label="Daily limit" optional>
          <Amount placeholder="No limit" {...bound("daily_limit")} />
        </Field>
        <Field label="Price of an audio minute" hint="Calls and voice notes." optional>
          <Amount placeholder="No price" {...bound("audio_minute")} />
        </Field>
      </div>
      <div>
        <h3>Prices of a million tokens</h3>
        <small>
          Name a model as its provider does, or write * for any other. A model with no price here costs what its app
          states, which may be nothing.
        </small>
      </div>
      {prices.map((price, at) => {
        const part = (key: "model" | "input" | "output") => ({
          required: true,
          value: price[key],
          onChange: (value: string) => setPrices(prices.with(at, { ...price, [key]: value })),
        });
        return (
          <div key={price.key} className="usage-price">
            <Field label="Model">
              <Input maxLength={200} spellCheck={false} {...part("model")} />
            </Field>
            <Field label="In">
              <Amount {...part("input")} />
            </Field>
            <Field label="Out">
              <Amount {...part("output")} />
            </Field>
            <Button
              kind="quiet"
              icon={Trash2}
              label={`Remove the price of ${price.model || "this model"}`}
              onClick={() => setPrices(prices.toSpliced(at, 1))}
            />
          </div>
        );
      })}
      <div>
        <Button small icon={Plus} onClick={addPrice}>
          Add a price
        </Button>
      </div>
      {!plan && firstFor && <Switch label="Use this plan now" checked={applies} onChange={setApplies} />}
    </Dialog>
  );
}
