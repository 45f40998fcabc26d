/** A reply's markdown is read within limits, and looks calm while it is half written. */

import { expect, onTestFinished, test, vi } from "vitest";
import { mend, parse } from "../../src/widget/syntax";

test.each([
  ["Some **bo", "Some **bo**"],
  ["Some **bold*", "Some **bold**"],
  ["Some **", "Some"],
  ["**Both *at on", "**Both *at on***"],
  ["Run `ls **a", "Run `ls **a`"],
  ["See [the pa", "See the pa"],
  ["See [the page](https://exa", "See the page"],
  ["A heading?\n-", "A heading?\n"],
  ["Steps:\n\n1.", "Steps:\n\n"],
  ["Prices:\n\n| Way | Pri", "Prices:\n"],
  ["Prices:\n\n| Way | Price |\n| --", "Prices:\n"],
  ["```js\nlet a = b **c\n``", "```js\nlet a = b **c"],
])("%j is shown as %j while it streams", (written, shown) => {
  expect(mend(written)).toBe(shown);
});

test.each([
  "2 * 3 and 4*5, snake_case and \\*stars",
  "* An item with **bold** and `code`",
  "[A link](https://example.com)",
  "| Way |\n| --- |\n| Post",
  "| Way |\n| --- |\n",
  "```\ncode\n```",
  "42",
])("%j has nothing to mend", (written) => {
  expect(mend(written)).toBe(written);
});

test("a long reply is still markdown", () => {
  const clock = vi.spyOn(performance, "now").mockReturnValue(0);
  onTestFinished(() => clock.mockRestore());
  expect(parse("Some **bold** text.\n\n".repeat(200))?.filter(({ type }) => type === "paragraph")).toHaveLength(200);
});

test.each([
  ["nested a thousand deep", "> ".repeat(1000)],
  ["a table that pads out to millions of cells", `${"|a".repeat(2000)}\n${"|-".repeat(2000)}\n${"b\n".repeat(2000)}`],
  ["thirty thousand marks that never close", `${"*a ".repeat(30_000)}z*`],
  ["over the length limit", "a".repeat(100_001)],
])("a reply that is %s is left as plain text", (_, written) => {
  expect(parse(written)).toBeUndefined();
});
