/** Edits a JSON Schema as a list of named fields, or as JSON. What the list cannot show is kept. */

import { Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import {
  at,
  entriesOf,
  freeName,
  type Group,
  isGroup,
  type Json,
  keysOf,
  put,
  textOf,
  textsOf,
  withKeyRenamed,
} from "../../json";
import { Button, Checkbox, Input, Select } from "../../ui";
import type { SettingProps } from "./context";
import { Block, Name } from "./frames";
import { AsJson, UNCHECKED } from "./scalars";

const TYPES = Object.entries({
  string: "Text",
  number: "Number",
  integer: "Whole number",
  boolean: "Yes or no",
  enum: "One of",
  array: "List",
  object: "Group",
}).map(([value, label]) => ({ value, label }));

export function Fields(props: SettingProps) {
  const { value, onChange } = props;
  const [asJson, setAsJson] = useState(false);
  const fields = at(value, "properties");
  const required = textsOf(at(value, "required"));
  const simple = value == null || (at(value, "type") ?? "object") === "object";
  const change = (properties: Json, needed = required) => {
    const whole = put(
      put(value ?? { type: "object" }, ["properties"], properties),
      ["required"],
      needed.length ? needed : undefined,
    );
    const isEmpty = !keysOf(properties).length && keysOf(whole).every((key) => ["type", "properties"].includes(key));
    onChange(isEmpty ? undefined : whole);
  };
  const add = () => {
    const name = freeName("field", keysOf(fields));
    change(put(fields, [name], { type: "string" }), [...required, name]);
  };
  const without = (name: string) => required.filter((each) => each !== name);
  return (
    <Block {...props} within>
      {asJson || !simple ? (
        <AsJson {...props} bare path={UNCHECKED} label={`${props.label} as JSON`} />
      ) : (
        entriesOf(fields).map(([name, field], index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: A field keeps the focus when it is renamed.
          <div key={index} className="builder-card">
            <div className="builder-line">
              <Name
                bare
                label="Field's name"
                name={name}
                faultIn={(to) =>
                  !to ? "It needs a name." : keysOf(fields).includes(to) ? "That is taken." : undefined
                }
                onRename={(to) =>
                  change(
                    withKeyRenamed(fields, name, to),
                    required.map((each) => (each === name ? to : each)),
                  )
                }
              />
              <Type name={name} field={field} onChange={(changed) => change(put(fields, [name], changed))} />
              <Button
                kind="quiet"
                icon={Trash2}
                label={`Remove ${name}`}
                onClick={() => change(put(fields, [name], undefined) ?? {}, without(name))}
              />
            </div>
            {at(field, "enum") && (
              <Values name={name} field={field} onChange={(changed) => change(put(fields, [name], changed))} />
            )}
            <div className="builder-line">
              <Input
                aria-label={`Description of ${name}`}
                placeholder="Description"
                value={textOf(at(field, "description"))}
                onChange={(text) => change(put(fields ?? {}, [name, "description"], text || undefined))}
              />
              <Checkbox
                label="Required"
                checked={required.includes(name)}
                onChange={(on) => change(fields ?? {}, on ? [...required, name] : without(name))}
              />
            </div>
          </div>
        ))
      )}
      {simple && (
        <div className="spread">
          <Button small icon={Plus} onClick={add}>
            Add a field
          </Button>
          <Button kind="quiet" small onClick={() => setAsJson(!asJson)}>
            {asJson ? "Show as fields" : "Show as JSON"}
          </Button>
        </div>
      )}
    </Block>
  );
}

interface FieldProps {
  name: string;
  field: Json;
  onChange(field: Json): void;
}

function Type({ name, field, onChange }: FieldProps) {
  const type = at(field, "enum") ? "enum" : textOf(at(field, "type"));
  const change = (to: string) => {
    const typed: Group = put(isGroup(field) ? field : {}, ["type"], to === "enum" ? "string" : to);
    const items = to === "array" ? (typed.items ?? { type: "string" }) : undefined;
    onChange(put(put(typed, ["enum"], to === "enum" ? ["yes", "no"] : undefined), ["items"], items));
  };
  const options = TYPES.some(({ value }) => value === type) ? TYPES : [{ value: type, label: "Other" }, ...TYPES];
  return <Select aria-label={`Type of ${name}`} value={type} options={options} onChange={change} />;
}

function Values({ name, field, onChange }: FieldProps) {
  const [typed, setTyped] = useState<string>();
  const values = textsOf(at(field, "enum"));
  if (
    JSON.stringify(values) !== JSON.stringify(at(field, "enum")) ||
    values.some((each) => !each || each.includes(","))
  ) {
    return <small>Its choices can be changed as JSON.</small>;
  }
  const change = (text: string) => {
    setTyped(text);
    onChange(
      put(
        field,
        ["enum"],
        text
          .split(",")
          .map((each) => each.trim())
          .filter(Boolean),
      ),
    );
  };
  return (
    <Input
      aria-label={`Choices of ${name}`}
      placeholder="The choices, with commas between"
      value={typed ?? values.join(", ")}
      onChange={change}
      onBlur={() => setTyped(undefined)}
    />
  );
}
