/** Asks a template's questions, a group at a time, and makes the app. */

import "./store.css";
import { Check, Compass } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { api, type Mistake, path, reload } from "../api";
import { type App, NAME_HINT } from "../apps/app";
import { navigate, useLeaveWarning } from "../router";
import { Button, Card, Empty, Field, Input, Loaded, Notice, PageHeader, Select, toast, useSubmit } from "../ui";
import { Question } from "./question";
import { type Template, useTemplates } from "./template";

const STEPS = { name: "Name", app: "Details", delivery: "Messages", model: "Model" };
type Step = keyof typeof STEPS;

export default function Wizard({ name }: { name: string }) {
  const { templates, ...speaking } = useTemplates();
  const template = templates.data?.templates.find((each) => each.name === name);
  const back = { href: path`#/store?language=${speaking.language}`, label: "Store" };
  return (
    <>
      <PageHeader title={template?.title ?? "Store"} description={template?.description} back={back} />
      <Loaded from={templates}>
        {() =>
          template ? (
            <Steps template={template} {...speaking} />
          ) : (
            <Empty icon={Compass} title="There is no such template" />
          )
        }
      </Loaded>
    </>
  );
}

type StepsProps = { template: Template } & Omit<ReturnType<typeof useTemplates>, "templates">;

function Steps({ template, language, languages, setLanguage }: StepsProps) {
  const [name, setName] = useState(template.name);
  const [typed, setTyped] = useState<Record<string, string>>({});
  const [mistakes, setMistakes] = useState<Mistake[]>([]);
  const [step, setStep] = useState<Step>("name");
  const form = useRef<HTMLFormElement>(null);

  const answers: Record<string, string> = {};
  const asked = template.constants.filter((constant) => {
    const applies = Object.entries(constant.only_if).every(([other, choice]) => answers[other] === choice);
    if (applies) answers[constant.name] = typed[constant.name] ?? constant.default ?? "";
    return applies;
  });
  const steps: Step[] = ["name", ...new Set(asked.map((constant) => constant.group))];
  const at = steps.indexOf(step);
  const following = steps[at + 1];
  const stepOf = ({ path }: Mistake) =>
    path[0] === "name" ? "name" : asked.find((constant) => constant.name === path[1])?.group;
  const errorAt = (place: string) => mistakes.find(({ path }) => path.join(".") === place)?.message;
  const corrected = (place: string) => setMistakes(mistakes.filter(({ path }) => path.join(".") !== place));

  const { submit, busy, error } = useSubmit(async () => {
    const [own, body] = [path`/templates/${template.name}`, { name: name.trim(), language, answers }];
    const found = (await api.post<{ mistakes: Mistake[] }>(`${own}/check`, body)).mistakes;
    const earliest = steps.slice(0, at + 1).find((each) => found.some((mistake) => stepOf(mistake) === each));
    // The later steps have not been seen yet, so their gaps are no mistakes.
    setMistakes(following ? found.filter((mistake) => earliest && stepOf(mistake) === earliest) : found);
    const next = earliest ?? following;
    if (next) return setStep(next);
    if (found.length) return;
    const app = await api.post<App>(`${own}/apps`, body);
    toast(`${app.name} is running.`);
    navigate(path`#/apps/${app.name}`);
    void reload("/apps");
  });

  useLeaveWarning(!busy && Object.keys(typed).length > 0 && "Your answers will be lost.");

  // biome-ignore lint/correctness/useExhaustiveDependencies: The focus moves when a step is shown or refused.
  useEffect(() => {
    const first = (selector: string) => form.current?.querySelector<HTMLElement>(selector);
    if (!busy) (first("[aria-invalid]") ?? first("input:not([type=radio]), input:checked"))?.focus();
  }, [step, busy]);

  return (
    <form ref={form} className="store-wizard stack" onSubmit={submit} noValidate>
      <ol className="store-steps">
        {steps.map((each, index) => (
          <li key={each} aria-current={each === step ? "step" : undefined} data-done={index < at}>
            <span aria-hidden>{index < at ? <Check /> : index + 1}</span>
            {STEPS[each]}
          </li>
        ))}
      </ol>
      <Card>
        {step === "name" && (
          <>
            <Field label="Name" hint={NAME_HINT} error={errorAt("name")}>
              <Input
                maxLength={52}
                spellCheck={false}
                value={name}
                onChange={(value) => {
                  setName(value);
                  corrected("name");
                }}
              />
            </Field>
            <Field label="Language" hint="Of the app, and of the questions that follow.">
              <Select value={language} onChange={setLanguage} options={languages} />
            </Field>
          </>
        )}
        {asked
          .filter((constant) => constant.group === step)
          .map((constant) => (
            <Question
              key={constant.name}
              constant={constant}
              language={language}
              value={answers[constant.name] ?? ""}
              error={errorAt(`answers.${constant.name}`)}
              onChange={(value) => {
                setTyped({ ...typed, [constant.name]: value });
                corrected(`answers.${constant.name}`);
              }}
            />
          ))}
        {[...mistakes.filter((mistake) => !stepOf(mistake)), ...(error ? [error] : [])].map(({ message }) => (
          <Notice key={message} tone="bad">
            {message}
          </Notice>
        ))}
      </Card>
      <div className="spread">
        <Button disabled={at === 0} onClick={() => setStep(steps[at - 1] ?? step)}>
          Back
        </Button>
        <Button type="submit" kind="primary" busy={busy}>
          {following ? "Next" : "Create the app"}
        </Button>
      </div>
    </form>
  );
}
