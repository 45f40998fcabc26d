/** The palette, from the same Python that the server runs. */

import { paletteFrom, type ServedPalette } from "../../src/console/builder/model/palette";

// Node's types would be a dependency for the sake of this call.
declare const process: {
  getBuiltinModule(name: "child_process"): { execFileSync(program: string, args: string[], options: object): string };
};

const PRINT = "from antiphon.server.api.palette import App, palette_of; print(palette_of(App).model_dump_json())";

export const served: ServedPalette = JSON.parse(
  process.getBuiltinModule("child_process").execFileSync("python", ["-c", PRINT], { cwd: "..", encoding: "utf8" }),
);
export const palette = paletteFrom(served);
