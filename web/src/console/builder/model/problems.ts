/** Mistakes and warnings, and where each is shown. */

import { START } from "./graph";
import { at, type Group, type Json, type Path } from "./json";
import { idOf, type Palette } from "./palette";
import type { Shape } from "./shape";

export interface Problem {
  path: Path;
  message: string;
  grave: boolean;
}

/** Without one, it is in the app's settings. */
export function nodeOf(palette: Palette, definition: Group, [section = "", name]: Path): string | undefined {
  if (section === "start" || section === "greeting") return START;
  const isEntry = name !== undefined && palette.sections.includes(`${section}`);
  return isEntry && at(definition, section, name) !== undefined ? idOf(section, name) : undefined;
}

/** A path in the words of the forms. */
export function spelt({ app, sections }: Palette, definition: Group, path: Path): string {
  let [shape, value]: [Shape | undefined, Json | undefined] = [app, definition];
  const words = path.map((key) => {
    const fitting = shape?.fitting(value);
    const setting = fitting?.properties.get(`${key}`);
    [shape, value] = [setting ?? fitting?.each, at(value, key)];
    return setting?.schema.title ?? (typeof key === "number" ? key + 1 : key);
  });
  return words.slice(path.length > 1 && sections.includes(`${path[0]}`) ? 1 : 0).join(" › ");
}

/** The server writes for a file's author, who needs the key spelt out. A form shows which it is. */
export function wordsOf({ path, message }: Problem): string {
  const text = message
    .replace(`\`${path.join(".")}\` `, "")
    .replace(/^is missing; add it/, "This is needed")
    .replace(/^(should|is|has|holds|uses|reads|cannot) /, "This $1 ")
    .replace(/`([^`]*)`/g, "‘$1’");
  return `${text.charAt(0).toUpperCase()}${text.slice(1)}${/[.?]$/.test(text) ? "" : "."}`;
}
