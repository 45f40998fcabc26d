/** What a list of runs and a run's own page both say of it. */

import { lasting } from "../ui";

export interface Trigger {
  type?: string;
  name?: string | null;
}

const TRIGGERS: Record<string, string> = { api: "API", schedule: "Schedule", webhook: "Webhook", email: "Email" };

export const triggerOf = ({ type = "api", name }: Trigger) =>
  [TRIGGERS[type] ?? type, name].filter(Boolean).join(" · ");

export const durationOf = ({ created_at, ended_at }: { created_at: string; ended_at: string | null }) =>
  ended_at && lasting(Date.parse(ended_at) - Date.parse(created_at));
