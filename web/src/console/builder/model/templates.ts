/** The `{{ … }}` names that a template in some place can read. */

import { at, entriesOf, type Group, keysOf, type Path } from "../../json";
import { stepInTemplate } from "./edits";

const member = (of: string, key: string) =>
  /^[A-Za-z_]\w*$/.test(key) ? `${of}.${key}` : `${of}[${JSON.stringify(key)}]`;

export function readableNames(definition: Group, [section = "", name = ""]: Path, reads: string[]): string[] {
  const steps = [...entriesOf(definition.agents), ...entriesOf(definition.steps)];
  const members: Record<string, string[]> = {
    args: keysOf(at(definition, section, name, "parameters", "properties")),
    vars: [...keysOf(definition.vars), ...steps.flatMap(([, step]) => keysOf(at(step, "set")))],
    secrets: keysOf(definition.secrets),
    user: ["id", "phone"],
  };
  const answers = steps.flatMap(([step, settings]) => {
    const fields = keysOf(at(settings, "output", "properties"));
    const read = stepInTemplate(step);
    return step === name ? [] : fields.length ? fields.map((field) => member(read, field)) : [read];
  });
  const inOrder = [...reads.filter((each) => each === "args"), ...reads.filter((each) => each !== "steps")];
  const others = inOrder.flatMap((each) => members[each]?.map((key) => member(each, key)) ?? [each]);
  return [...new Set([...others, "today()", "now()", ...answers])];
}
