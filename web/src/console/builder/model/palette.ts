/** What the server says an app can be made of, and which of those things an entry in a definition is. */

import { at, type Group, type Json, keysOf } from "../../json";
import { type Schema, Shape } from "./shape";

interface ServedKind {
  section: string;
  key: string | null;
  settings: string;
  title: string;
  description: string;
  icon: string;
  name: string;
  start: Group;
  file_only: boolean;
}

interface Provided {
  name: string;
  description: string;
  needs_settings: boolean;
}

export interface ServedPalette {
  schema: Schema;
  kinds: ServedKind[];
  builtins: Provided[];
  actions: Provided[];
}

export type Kind = ServedKind & { shape: Shape };

export interface Palette {
  app: Shape;
  kinds: Kind[];
  sections: string[];
  /** The tools that are used by name with no entry of their own, as if they had these sections. */
  provided: Map<string, Provided[]>;
}

export function paletteFrom({ schema, kinds, builtins, actions }: ServedPalette): Palette {
  return {
    app: new Shape(schema),
    kinds: kinds.map((kind) => ({ ...kind, shape: new Shape({ $ref: kind.settings }, schema.$defs) })),
    sections: [...new Set(kinds.map(({ section }) => section))],
    provided: new Map(Object.entries({ builtins, actions })),
  };
}

export function kindOf({ kinds }: Palette, section: string, value: Json | undefined): Kind | undefined {
  const possible = kinds.filter((kind) => kind.section === section);
  return possible.find(({ key }) => key && (at(value, key) ?? false) !== false) ?? possible[0];
}

/** A node's id is its section and its name, such as `agents/clerk`. */
export const idOf = (section: string | number, name: string | number) => `${section}/${name}`;

export function placeOf(id: string): [section: string, name: string] {
  const [section = "", ...name] = id.split("/");
  return [section, name.join("/")];
}

export function namesIn(palette: Palette, definition: Group, section: string): string[] {
  return palette.provided.get(section)?.map(({ name }) => name) ?? keysOf(at(definition, section));
}

/** The entry that a name stands for, among those sections. `crm.find_contact` stands for its server. */
export function lookUp(palette: Palette, definition: Group, sections: string[], text: string): string | undefined {
  for (const each of sections) {
    const [section, name = ""] = each === "functions" ? ["tools", text.split(".")[0]] : [each, text];
    if (namesIn(palette, definition, section).includes(name)) return idOf(section, name);
  }
  return undefined;
}

/** Agents, steps and tools are named in the same places, so they share their names. */
export function takenNames(palette: Palette, definition: Group, section: string): string[] {
  const shared = ["agents", "steps", "tools", "tool_groups"];
  return (shared.includes(section) ? shared : [section]).flatMap((each) => namesIn(palette, definition, each));
}

export function faultInName(name: string, taken: string[]): string | undefined {
  if (taken.includes(name)) return `\`${name}\` is taken.`;
  if (!/^[A-Za-z0-9][\w-]{0,51}$/.test(name)) return "Use up to 52 Latin letters, digits, `_` and `-`.";
  return undefined;
}
