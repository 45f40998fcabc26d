/** The controls for settings that name steps, models, tools and the like. */

import { X } from "lucide-react";
import { at, entriesOf, keysOf, type Path, textOf, textsOf } from "../../json";
import { Button, Select } from "../../ui";
import { namesIn } from "../model/palette";
import { type Form, type SettingProps, useForm } from "./context";
import { Block, Labelled } from "./frames";

/** Those that it is known to have, and may use. */
export function functionsOf({ definition, functions }: Form, tool: string): string[] {
  const allow = at(definition, "tools", tool, "allow");
  return allow ? textsOf(allow) : (functions.get(tool) ?? []).map(({ name }) => name);
}

function choicesFor(form: Form, sections: string[], [owner, name]: Path, many: boolean): string[] {
  const { palette, definition } = form;
  const servers = entriesOf(definition.tools).flatMap(([tool, settings]) => (at(settings, "mcp") ? [tool] : []));
  const special: Record<string, string[]> = {
    models: keysOf(definition.models).length ? keysOf(definition.models) : ["default"],
    modes: textsOf(definition.modes),
    tools: keysOf(definition.tools).filter((tool) => many || !servers.includes(tool)),
    builtins: (palette.provided.get("builtins") ?? []).flatMap((tool) => (tool.needs_settings ? [] : [tool.name])),
    functions: servers.flatMap((tool) => functionsOf(form, tool).map((each) => `${tool}.${each}`)),
    own_functions: functionsOf(form, `${name}`),
  };
  const all = sections.flatMap((section) =>
    (special[section] ?? namesIn(palette, definition, section)).filter(
      (each) => !(section === owner && each === name && (many || section === "models")),
    ),
  );
  return [...new Set(all)];
}

export function Picker(props: SettingProps) {
  const { shape, path, required } = props;
  const value = textOf(props.value ?? shape.schema.default);
  const choices = choicesFor(useForm(), shape.schema["x-names"] ?? [], path, false);
  const unset = required ? "Choose…" : path.at(-1) === "start" ? "Default" : "None";
  const options = [
    ...(shape.schema.default ? [] : [{ value: "", label: unset }]),
    ...new Set([...choices, value].filter(Boolean)),
  ];
  return (
    <Labelled {...props}>
      <Select
        value={value}
        options={options}
        onChange={(name) => props.onChange(name || (required ? "" : undefined))}
      />
    </Labelled>
  );
}

/** For a list of names, or of an enumeration's values. */
export function Chips(props: SettingProps) {
  const { shape, path, label, required, onChange } = props;
  const form = useForm();
  const { enum: fixed, "x-names": sections = [] } = shape.each?.schema ?? {};
  const chosen = [...new Set(textsOf(props.value ?? shape.schema.default))];
  const others = (fixed ?? choicesFor(form, sections, path, true)).filter((name) => !chosen.includes(name));
  const change = (names: string[]) => onChange(names.length || required || fixed ? names : undefined);
  return (
    <Block {...props} within>
      <div className="builder-chips">
        {chosen.map((name) => (
          <span key={name} className="builder-chip">
            <span className="clipped">{name}</span>
            <Button
              kind="quiet"
              small
              icon={X}
              label={`Remove ${name}`}
              onClick={() => change(chosen.filter((each) => each !== name))}
            />
          </span>
        ))}
        <Select<string>
          aria-label={`Add to ${label}`}
          value=""
          options={[{ value: "", label: others.length ? "Add…" : "Nothing to add" }, ...others]}
          onChange={(name) => change([...chosen, name])}
        />
      </div>
    </Block>
  );
}
