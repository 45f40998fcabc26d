/** Chooses each setting's control by its schema. The controls that hold other settings are here too. */

import { ArrowUp, FileLock2, Plus, Trash2 } from "lucide-react";
import { type ComponentType, type MouseEvent, useState } from "react";
import { flushSync } from "react-dom";
import {
  at,
  entriesOf,
  freeName,
  type Group,
  isGroup,
  type Json,
  keysOf,
  listOf,
  put,
  withKeyRenamed,
} from "../../json";
import { Button, Choices, Select } from "../../ui";
import { faultInName, idOf } from "../model/palette";
import { Shape, spoken, type Variety } from "../model/shape";
import { type SettingProps, useForm } from "./context";
import { Fields } from "./fields";
import { Block, Name, Switched } from "./frames";
import { Chips, Picker } from "./pickers";
import { Amount, Anything, AsJson, Choice, Flag, Secret, Text } from "./scalars";
import { Confirm, Functions } from "./tools";

const SPECIAL: Record<string, ComponentType<SettingProps>> = {
  confirm: Confirm,
  functions: Functions,
  fields: Fields,
  money: Text,
};

export function controlFor(shape: Shape, value: Json | undefined): ComponentType<SettingProps> {
  const { schema, options, each } = shape;
  if (value != null && !shape.takes(value)) return AsJson;
  const special = SPECIAL[schema["x-control"] ?? ""];
  if (special) return special;
  if (options.length)
    return options.every(({ schema }) => ["string", "integer", "number"].includes(`${schema.type}`)) ? Text : Either;
  if (shape.takesAnything) return Anything;
  if (shape.properties.size) return Nested;
  if (schema["x-names"]) return Picker;
  if (schema["x-secret"]) return Secret;
  if (schema.enum) return Choice;
  if (schema.type === "array" && each) return each.schema["x-names"] || each.schema.enum ? Chips : List;
  if (schema.type === "object" && each) return Mapping;
  return { string: Text, boolean: Flag, number: Amount, integer: Amount }[`${schema.type}`] ?? AsJson;
}

export function Setting(props: SettingProps) {
  const Control = controlFor(props.shape, props.value);
  const fromFile = props.shape.schema["x-file-only"];
  return (
    <div className="builder-setting" data-path={props.path.join("/")}>
      <fieldset disabled={fromFile || props.shape.schema["x-fixed"]} role="none">
        <Control {...props} />
      </fieldset>
      {fromFile && (
        <small className="builder-filed">
          <FileLock2 aria-hidden /> Only the app's file can change this.
        </small>
      )}
    </div>
  );
}

interface GroupProps extends Pick<SettingProps, "shape" | "path" | "value"> {
  onChange(value: Group): void;
  /** Just these settings, and none folded. */
  only?: string[];
  /** It has been chosen in the palette, and stays. */
  keepsKind?: boolean;
}

/** A group's settings. */
export function Settings({ shape, path, value, onChange, only, keepsKind }: GroupProps) {
  const { "x-kinds": kinds = [], "x-hidden": hidden = [], "x-first": first, required = [] } = shape.schema;
  const isSet = (key: string) => at(value, key) != null;
  const kind =
    kinds.find(({ start }) => keysOf(start).some(isSet)) ?? kinds.find(({ keys }) => keys.some(isSet)) ?? kinds[0];
  const applies = ([key, { schema }]: [string, Shape]) =>
    !schema["x-file-only"] &&
    !kinds.some((other) => other !== kind && other.keys.includes(key)) &&
    entriesOf(schema["x-when"]).every(([other, values]) => listOf(values).includes(at(value, other) ?? null));
  const shown = [...shape.properties].filter(
    (entry) => !hidden.includes(entry[0]) && (isSet(entry[0]) || applies(entry)),
  );
  const unknown = only ? [] : keysOf(value).filter((key) => !shape.properties.has(key));

  const draw = ([key, inner]: [string, Shape]) => (
    <Setting
      key={key}
      shape={inner}
      path={[...path, key]}
      label={inner.schema.title ?? key}
      value={at(value, key)}
      required={required.includes(key) || (kinds.length > 1 && at(kind?.start, key) !== undefined)}
      bare={only?.length === 1 && inner.schema.type === "object" && !inner.nullable}
      onChange={(part) => onChange(put(isGroup(value) ? value : {}, [key], part))}
    />
  );
  if (only) return only.flatMap((key) => shown.filter(([each]) => each === key)).map(draw);

  const become = (to: Variety) => {
    const others = kinds.flatMap(({ keys }) => keys);
    const bare = others.reduce((group: Group, key) => put(group, [key], undefined), isGroup(value) ? value : {});
    onChange(entriesOf(to.start).reduce((group, [key, part]) => put(group, [key], part), bare));
  };
  const offered = kinds.filter((each) => !each.file_only);
  const folded = shown.filter(([key]) => first && !first.includes(key));
  return (
    <>
      {offered.length > 1 && !keepsKind && !kind?.file_only && (
        <div className="builder-kinds">
          <Choices
            label="Kind"
            value={kind?.title ?? ""}
            options={offered.map(({ title }) => title)}
            onChange={(title) => become(offered.find((each) => each.title === title) as Variety)}
          />
        </div>
      )}
      {shown.filter((entry) => !folded.includes(entry)).map(draw)}
      {unknown.map((key) => draw([key, new Shape({ type: "unknown", description: "Empty this to remove it." })]))}
      {folded.length > 0 && (
        <details className="builder-more">
          <summary>
            More settings
            {folded.some(([key]) => isSet(key)) && <small>{folded.filter(([key]) => isSet(key)).length} set</small>}
          </summary>
          <div className="builder-form">{folded.map(draw)}</div>
        </details>
      )}
    </>
  );
}

