/** The controls for one text, number, choice or JSON value. */

import { Braces, Eye, EyeOff, KeyRound, X } from "lucide-react";
import { useId, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { type Json, parse, same, textOf } from "../../json";
import { Button, Checkbox, Input, Menu, MenuItem, Select, Textarea, TimeZones } from "../../ui";
import { spoken } from "../model/shape";
import { readableNames } from "../model/templates";
import { type SettingProps, useForm } from "./context";
import { Labelled, Switched } from "./frames";

const typed = (props: SettingProps) => (text: string) => props.onChange(text || (props.required ? "" : undefined));

export function Text(props: SettingProps) {
  const { shape, value } = props;
  const { "x-control": control, "x-reads": reads, "x-rows": rows = 2 } = shape.schema;
  const shared = { value: `${value ?? ""}`, placeholder: textOf(shape.schema.default), onChange: typed(props) };
  const list = useId();
  if (!reads && control !== "prompt" && !shared.value.includes("\n")) {
    return (
      <Labelled {...props}>
        <div className="builder-line">
          <Input {...shared} autoComplete="off" list={control === "timezone" ? list : undefined} />
          {control === "colour" && (
            <input
              type="color"
              aria-label="Pick a colour"
              value={/^#\w{6}$/.test(shared.value) ? shared.value : "#0f6b63"}
              onChange={({ target }) => props.onChange(target.value)}
            />
          )}
        </div>
        {control === "timezone" && <TimeZones id={list} />}
      </Labelled>
    );
  }
  return (
    <Labelled {...props}>
      <Template {...props} rows={control === "prompt" ? rows : 1} />
    </Labelled>
  );
}

function Template({ rows, ...props }: SettingProps & { rows: number }) {
  const { definition } = useForm();
  const box = useRef<HTMLTextAreaElement>(null);
  const { "x-control": control, "x-reads": reads } = props.shape.schema;
  const text = textOf(props.value);
  const insert = (name: string) => {
    const { selectionStart: from = text.length, selectionEnd: to = from } = box.current ?? {};
    const inCode = control === "expression" || text.lastIndexOf("{{", from - 2) > text.lastIndexOf("}}", from - 2);
    const piece = inCode ? name : `{{ ${name} }}`;
    flushSync(() => props.onChange(text.slice(0, from) + piece + text.slice(to)));
    box.current?.focus();
    box.current?.setSelectionRange(from + piece.length, from + piece.length);
  };
  return (
    <div className="builder-template">
      <Textarea
        ref={box}
        rows={rows}
        style={{ minHeight: rows * 21 + 13 }}
        className={control === "expression" ? "mono" : ""}
        spellCheck={control === "prompt"}
        value={text}
        onChange={typed(props)}
        onKeyDown={(event) => event.key === "Enter" && rows === 1 && !event.shiftKey && event.preventDefault()}
      />
      {reads && (
        <Menu
          label="Insert a value"
          face={<Braces aria-hidden />}
          className="button button-quiet button-small button-icon"
        >
          {readableNames(definition, props.path, reads).map((name) => (
            <MenuItem key={name} onClick={() => insert(name)}>
              <code>{name}</code>
            </MenuItem>
          ))}
        </Menu>
      )}
    </div>
  );
}

export function Secret(props: SettingProps) {
  const { variables } = useForm();
  const [shown, setShown] = useState(false);
  const text = textOf(props.value);
  const variable = /^\$\{(\w+)\}$/.exec(text)?.[1];
  return (
    <Labelled {...props}>
      <div className="builder-line">
        <Input
          type={variable || shown ? "text" : "password"}
          className={variable ? "mono builder-variable" : ""}
          autoComplete="new-password"
          spellCheck={false}
          value={text}
          onChange={typed(props)}
          onFocus={({ target }) => text === "********" && target.select()}
        />
        {variable ? (
          <Button kind="quiet" icon={X} label="Stop using the variable" onClick={() => typed(props)("")} />
        ) : (
          <Button
            kind="quiet"
            icon={shown ? EyeOff : Eye}
            label={shown ? "Hide" : "Show"}
            onClick={() => setShown(!shown)}
          />
        )}
        <Menu label="Use a variable" face={<KeyRound aria-hidden />}>
          <p className="menu-note">A secret that you type becomes a variable when you publish.</p>
          {variables.map((name) => (
            <MenuItem key={name} onClick={() => props.onChange(`\${${name}}`)}>
              <code>{name}</code>
            </MenuItem>
          ))}
        </Menu>
      </div>
    </Labelled>
  );
}

export function Amount(props: SettingProps) {
  const { shape, value, onChange } = props;
  return (
    <>
      <Labelled {...props}>
        <NumberInput {...props} />
      </Labelled>
      {shape.nullable && shape.schema.default != null && (
        <Checkbox label="Never" checked={value === null} onChange={(never) => onChange(never ? null : undefined)} />
      )}
    </>
  );
}

function NumberInput({ shape: { schema }, value, onChange, required }: SettingProps) {
  return (
    <Input
      type="number"
      step={schema.type === "integer" ? 1 : "any"}
      min={schema.minimum}
      max={schema.maximum}
      placeholder={value === null ? "" : `${schema.default ?? ""}`}
      value={typeof value === "number" ? value : ""}
      onChange={(text) => onChange(text ? Number(text) : required ? "" : undefined)}
    />
  );
}

export function Flag(props: SettingProps) {
  const usual = props.shape.schema.default === true;
  const onSwitch = (on: boolean) => props.onChange(on === usual && !props.required ? undefined : on);
  return <Switched {...props} on={Boolean(props.value ?? usual)} onSwitch={onSwitch} />;
}

export function Choice(props: SettingProps) {
  const { enum: choices = [], default: usual } = props.shape.schema;
  const value = textOf(props.value ?? usual);
  const options = [...new Set([...choices, value])]
    .filter(Boolean)
    .map((each) => ({ value: each, label: spoken(each) }));
  const none =
    !usual && (!props.required || !value) ? [{ value: "", label: props.required ? "Choose…" : "Default" }] : [];
  return (
    <Labelled {...props}>
      <Select value={value} options={[...none, ...options]} onChange={typed(props)} />
    </Labelled>
  );
}

const FORMS = ["Text", "Number", "JSON"] as const;
const formOf = (value: Json | undefined, required?: boolean) =>
  typeof value === "number"
    ? "Number"
    : typeof value === "string" || value === undefined || (value === null && !required)
      ? "Text"
      : "JSON";

/** Text, a number, or anything else as JSON. */
export function Anything(props: SettingProps) {
  const { value, onChange, required } = props;
  const [chosen, choose] = useState<(typeof FORMS)[number]>(formOf(value, required));
  const [fault, setFault] = useState<string>();
  const natural = formOf(value, required);
  const form = chosen === "JSON" || (value ?? "") === "" ? chosen : natural;
  const change = (to: typeof form) => {
    choose(to);
    setFault(undefined);
    if (value === undefined || to === natural) return;
    if (to === "Text") onChange(JSON.stringify(value));
    if (to === "Number") onChange(Number(value) || 0);
  };
  return (
    <div className="builder-anything">
      <Labelled {...props} fault={fault}>
        {form === "Text" ? (
          <Template {...props} rows={1} />
        ) : form === "Number" ? (
          <NumberInput {...props} />
        ) : (
          <JsonBox {...props} onFault={setFault} />
        )}
      </Labelled>
      <Select aria-label={`Kind of ${props.label}`} value={form} options={FORMS} onChange={change} />
    </div>
  );
}

/** The path of a second view of a setting, which is not to repeat its problems. */
export const UNCHECKED = [""];

export function AsJson(props: SettingProps) {
  const [fault, setFault] = useState<string>();
  return (
    <Labelled {...props} fault={fault}>
      <JsonBox {...props} onFault={setFault} />
    </Labelled>
  );
}

/** What is typed stays as it is typed, until the value is changed from elsewhere. */
function JsonBox({ value, onChange, required, onFault }: SettingProps & { onFault(fault?: string): void }) {
  const [draft, setDraft] = useState<{ text: string; of: Json | undefined }>();
  const change = (text: string) => {
    try {
      const parsed = text.trim() || required ? parse(text) : undefined;
      setDraft({ text, of: parsed });
      onFault(undefined);
      onChange(parsed);
    } catch {
      setDraft({ text, of: value });
      onFault("This is not JSON yet, so the last valid value stands.");
    }
  };
  const text = draft && same(draft.of, value) ? draft.text : (JSON.stringify(value, null, 2) ?? "");
  return <Textarea className="mono builder-json" rows={2} spellCheck={false} value={text} onChange={change} />;
}
