/** A definition as nodes and edges. */

import { at, entriesOf, type Group, isGroup, type Json, keysOf, listOf, type Path, textOf, textsOf } from "../../json";
import { idOf, type Kind, kindOf, lookUp, type Palette, placeOf } from "./palette";
import type { Look, Shape } from "./shape";

export const START = "start";

/** A setting that names entries in those sections. */
export interface Naming {
  path: Path;
  sections: string[];
  many: boolean;
}

export interface Port extends Naming {
  node: string;
  /** All that hangs below a node shares one. */
  handle: string;
  label: string;
  look: Look;
}

export interface Part {
  id: string;
  section: string;
  name: string;
  title: string;
  icon: string;
  summary: string;
  /** Only an entry in the definition has one. */
  kind?: Kind;
  ports: Port[];
  /** Whether it is something that is used, and not a place in the flow. */
  hangs: boolean;
  confirmedBy: string[];
  off: boolean;
}

export interface Link {
  id: string;
  port: Port;
  target: string;
  /** It is a default, so there is nothing to delete. */
  implied: boolean;
}

export interface Graph {
  parts: Part[];
  links: Link[];
}

const LOOKS: Look[] = ["branch", "loop", "handoff", "next", "error", "uses"];
const FLOWING = ["agents", "steps", "triggers"];
const PLAIN = { summary: "", ports: [], hangs: false, confirmedBy: [], off: false };

export function graphOf(palette: Palette, definition: Group): Graph {
  const start: Part = {
    ...PLAIN,
    id: START,
    section: START,
    name: "Start",
    title: "A conversation begins",
    icon: "flag",
    summary: textOf(definition.greeting) || textOf(at(definition, "greeting", "text")),
    ports: portsOf(START, palette.app, definition, []),
  };
  const entries = palette.sections.flatMap((section) =>
    entriesOf(definition[section]).flatMap(([name, value]) => partOf(palette, section, name, value)),
  );
  const links = [start, ...entries].flatMap(({ ports }) => ports.flatMap((port) => linksOf(palette, definition, port)));
  const provided = [...palette.provided].flatMap(([section, tools]) =>
    tools.map(({ name }) => ({ id: idOf(section, name), section, name })),
  );
  const used = provided.filter(({ id }) => links.some(({ target }) => target === id));
  const builtins = used.map((each) => ({ ...PLAIN, ...each, title: "Built-in tool", icon: "wrench", hangs: true }));
  return { parts: [start, ...entries.map((part) => asUsed(part, links)), ...builtins], links };
}

export const firstStep = (definition: Group): string | undefined =>
  textOf(definition.start) || (keysOf(definition.agents)[0] ?? keysOf(definition.steps)[0]);

/** The names that a port holds, with `"*"` spelt out. */
export function namesAt(definition: Group, { path, many }: Naming): string[] {
  const value = at(definition, ...path);
  if (!many) return textsOf([value ?? null]).filter(Boolean);
  if (value !== "*") return textsOf(value);
  const speaks = (agent: Json) => at(agent, "reply") !== false && at(agent, "output") == null;
  return entriesOf(definition.agents).flatMap(([name, agent]) => (name !== path[1] && speaks(agent) ? [name] : []));
}

export const accepts = (port: Port, target: string) =>
  port.sections.includes(placeOf(target)[0]) && !(port.many && target === port.node);

export function confirmedBy(confirm: Json | undefined): string[] {
  if (!confirm) return [];
  if (!confirmsByFunction(confirm)) return [textOf(at(confirm, "by")) || "user"];
  return [...new Set(entriesOf(confirm).flatMap(([, each]) => confirmedBy(each)))];
}

export const confirmsByFunction = (confirm: Json | undefined) =>
  keysOf(confirm).length > 0 && !keysOf(confirm).some((key) => ["text", "by", "expires_s"].includes(key));

/** An agent that is only asked has no place in the flow, so its ways on would never be taken. */
function asUsed(part: Part, links: Link[]): Part {
  const arriving = links.filter(({ target }) => target === part.id);
  if (part.hangs || !arriving.length || arriving.some(({ port }) => port.look !== "uses")) return part;
  const ports = part.ports.filter((port) => port.look === "uses" || links.some((link) => link.port === port));
  return { ...part, title: "Sub-agent", ports };
}

function partOf(palette: Palette, section: string, name: string, value: Json): Part[] {
  const kind = kindOf(palette, section, value);
  if (!kind) return [];
  const id = idOf(section, name);
  const ports = portsOf(id, kind.shape, value, [section, name]);
  return [
    {
      ...{ id, section, name, kind, title: kind.title, icon: kind.icon },
      summary: summaryOf(kind.shape, value),
      ports: ports.toSorted((one, other) => LOOKS.indexOf(one.look) - LOOKS.indexOf(other.look)),
      hangs: !FLOWING.includes(section),
      confirmedBy: confirmedBy(at(value, "confirm")),
      off: at(value, "enabled") === false,
    },
  ];
}

function portsOf(node: string, shape: Shape, value: Json | undefined, path: Path, label?: string): Port[] {
  return [...shape.properties].flatMap(([key, inner]): Port[] => {
    if (shape.schema["x-hidden"]?.includes(key)) return [];
    const [item, here] = [inner.list?.each, [...path, key]];
    const { "x-way": look, "x-names": sections = [] } = (item ?? inner).schema;
    if (look) {
      const handle = look === "uses" ? look : here.slice(node === START ? 0 : 2).join(".");
      return [{ node, handle, path: here, look, sections, many: !!item, label: label || (inner.schema.title ?? key) }];
    }
    if (!item) return [];
    return listOf(at(value, key)).flatMap((each, index) =>
      portsOf(
        node,
        item,
        each,
        [...here, index],
        summaryOf(item, each).replace(/^\{\{ | \}\}$|\b(steps\.\w+|vars)\.(?=\w)/g, ""),
      ),
    );
  });
}

function linksOf(palette: Palette, definition: Group, port: Port): Link[] {
  const named = namesAt(definition, port);
  const implied = !named.length && (port.node === START || placeOf(port.node)[0] === "triggers");
  const names = implied ? [firstStep(definition) ?? ""] : named;
  const targets = new Set(names.flatMap((name) => lookUp(palette, definition, port.sections, name) ?? []));
  return [...targets].map((target) => ({ id: `${port.node} ${port.handle} ${target}`, port, target, implied }));
}

/** The first thing in its common settings that says what it does. */
function summaryOf(shape: Shape, value: Json | undefined): string {
  if (shape.schema["x-secret"] || shape.schema["x-names"] || Array.isArray(value)) return "";
  if (!isGroup(value)) return typeof value === "string" || typeof value === "number" ? `${value}` : "";
  if (!shape.properties.size) return keysOf(value).join(", ");
  const keys = shape.schema["x-summary"] ?? shape.schema["x-first"] ?? [...shape.properties.keys()];
  const summaries = keys.map((key) => summaryOf(shape.properties.get(key) ?? shape, at(value, key)));
  return summaries.find(Boolean) ?? "";
}