/** What a new one holds. */
function startOf(shape: Shape): Json {
  const { type, const: fixed, "x-kinds": kinds } = shape.schema;
  if (fixed !== undefined) return fixed;
  return type === "array" ? [] : type === "object" ? (kinds?.[0]?.start ?? {}) : type === "boolean" ? true : "";
}

function Nested(props: SettingProps) {
  const { shape, path, value, onChange, required } = props;
  const { "x-shorthand": short, "x-implied": implied } = shape.schema;
  const optional = shape.nullable && !required && !short;
  let group = short && typeof value === "string" ? { [short]: value } : value;
  if (implied) {
    // A key with nothing after it lists that channel.
    group = entriesOf(group).reduce((all, [key, part]) => put(all, [key], part ?? {}), group);
    if (!keysOf(group).length) group = implied;
  }
  const change = (next: Group) => {
    if (short && keysOf(next).join() === short && !isGroup(value)) onChange(next[short] || (required ? "" : undefined));
    else onChange(keysOf(next).length || optional || required ? next : undefined);
  };
  const settings = <Settings shape={shape} path={path} value={group} onChange={change} />;
  if (optional) {
    return (
      <Switched {...props} on={value != null} onSwitch={(on) => onChange(on ? startOf(shape) : undefined)}>
        {settings}
      </Switched>
    );
  }
  return (
    <Block {...props}>
      <div className={props.bare ? "builder-form" : "builder-inset"}>{settings}</div>
    </Block>
  );
}

/** A setting that can take several forms. */
function Either(props: SettingProps) {
  const { shape, path, value, onChange } = props;
  const { definition } = useForm();
  const [chosen, choose] = useState<string>();
  const as = (option: Shape) => shape.narrowed(option);
  const group = shape.options.find(({ properties }) => properties.size);
  if (group?.schema["x-shorthand"]) return <Nested {...props} shape={as(group)} />;
  if (group) {
    const usual = Boolean(shape.schema.default);
    const onSwitch = (on: boolean) => onChange(on === usual ? undefined : on);
    const change = (next: Group) => (keysOf(next).length ? onChange(next) : onSwitch(true));
    return (
      <Switched {...props} on={Boolean(value ?? usual)} onSwitch={onSwitch}>
        <Settings shape={group} path={path} value={value} onChange={change} />
      </Switched>
    );
  }

  // Only an MCP server has functions to tell apart.
  const byFunction = ({ schema, each }: Shape) =>
    schema.type === "object" || each?.schema["x-names"]?.includes("own_functions");
  const isServer = at(definition, ...path.slice(0, 2), "mcp");
  const options = shape.options.filter((option) => isServer || !byFunction(option) || shape.fitting(value) === option);
  const nameOf = (option: Shape) =>
    option.schema.const
      ? "All"
      : byFunction(option)
        ? "By function"
        : option.schema.type === "array"
          ? "Those listed"
          : "As a whole";
  const fitting = options.find((option) =>
    value == null ? nameOf(option) === chosen : option === shape.fitting(value),
  );
  const current = (fitting ?? options[0]) as Shape;
  const Control = controlFor(as(current), value);
  const become = (name: string) => {
    choose(name);
    onChange(options.find((option) => nameOf(option) === name)?.schema.const);
  };
  return (
    <div className={options.length > 1 ? "builder-either" : undefined}>
      {current.schema.const ? (
        <Block {...props} within>
          {null}
        </Block>
      ) : (
        <Control {...props} shape={as(current)} />
      )}
      {options.length > 1 && (
        <Select
          aria-label={`${props.label}: which`}
          value={nameOf(current)}
          options={options.map(nameOf)}
          onChange={become}
        />
      )}
    </div>
  );
}

