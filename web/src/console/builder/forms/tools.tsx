/** The controls that are particular to a tool: who confirms it, and which of an MCP server's functions it offers. */

import { RefreshCw } from "lucide-react";
import { at, type Group, groupOf, isGroup, type Json, keysOf, put, textsOf } from "../../json";
import { Button, Checkbox, Choices, Notice, Switch, useSubmit } from "../../ui";
import { confirmedBy, confirmsByFunction } from "../model/graph";
import type { Shape } from "../model/shape";
import { type SettingProps, useForm } from "./context";
import { Block, Problems } from "./frames";
import { functionsOf } from "./pickers";
import { Amount, Text } from "./scalars";

const DECIDERS = [
  { value: "none", label: "Nobody" },
  { value: "user", label: "The user" },
  { value: "operator", label: "An operator" },
];

export function Confirm(props: SettingProps) {
  const { value, path, onChange } = props;
  const form = useForm();
  const tool = `${path[1]}`;
  const singly = confirmsByFunction(value);
  const functions = [...new Set([...functionsOf(form, tool), ...(singly ? keysOf(value) : [])])];
  const allow = at(form.definition, "tools", tool, "allow");
  const offered = (name: string) => !allow || textsOf(allow).includes(name);
  // The strictest stands for all, so that turning this off takes no question away.
  const strictest = () =>
    confirmedBy(value).includes("operator") ? { by: "operator" } : confirmedBy(value).length > 0;
  return (
    <div className="builder-block">
      {singly ? (
        functions.map((name) =>
          !offered(name) ? (
            <div key={name} className="spread">
              <small className="field-error">‘{name}’ has a rule here, but is not ticked.</small>
              <Button
                small
                onClick={() => onChange(keysOf(value).length > 1 ? put(value, [name], undefined) : undefined)}
              >
                Remove the rule
              </Button>
            </div>
          ) : (
            <Decider
              key={name}
              {...props}
              label={`Who confirms ${name}`}
              path={[...path, name]}
              value={at(value, name)}
              onChange={(one) => onChange(put(value, [name], one))}
            />
          ),
        )
      ) : (
        <Decider {...props} />
      )}
      {functions.length > 0 && (
        <Switch
          label="Choose for each function"
          checked={singly}
          onChange={(on) => onChange(on ? groupOf(functions.map((name) => [name, value ?? false])) : strictest())}
        />
      )}
      {singly && <Problems path={path} />}
    </div>
  );
}

function Decider({ shape, path, value, onChange, label }: SettingProps) {
  const parts = shape.options.find(({ properties }) => properties.size)?.properties;
  const whole: Group = isGroup(value) ? value : typeof value === "string" ? { text: value } : {};
  const by = value == null ? "" : (confirmedBy(value)[0] ?? "none");
  const change = (key: string, part: Json | undefined) => {
    const next = put(whole, [key], part);
    onChange(keysOf(next).some((each) => each !== "text") ? next : (next.text ?? true));
  };
  const part = (key: string) => {
    const inner = parts?.get(key) as Shape;
    const onChange = (part: Json | undefined) => change(key, part);
    const isWhole = key === "text" && !isGroup(value);
    return {
      shape: inner,
      label: inner.schema.title ?? key,
      path: isWhole ? path : [...path, key],
      value: whole[key],
      onChange,
    };
  };
  return (
    <div className="builder-block builder-decider">
      <Choices
        label={label}
        value={by}
        options={DECIDERS}
        onChange={(who) => (who === "none" ? onChange(false) : change("by", who === "user" ? undefined : who))}
      />
      {by === "" && <small>Until you choose, it runs without asking.</small>}
      {by === "operator" && <small>It waits in Approvals until a member of staff says yes.</small>}
      {value ? (
        <div className="builder-inset">
          <Text {...part("text")} />
          <Amount {...part("expires_s")} />
        </div>
      ) : (
        <Problems path={path} within />
      )}
    </div>
  );
}

export function Functions(props: SettingProps) {
  const { path, value, onChange } = props;
  const form = useForm();
  const tool = `${path[1]}`;
  const known = form.functions.get(tool);
  const { submit, busy, error } = useSubmit(() => form.askForFunctions(tool));
  const allowed = functionsOf(form, tool);
  const names = [...new Set([...(known ?? []).map(({ name }) => name), ...textsOf(value)])];
  return (
    <Block {...props} within>
      {names.length > 0 && (
        <div className="builder-functions">
          <Checkbox
            label="All, and any that it gains"
            checked={value == null}
            onChange={(all) => onChange(all ? undefined : allowed)}
          />
          {names.map((name) => (
            <Checkbox
              key={name}
              label={<code>{name}</code>}
              hint={known && (known.find((each) => each.name === name)?.description ?? "The server no longer has it.")}
              checked={allowed.includes(name)}
              onChange={(on) => onChange(on ? [...allowed, name] : allowed.filter((each) => each !== name))}
            />
          ))}
        </div>
      )}
      {error && <Notice tone="bad">{error.message}</Notice>}
      <div className="row">
        <Button small icon={RefreshCw} busy={busy} onClick={() => void submit()}>
          {known ? "Ask again" : "List its functions"}
        </Button>
      </div>
    </Block>
  );
}
