/** The page of what the company has used, and what that has cost. */

import { ChartColumn, Download } from "lucide-react";
import { download, query, useApi } from "../api";
import { publishedName, settingsOf } from "../apps/app";
import { AppFilter, useAppNames } from "../apps/filter";
import { useMe } from "../me";
import { useSearch } from "../router";
import { Button, brief, Empty, Input, Links, Loaded, Notice, PageHeader, Select } from "../ui";
import { CostChart, LatencyChart, VolumeChart } from "./charts";
import { LimitCard } from "./limit";
import { labelOf, PERIODS, periodOf, stepOf } from "./periods";
import type { Usage } from "./report";
import { Apps, Items, Totals } from "./tables";
import "./usage.css";

export default function UsagePage() {
  const setsPlans = useMe().can("host");
  const [period, setPeriod] = useSearch("period");
  const [app, setApp] = useSearch("app");
  const [from, setFrom] = useSearch("since");
  const [to, setTo] = useSearch("until");
  const isCustom = period === "custom";
  const usual = periodOf(period);
  const [since, until] = [(isCustom && from) || usual.since, (isCustom && to) || usual.until];
  const timezone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const asked = query({ since, until, by: stepOf(since, until), timezone, app });
  const report = useApi<Usage>(`/usage${asked}`, { everyMs: 30_000, keepPrevious: true });
  const hrefOf = (app: string) => `#/usage${query({ period, app, since: from, until: to })}`;

  return (
    <>
      <PageHeader title="Usage" description="What your apps have used, what it cost, and how soon they answered.">
        <div className="row usage-filters">
          <AppFilter value={app} also={report.data?.apps.map((each) => each.app)} onChange={setApp} />
          <Select aria-label="Period" value={period} onChange={setPeriod} options={PERIODS} />
          {isCustom && <Input type="date" aria-label="First day" value={since} max={until} onChange={setFrom} />}
          {isCustom && <Input type="date" aria-label="Last day" value={until} min={since} onChange={setTo} />}
          <Button icon={Download} onClick={() => download(`/usage.csv${asked}`, `usage-${since}-${until}.csv`)}>
            Export CSV
          </Button>
        </div>
      </PageHeader>
      <Loaded from={report}>
        {(usage) => {
          const days = new Set(usage.series.map(({ start }) => start.slice(0, 10))).size;
          const step = days < usage.series.length ? "hour" : "day";
          const labels = usage.series.map(({ start }) => labelOf(start, step, days > 1));
          const isUsed = usage.apps.length > 0;
          return (
            <>
              <Warnings usage={usage} />
              {isUsed && <Totals usage={usage} />}
              <div className="columns usage-pair">
                {isUsed ? (
                  <CostChart usage={usage} labels={labels} />
                ) : (
                  <div className="panel-card">
                    <Empty icon={ChartColumn} title="Nothing was used in this period">
                      Tokens, call minutes and tools appear here as soon as an app is talked to.
                    </Empty>
                  </div>
                )}
                <LimitCard budget={usage.budget} setsPlans={setsPlans} />
              </div>
              {isUsed && (
                <div className="tiles usage-halves">
                  <VolumeChart usage={usage} labels={labels} />
                  <LatencyChart usage={usage} labels={labels} />
                </div>
              )}
              {isUsed && !app && <Apps usage={usage} href={hrefOf} />}
              {usage.items.length > 0 && <Items items={usage.items} />}
            </>
          );
        }}
      </Loaded>
    </>
  );
}

function Warnings({ usage: { budget, totals, apps, items, currency } }: { usage: Usage }) {
  const unpriced = apps.filter((each) => each.app && each.unpriced_tokens).map(({ app }) => publishedName(app));
  const existing = useAppNames().filter((app) => unpriced.includes(app));
  const others = new Set(items.flatMap((each) => (each.currency && each.currency !== currency ? [each.currency] : [])));
  return (
    <>
      {budget.limit_reached && (
        <Notice tone="bad" title={budget.limit_reached}>
          Agents are turning users away, and runs are waiting. Operators can still take over and approve.
        </Notice>
      )}
      {totals.unpriced_tokens > 0 && (
        <Notice title={`${brief(totals.unpriced_tokens)} tokens have no price, and are not in the cost`}>
          A model's price counts from when it is given.
          {existing.length > 0 && (
            <>
              {" "}
              Give it in the settings of <Links names={existing} href={(app) => settingsOf(app, "Models")} />.
            </>
          )}
        </Notice>
      )}
      {others.size > 0 && (
        <Notice>{`What was priced in ${[...others].join(" and ")} is only in the last table, not in the totals.`}</Notice>
      )}
    </>
  );
}
