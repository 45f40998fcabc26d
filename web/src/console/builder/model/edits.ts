/** What is done on the canvas, as changes to a definition. Each changes only the keys that it has to. */

import { at, freeName, type Group, type Json, keysOf, put, textOf, textsOf, withKeyRenamed } from "../../json";
import { firstStep, type Naming, namesAt } from "./graph";
import { idOf, lookUp, type Palette, placeOf, takenNames } from "./palette";

export function add(palette: Palette, definition: Group, section: string, stem: string, value: Json): [Group, string] {
  const name = freeName(stem, takenNames(palette, definition, section));
  const [first, added] = [firstStep(definition), put(definition, [section, name], value)];
  // An app's first agent would otherwise take the start from its first step.
  return [first && firstStep(added) !== first ? put(added, ["start"], first) : added, idOf(section, name)];
}

export function duplicate(palette: Palette, definition: Group, id: string): [Group, string] {
  const [section, name] = placeOf(id);
  return add(palette, definition, section, name, at(definition, section, name) ?? {});
}

export function connect(definition: Group, port: Naming, target: string): Group {
  const [section, name] = placeOf(target);
  if (port.many) {
    const names = namesAt(definition, port);
    return names.includes(name) ? definition : put(definition, port.path, [...names, name]);
  }
  const tool = section === "tools" ? at(definition, section, name) : undefined;
  return put(definition, port.path, at(tool, "mcp") ? `${name}.${textOf(at(tool, "allow", 0))}` : name);
}

export function disconnect(palette: Palette, definition: Group, port: Naming, target: string): Group {
  const others = namesAt(definition, port).filter(
    (name) => lookUp(palette, definition, port.sections, name) !== target,
  );
  if (port.many) return put(definition, port.path, others.length ? others : undefined);
  // The setting that says what kind of step it is has to stay.
  const [section, , key] = port.path;
  const namesKind =
    port.path.length === 3 && palette.kinds.some((kind) => kind.section === section && kind.key === key);
  return put(definition, port.path, namesKind ? "" : undefined);
}

export function remove(palette: Palette, definition: Group, id: string): Group {
  const [section, name] = placeOf(id);
  let changed = definition;
  for (const { path, sections } of referencesTo(palette, definition, id)) {
    const many = typeof path.at(-1) === "number";
    changed = disconnect(palette, changed, { path: many ? path.slice(0, -1) : path, many, sections }, id);
  }
  const last = keysOf(changed[section]).join() === name;
  return put(changed, last ? [section] : [section, name], undefined);
}

/** Names follow, and so do `steps.NAME` in templates and `transfer_to_NAME` in prompts. */
export function rename(palette: Palette, definition: Group, id: string, to: string): Group {
  const [section, from] = placeOf(id);
  let changed = definition;
  for (const { path, text } of referencesTo(palette, definition, id)) {
    changed = put(changed, path, to + text.slice(from.length));
  }
  for (const [path, { schema }, text] of ["agents", "steps"].includes(section) ? palette.app.walk(definition) : []) {
    if (typeof text !== "string" || !(schema["x-reads"] || path.includes("confirm") || path[0] === "greeting"))
      continue;
    changed = put(changed, path, renamedIn(text, from, to, schema["x-control"] === "expression"));
  }
  return put(changed, [section], withKeyRenamed(changed[section], from, to));
}

export const stepInTemplate = (name: string) => (/^[A-Za-z]\w*$/.test(name) ? `steps.${name}` : `steps['${name}']`);

function renamedIn(text: string, from: string, to: string, bare: boolean): string {
  const name = from.replace(/[^\w-]/g, "\\$&");
  const read = new RegExp(`(?<![\\w.])steps(\\.${name}(?!\\w)|\\[(['"])${name}\\2\\])`, "g");
  const inCode = (code: string) => code.replace(read, stepInTemplate(to));
  if (bare && !text.includes("{{")) return inCode(text);
  const transfer = new RegExp(`\\btransfer_to_${name}(?![\\w-])`, "g");
  return text.replace(/\{\{.*?\}\}|\{%.*?%\}/gs, inCode).replace(transfer, `transfer_to_${to}`);
}

function referencesTo(palette: Palette, definition: Group, id: string) {
  return [...palette.app.walk(definition)].flatMap(([path, { schema }, value]) => {
    const sections = schema["x-names"] ?? [];
    const texts = textsOf([value ?? schema.default ?? null]);
    return texts
      .filter((text) => lookUp(palette, definition, sections, text) === id)
      .map((text) => ({ path, text, sections }));
  });
}
