/** A card with a chart over time, whose figures can also be read as a table. */

import {
  BarController,
  BarElement,
  CategoryScale,
  Chart,
  LinearScale,
  LineController,
  LineElement,
  PointElement,
  Tooltip,
} from "chart.js";
import { ChartColumn, Table2 } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { Button, Card, Table, useMedia } from "../ui";

Chart.register(BarController, BarElement, CategoryScale, LinearScale);
Chart.register(LineController, LineElement, PointElement, Tooltip);

export interface Series {
  name: string;
  colour: 1 | 2 | 3;
  dashed?: boolean;
  /** These only place the marks. What is read is in `texts`. */
  heights: (number | null)[];
  texts: string[];
}

interface Plotted {
  title: string;
  kind: "bar" | "line";
  labels: string[];
  series: Series[];
  tick(height: number): string;
  counts?: boolean;
}

export function ChartCard(props: Plotted & { description?: string; nothing: string; choice?: ReactNode }) {
  const { title, kind, labels, description, nothing, choice } = props;
  const [asTable, setAsTable] = useState(false);
  const series = props.series.filter(({ heights }) => heights.some((each) => (kind === "bar" ? each : each !== null)));
  const toggle = (
    <Button
      kind="quiet"
      small
      icon={asTable ? ChartColumn : Table2}
      label={`Show ${title.toLowerCase()} as a ${asTable ? "chart" : "table"}`}
      onClick={() => setAsTable(!asTable)}
    />
  );
  const actions = (
    <>
      {choice}
      {series.length > 0 && toggle}
    </>
  );
  return (
    <Card title={title} description={description} actions={actions}>
      {!series.length ? (
        <p className="usage-figure usage-nothing muted">{nothing}</p>
      ) : asTable ? (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: It scrolls, which the keyboard has to be able to do.
        <div className="usage-figure usage-scroll" tabIndex={0}>
          <Table
            label={`${title} over time`}
            rows={[...labels.keys()].reverse()}
            rowKey={(at) => at}
            columns={[
              { title: "When", cell: (at) => labels[at] },
              ...series.map(({ name, texts }) => ({
                title: name,
                kind: "number" as const,
                cell: (at: number) => texts[at],
              })),
            ]}
          />
        </div>
      ) : (
        <div className="usage-figure">
          <Plot {...props} series={series} />
          <ul className="usage-legend">
            {series.map(({ name, colour, dashed }) => (
              <li key={name} className={`usage-${dashed ? "dashed" : kind} usage-colour-${colour}`}>
                {name}
              </li>
            ))}
          </ul>
        </div>
      )}
    </Card>
  );
}

function Plot({ title, kind, labels, series, tick, counts }: Plotted) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const drawn = JSON.stringify([useMedia("(prefers-color-scheme: dark)"), kind, labels, series]);
  // biome-ignore lint/correctness/useExhaustiveDependencies: It is drawn again only when `drawn` differs.
  useEffect(() => {
    if (!canvas.current) return;
    const style = getComputedStyle(canvas.current);
    const token = (name: string) => style.getPropertyValue(`--${name}`);
    const font = { family: style.fontFamily, size: 12 };
    const axis = { stacked: kind === "bar", border: { display: false } };
    const ticks = { color: token("muted"), font, maxRotation: 0 };
    const datasets = series.map(({ name, colour, dashed, heights }) => ({
      label: name,
      data: heights,
      backgroundColor: token(`usage-${colour}`),
      ...(kind === "bar"
        ? { maxBarThickness: 36, borderRadius: 2 }
        : {
            borderColor: token(`usage-${colour}`),
            borderWidth: dashed ? 1.5 : 2,
            borderDash: dashed ? [4, 4] : [],
            // A value between two gaps has no line.
            pointRadius: heights.map((_, at) => (heights[at - 1] == null && heights[at + 1] == null ? 3 : 0)),
            pointStyle: dashed ? ("triangle" as const) : ("circle" as const),
          }),
    }));
    const chart = new Chart(canvas.current, {
      type: kind,
      data: { labels, datasets },
      options: {
        maintainAspectRatio: false,
        animation: false,
        interaction: { mode: "index", intersect: false },
        scales: {
          x: { ...axis, offset: true, grid: { display: false }, ticks: { ...ticks, autoSkipPadding: 24 } },
          y: {
            ...axis,
            beginAtZero: true,
            grid: { drawTicks: false, color: token("border") },
            ticks: {
              ...ticks,
              ...(counts && { precision: 0 }),
              padding: 8,
              maxTicksLimit: 6,
              callback: (height) => tick(Number(height)),
            },
          },
        },
        plugins: {
          tooltip: {
            titleFont: font,
            bodyFont: font,
            boxPadding: 4,
            callbacks: {
              label: ({ dataset, datasetIndex, dataIndex }) =>
                `${dataset.label}: ${series[datasetIndex]?.texts[dataIndex]}`,
            },
          },
        },
      },
    });
    return () => chart.destroy();
  }, [drawn]);
  return (
    <div className="usage-plot">
      <canvas
        ref={canvas}
        role="img"
        aria-label={`A chart of ${title.toLowerCase()}, ${labels[0]} to ${labels.at(-1)}`}
      />
    </div>
  );
}
