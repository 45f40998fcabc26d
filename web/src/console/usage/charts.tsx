/** The charts of cost, volume and latency. */

import { useState } from "react";
import { brief, exactly, money, Select, whole } from "../ui";
import { ChartCard, type Series } from "./chart";
import { delay, type Figures, type Usage } from "./report";

type Count = [name: string, read: (figures: Figures) => number];

const VOLUMES = {
  "Conversations and runs": [
    ["Conversations", (each) => each.conversations],
    ["Runs", (each) => each.runs],
  ],
  Messages: [["Messages", (each) => each.messages]],
  "Call minutes": [["Call minutes", (each) => each.call_seconds / 60]],
  Tokens: [
    ["Tokens", (each) => each.input_tokens + each.output_tokens - each.dropped_tokens],
    ["In dropped drafts", (each) => each.dropped_tokens],
  ],
} satisfies Record<string, Count[]>;
type Volume = keyof typeof VOLUMES;

const COSTS = [
  ["Models", "model_cost", 1],
  ["Audio", "audio_cost", 2],
  ["Tools", "tool_cost", 3],
] as const;
const LATENCIES = [
  ["First token", "first_token", 1],
  ["First audio", "first_audio", 2],
] as const;

interface Props {
  usage: Usage;
  labels: string[];
}

export function CostChart({ usage: { series, currency }, labels }: Props) {
  return (
    <ChartCard
      title="Cost"
      kind="bar"
      nothing="Nothing that has a price was used."
      labels={labels}
      tick={(height) => money(height.toFixed(12), currency).replace(/\.00$/, "")}
      series={COSTS.map(([name, key, colour]) => ({
        name,
        colour,
        heights: series.map((each) => Number(each[key])),
        texts: series.map((each) => exactly(each[key], currency)),
      }))}
    />
  );
}

export function VolumeChart({ usage: { series }, labels }: Props) {
  const [volume, setVolume] = useState<Volume>("Conversations and runs");
  const options = Object.keys(VOLUMES) as Volume[];
  return (
    <ChartCard
      title="Volume"
      kind="bar"
      counts
      nothing={`No ${volume.toLowerCase()} in this period.`}
      choice={<Select aria-label="What is counted" value={volume} onChange={setVolume} options={options} />}
      labels={labels}
      tick={brief}
      series={(VOLUMES[volume] as Count[]).map(([name, read], at) => ({
        name,
        colour: at ? 2 : 1,
        heights: series.map(read),
        texts: series.map(read).map(whole),
      }))}
    />
  );
}

export function LatencyChart({ usage: { series }, labels }: Props) {
  const lines = LATENCIES.flatMap(([name, key, colour]) =>
    (["median_ms", "p95_ms"] as const).map((measure): Series => {
      const heights = series.map((each) => each[key][measure]);
      const dashed = measure === "p95_ms";
      return { name: `${name}, ${dashed ? "p95" : "median"}`, colour, dashed, heights, texts: heights.map(delay) };
    }),
  );
  return (
    <ChartCard
      title="Latency"
      kind="line"
      counts
      nothing="No agent replied in this period."
      labels={labels}
      tick={delay}
      series={lines}
    />
  );
}
