/** An app as the server has it. */

import type { Mistake } from "../api";
import type { Group, Json, Path } from "../json";

export interface App {
  name: string;
  version: number;
  status: "running" | "stopped" | "failed";
  error: string | null;
  definition: Group;
  layout: Group;
  warnings: Mistake[];
  conflicts: { path: Path; console: Json; file: Json; reason: string | null }[];
}
