/** What surrounds a control: its label, its description and its problems. */

import { type ReactNode, useState } from "react";
import { type Path, startsWith } from "../../json";
import { Field, Input, Message, Switch } from "../../ui";
import type { Problem } from "../model/problems";
import { type SettingProps, useForm } from "./context";

const hintOf = ({ shape, bare, path }: SettingProps) =>
  (!bare || path.length === 1) && shape.schema.description && <Message>{shape.schema.description}</Message>;

/** With `within`, also those of its parts, which have no controls of their own. */
function useProblems(path: Path, within: boolean): Problem[] {
  return useForm().problems.filter(
    (each) => startsWith(each.path, path) && (within || each.path.length === path.length),
  );
}

export function Problems({ path, within = false }: { path: Path; within?: boolean }) {
  return <Listed problems={useProblems(path, within)} />;
}

function Listed({ problems }: { problems: Problem[] }) {
  return [...new Map(problems.map((each) => [each.message, each.grave]))].map(([words, grave]) => (
    <small key={words} className={grave ? "field-error" : "builder-warning"}>
      {words}
    </small>
  ));
}

/** Round one control. */
export function Labelled({ fault, children, ...props }: SettingProps & { fault?: string; children: ReactNode }) {
  const problems = useProblems(props.path, true);
  const errors = problems.filter(({ grave }) => grave).map(({ message }) => message);
  return (
    <div className={props.bare ? "builder-field builder-bare" : "builder-field"}>
      <Field label={props.label} hint={hintOf(props)} error={fault ?? [...new Set(errors)].join("\n")}>
        {children}
      </Field>
      <Listed problems={problems.filter(({ grave }) => !grave)} />
    </div>
  );
}

/** Round several. */
export function Block({ within, children, ...props }: SettingProps & { within?: boolean; children: ReactNode }) {
  return (
    <fieldset className="builder-block">
      <legend className={props.bare ? "unseen" : undefined}>{props.label}</legend>
      {hintOf(props) && <small>{hintOf(props)}</small>}
      {children}
      <Problems path={props.path} within={within} />
    </fieldset>
  );
}

/** Settings that are there only while a switch is on. */
export function Switched(props: SettingProps & { on: boolean; onSwitch(on: boolean): void; children?: ReactNode }) {
  return (
    <div className="builder-block">
      <Switch label={props.label} hint={hintOf(props)} checked={props.on} onChange={props.onSwitch} />
      <Problems path={props.path} within={!(props.on && props.children)} />
      {props.on && props.children && <div className="builder-inset">{props.children}</div>}
    </div>
  );
}

interface NameProps {
  label: string;
  name: string;
  faultIn(name: string): string | undefined;
  onRename(name: string): void;
  bare?: boolean;
}

/** A name changes only once it is typed in full, since what it passes through on the way may be taken. */
export function Name({ label, name, faultIn, onRename, bare }: NameProps) {
  const [typed, setTyped] = useState<string>();
  const fault = typed === undefined || typed === name ? undefined : faultIn(typed);
  const finish = () => {
    if (fault) return;
    if (typed !== undefined && typed !== name) onRename(typed);
    setTyped(undefined);
  };
  return (
    <div className={bare ? "builder-field builder-bare" : "builder-field"}>
      <Field label={label} error={fault?.replaceAll("`", "")}>
        <Input
          className="mono"
          value={typed ?? name}
          spellCheck={false}
          autoComplete="off"
          onChange={setTyped}
          onBlur={finish}
          onKeyDown={(event) => {
            if (event.key === "Enter") finish();
            if (typed === undefined) return;
            // Until it is finished, undoing and leaving are about the name alone.
            event.stopPropagation();
            if (event.key !== "Escape") return;
            event.preventDefault();
            setTyped(undefined);
          }}
        />
      </Field>
    </div>
  );
}