/** Adds an entry, and puts the focus in it. */
function Add({ label, onAdd }: { label: string; onAdd(): void }) {
  const add = ({ currentTarget }: MouseEvent<HTMLElement>) => {
    flushSync(onAdd);
    const box =
      currentTarget.parentElement?.previousElementSibling?.querySelector<HTMLElement>("input, textarea, select");
    box?.focus();
    if (box instanceof HTMLInputElement) box.select();
  };
  return (
    <div className="row">
      <Button small icon={Plus} label={`Add to ${label}`} onClick={add}>
        Add
      </Button>
    </div>
  );
}

function List(props: SettingProps) {
  const { shape, path, label, required, onChange } = props;
  const [each, items] = [shape.each as Shape, listOf(props.value ?? shape.schema.default)];
  const change = (list: Json[]) => onChange(list.length || required ? list : undefined);
  const isCard = each.properties.size > 0;
  return (
    <Block {...props}>
      {items.map((item, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: An item has no identity but its place.
        <div key={index} className={isCard ? "builder-card builder-line" : "builder-line"}>
          <Setting
            {...{ shape: each, path: [...path, index], value: item, label: `${label} ${index + 1}` }}
            bare
            required
            onChange={(changed) => change(items.with(index, changed ?? ""))}
          />
          <div>
            <Button
              kind="quiet"
              icon={Trash2}
              label={`Remove ${label} ${index + 1}`}
              onClick={() => change(items.toSpliced(index, 1))}
            />
            {isCard && index > 0 && (
              <Button
                kind="quiet"
                icon={ArrowUp}
                label={`Move up ${label} ${index + 1}`}
                onClick={() => change(items.toSpliced(index, 1).toSpliced(index - 1, 0, item))}
              />
            )}
          </div>
        </div>
      ))}
      <Add label={label} onAdd={() => change([...items, startOf(each)])} />
    </Block>
  );
}

function Mapping(props: SettingProps) {
  const { shape, path, value, label, required, onChange } = props;
  const form = useForm();
  const [each, names, fixed] = [shape.each as Shape, keysOf(value), shape.schema.propertyNames?.enum];
  const change = (group: Json | undefined) => onChange(keysOf(group).length || required ? group : undefined);
  const isNamed = path.length === 1 && each.properties.size > 0;
  const faultIn = (name: string) =>
    isNamed
      ? faultInName(name, names)
      : !name
        ? "It needs a name."
        : names.includes(name)
          ? "That is taken."
          : undefined;
  const rename = (from: string, to: string) =>
    isNamed ? form.rename(idOf(`${path[0]}`, from), to) : onChange(withKeyRenamed(value, from, to));
  const unused = fixed?.filter((name) => !names.includes(name));
  const fresh = unused ? unused[0] : freeName(shape.schema["x-first-name"] ?? "name", names);
  return (
    <Block {...props}>
      {entriesOf(value).map(([name, part], index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: An entry keeps the focus when it is renamed.
        <div key={index} className="builder-card">
          <div className="builder-line">
            {unused ? (
              <Select
                aria-label={`Name in ${label}`}
                value={name}
                options={[name, ...unused].map((each) => ({ value: each, label: spoken(each) }))}
                onChange={(to) => rename(name, to)}
              />
            ) : (
              <Name bare label={`Name in ${label}`} name={name} faultIn={faultIn} onRename={(to) => rename(name, to)} />
            )}
            <Button
              kind="quiet"
              icon={Trash2}
              label={`Remove ${name}`}
              onClick={() => change(put(value, [name], undefined))}
            />
          </div>
          <Setting
            {...{ shape: each, path: [...path, name], value: part, label: name }}
            bare
            required
            onChange={(changed) => change(put(value, [name], changed === undefined ? "" : changed))}
          />
        </div>
      ))}
      {fresh && <Add label={label} onAdd={() => change(put(value, [fresh], startOf(each)))} />}
    </Block>
  );
}
