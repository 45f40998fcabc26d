/** What the API says of usage and plans. Money is an exact decimal, as text. */

import { lasting } from "../ui";

export type Money = string;

export interface Terms {
  title: string;
  currency: string;
  monthly_limit: Money | null;
  daily_limit: Money | null;
  models: Record<string, { input: Money; output: Money }>;
  audio_minute: Money | null;
}

export type Plan = Terms & { name: string };

export interface Allowance {
  period: "month" | "day";
  limit: Money | null;
  spent: Money;
  renews_on: string;
}

export interface Budget {
  plan: Plan | null;
  currency: string;
  allowances: [month: Allowance, day: Allowance];
  limit_reached: string | null;
}

export interface Latency {
  count: number;
  median_ms: number | null;
  p95_ms: number | null;
}

export interface Figures {
  cost: Money;
  model_cost: Money;
  audio_cost: Money;
  tool_cost: Money;
  conversations: number;
  messages: number;
  runs: number;
  call_seconds: number;
  requests: number;
  input_tokens: number;
  output_tokens: number;
  dropped_tokens: number;
  estimated_tokens: number;
  unpriced_tokens: number;
  unpriced_seconds: number;
  first_token: Latency;
  first_audio: Latency;
}

export interface Item {
  kind: "model" | "audio" | "tool";
  name: string;
  count: number;
  input_tokens: number;
  output_tokens: number;
  estimated_tokens: number;
  seconds: number;
  cost: Money | null;
  currency: string | null;
}

export interface Usage {
  currency: string;
  totals: Figures;
  series: (Figures & { start: string })[];
  apps: (Figures & { app: string })[];
  items: Item[];
  budget: Budget;
}

export interface Spending {
  companies: { name: string; title: string; spent: Record<string, Money>; budget: Budget }[];
}

export const delay = (ms: number | null) => (ms === null ? "—" : lasting(ms));
