/** An app as the API gives it, and a small change to its definition. */

import { api, type Mistake, path, reload } from "../api";

export interface AppSummary {
  name: string;
  source: "console" | "file";
  version: number;
  updated_at: string;
  status: "running" | "stopped" | "failed";
  error: string | null;
  channels: { name: string; address: string | null }[];
  url: string | null;
  embed: string | null;
  agents: string[];
  conflict_count: number;
}

/** Only the parts that pages other than the builder read. */
export interface Definition {
  language?: string;
  models?: Record<string, { model?: string; local?: string; price?: object | null } | string>;
  agents?: Record<string, { knowledge?: string[] }>;
  knowledge?: Record<string, object>;
  triggers?: Record<string, object>;
  channels?: { web?: { origins?: string[]; signed_in_only?: boolean } | null };
}

export interface App extends AppSummary {
  definition: Definition;
  warnings: Mistake[];
  conflicts: { path: Mistake["path"]; console: unknown; file: unknown; reason: string | null }[];
}

export const NAME_HINT = "Latin letters, digits, - and _. It is part of the app's address, and cannot be changed.";

/** The builder's test panel runs an app under a name of its own. */
export const publishedName = (app: string) => app.replace(/\.draft$/, "");

/** A page of the app's settings, in the builder. */
export const settingsOf = (app: string, page: "Models" | "Channels") =>
  path`#/apps/${publishedName(app)}/build?settings=${page}`;

/** Publishes the app's latest definition, with the parts that `change` gives in place of its own. */
export async function publishChange(name: string, note: string, change: (definition: Definition) => Definition) {
  const { definition, version } = await api.get<App>(path`/apps/${name}`);
  await api.put(path`/apps/${name}`, { definition: { ...definition, ...change(definition) }, note, after: version });
  await reload("/apps");
}
