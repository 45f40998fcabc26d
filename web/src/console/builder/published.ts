/** An app as the server has it. */

import { type Mistake, request } from "../api";
import { type Group, type Json, type Path, parse } from "./model/json";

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

/** As `api` would, but the definition comes back exactly as it was sent. */
export const fetchApp = async (method: string, path: string, body?: unknown): Promise<App> =>
  parse<App>(await (await request(method, path, body)).text());
