/** Mistakes and warnings, and where each is shown. */

import { at, type Group, type Path } from "../../json";
import { START } from "./graph";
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

/** The shape of the app, and then of each thing on the way down that path. */
function shapesAlong({ app }: Palette, definition: Group, path: Path): (Shape | undefined)[] {
  const shapes: (Shape | undefined)[] = [app];
  for (const [depth, key] of path.entries()) {
    const outer = shapes[depth];
    shapes.push((outer?.properties.get(`${key}`) ?? outer?.each)?.fitting(at(definition, ...path.slice(0, depth + 1))));
  }
  return shapes;
}

const titleIn = (shape: Shape | undefined, key: string | number) => shape?.properties.get(`${key}`)?.schema.title;

/** A path in the words of the forms. */
export function spelt(palette: Palette, definition: Group, path: Path): string {
  const shapes = shapesAlong(palette, definition, path);
  const words = path.map((key, depth) => titleIn(shapes[depth], key) ?? (typeof key === "number" ? key + 1 : key));
  return words.slice(path.length > 1 && palette.sections.includes(`${path[0]}`) ? 1 : 0).join(" › ");
}

/** The server writes for a file's author, in keys. A form has titles, and shows which setting is meant. */
export function wordsOf(palette: Palette, definition: Group, { path, message }: Omit<Problem, "grave">): string {
  const near = shapesAlong(palette, definition, path).slice(1).slice(-2);
  const namesOthers = /there is no|unknown/.test(message);
  const titled = (key: string) =>
    (!namesOthers && key !== path[1] && near.map((shape) => titleIn(shape, key)).findLast(Boolean)) || key;
  const text = message
    .replace(`\`${path.join(".")}\` `, (named, index) => (index ? named : ""))
    .replace(/^(should|is|has|holds|uses|reads|cannot) /, "This $1 ")
    .replace("This is missing; add it", "This is needed")
    .replace("or `confirm` to a question or false", "or choose who confirms it")
    .replace(/`([^`]*)`/g, (_, key) => `‘${titled(key)}’`);
  return `${text.charAt(0).toUpperCase()}${text.slice(1)}${/[.?]$/.test(text) ? "" : "."}`;
}
