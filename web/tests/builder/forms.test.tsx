import { renderToStaticMarkup } from "react-dom/server";
import { expect, test, vi } from "vitest";
import { pagesOf } from "../../src/console/builder/app-settings";
import { type Form, FormContext } from "../../src/console/builder/forms/context";
import { AsJson } from "../../src/console/builder/forms/scalars";
import { controlFor, Settings } from "../../src/console/builder/forms/setting";
import { iconOf } from "../../src/console/builder/icons";
import { Shape } from "../../src/console/builder/model/shape";
import type { Group, Json } from "../../src/console/json";
import { palette, served } from "./served";

vi.hoisted(() => {
  vi.stubGlobal("location", new URL("http://127.0.0.1/console/"));
  vi.stubGlobal("addEventListener", () => {});
});

const defs = served.schema.$defs ?? {};
const shapeOf = (name: string) => new Shape({ $ref: name }, defs);

function draw(shape: Shape, value: Group, only?: string[]): string {
  const form = { palette, definition: {}, problems: [], variables: [], functions: new Map() } as unknown as Form;
  return renderToStaticMarkup(
    <FormContext value={form}>
      <Settings shape={shape} path={[]} value={value} only={only} onChange={() => {}} />
    </FormContext>,
  );
}

/** One for each form that the setting can take. */
function examplesOf({ options, schema }: Shape): Json[] {
  if (options.length) return options.flatMap(examplesOf);
  const byType: Record<string, Json> = { object: {}, array: [], boolean: true, integer: 1, number: 1 };
  return [schema.const ?? schema.enum?.[0] ?? byType[`${schema.type}`] ?? "text"];
}

test.each([["App", palette.app] as const, ...Object.keys(defs).map((name) => [name, shapeOf(name)] as const)])(
  "every setting of %s has a control of its own",
  (_, shape) => {
    for (const [key, setting] of shape.properties) {
      if (shape.schema["x-hidden"]?.includes(key)) continue;
      for (const example of examplesOf(setting)) {
        expect(controlFor(setting, example), key).not.toBe(AsJson);
        expect(draw(shape, { [key]: example }, [key]), key).toMatch(/<(input|textarea|select|button)/);
      }
      if (setting.each) expect(controlFor(setting.each, undefined), key).not.toBe(AsJson);
    }
  },
);

test("every setting that the console may use is offered before it is set, under some kind", () => {
  for (const name of Object.keys(defs)) {
    const shape = shapeOf(name);
    const { "x-kinds": kinds = [], "x-hidden": hidden = [] } = shape.schema;
    for (const [key, { schema }] of shape.properties) {
      const given = Object.entries(schema["x-when"] ?? {}).map(([other, [value]]) => [other, value]);
      const starts = [Object.fromEntries(given), ...kinds.filter((kind) => !kind.file_only).map(({ start }) => start)];
      const offered = starts.some((start) => draw(shape, start, [key]).includes(`data-path="${key}"`));
      expect(offered, `${name}.${key}`).toBe(!schema["x-file-only"] && !hidden.includes(key));
    }
  }
});

test("every setting of the app is on a page or on the canvas", () => {
  const reached = new Set([...pagesOf(palette).flatMap(([, keys]) => keys), ...palette.sections]);
  expect(reached).toEqual(new Set(palette.app.properties.keys()));
});

test("what only a file may set is shown where it is set, and cannot be changed", () => {
  expect(draw(shapeOf("ToolSettings"), { python: "tools.py:pay" })).toMatch(/data-path="python"><fieldset disabled/);
});

test("a secret is a password, unless it names a variable", () => {
  expect(draw(shapeOf("Webhook"), { secret: "hunter2" })).toMatch(/type="password"[^>]*value="hunter2"/);
  expect(draw(shapeOf("Webhook"), { secret: `\${KEY}` })).not.toContain('type="password"');
});

test("each kind's icon is there", () => {
  expect(palette.kinds.filter(({ icon }) => iconOf(icon) === iconOf("none"))).toEqual([]);
});
