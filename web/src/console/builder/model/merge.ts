/** Carries one person's changes over to a definition that someone else has changed meanwhile. */

import { at, type Group, groupOf, isGroup, type Json, keysOf, type Path, same } from "../../json";

/** Where both changed one setting, `mine` is kept and its path is in `clashes`. */
export function merge(base: Group, mine: Group, theirs: Group): { merged: Group; clashes: Path[] } {
  const clashes: Path[] = [];
  const one = (path: Path): Json | undefined => {
    const [was, my, their] = [base, mine, theirs].map((whole) => at(whole, ...path));
    if (same(my, was) || same(my, their)) return their;
    if (same(their, was)) return my;
    // Removing a section's last entry removes the section, which is no reason to lose another person's new entry.
    const isSection = path.length === 1 && (isGroup(my) || isGroup(their)) && isGroup(my ?? {}) && isGroup(their ?? {});
    if (!(isSection || (isGroup(my) && isGroup(their)))) {
      clashes.push(path);
      return my;
    }
    // Mine go first, since renaming the first agent must not move it.
    const keys = [...new Set([...keysOf(my), ...keysOf(their)])];
    const values = keys.map((key) => [key, one([...path, key])] as const);
    return groupOf(values.filter((entry): entry is [string, Json] => entry[1] !== undefined));
  };
  return { merged: one([]) as Group, clashes };
}
