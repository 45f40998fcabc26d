/** The two parsers of the browser, on seeded random input. */

import { expect, test } from "vitest";
import { parse as parseJson } from "../src/console/json";
import { mend, parse } from "../src/widget/syntax";

/** Park and Miller's generator. */
function chooser(seed: number) {
  let state = seed;
  return <Item>(items: readonly Item[]): Item => {
    state = (state * 48271) % 2147483647;
    return items[state % items.length] as Item;
  };
}

test("JSON is written again as it was read, with its keys in order and its long numbers whole", () => {
  const choose = chooser(1);
  const texts = ["7", "10", "_7", "", "__proto__", "a", '":', '"1": ', "\\", "1234567890123456", "😀"];
  const leaves = [...texts.map((each) => JSON.stringify(each)), "0", "-1.5", "null", "true", "-12345678901234567890"];
  const made = (depth: number): string => {
    const keys = [...new Set(Array.from({ length: choose([0, 1, 2, 4]) }, () => choose(texts)))];
    const kind = depth ? choose(["leaf", "list", "group", "group"]) : "leaf";
    if (kind === "leaf") return choose(leaves);
    if (kind === "list") return `[${keys.map(() => made(depth - 1))}]`;
    return `{${keys.map((key) => `${JSON.stringify(key)}:${made(depth - 1)}`)}}`;
  };

  for (let count = 0; count < 1000; count++) {
    const text = made(3);
    expect(JSON.stringify(parseJson(text))).toBe(text);
  }
});

test("mending a reply only takes from its end and closes marks, and reading one never throws", () => {
  const choose = chooser(2);
  const pieces = [..."*_`~[]()!|-#>\\<& \n\t1.a😀", "**", "```", "\n\n", "](https://a.example)", "| - |\n", "- [x] "];

  for (let count = 0; count < 1000; count++) {
    const reply = Array.from({ length: choose([3, 10, 60]) }, () => choose(pieces)).join("");
    const words = (text: string) => text.replace(/[^a1😀]/gu, "");
    expect(words(reply).startsWith(words(mend(reply))), reply).toBe(true);
    expect(() => parse(mend(reply))).not.toThrow();
  }
});
