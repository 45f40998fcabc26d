/** What a company has spent against its plan's limits, and the plan's prices. */

import { Card, Cost, exactly, Facts } from "../ui";
import type { Allowance, Budget } from "./report";
import "./usage.css";

const NEARLY = 0.8;

export function Gauge({ allowance: { spent, limit }, label }: { allowance: Allowance; label: string }) {
  if (limit === null) return null;
  const used = Number(limit) ? Math.min(Number(spent) / Number(limit), 1) : 1;
  const tone = used >= 1 ? "bad" : used >= NEARLY ? "warning" : "accent";
  return <progress className={`usage-gauge tone-${tone}`} aria-label={label} value={used} />;
}

export function Spent({ allowance: { spent, limit }, currency }: { allowance: Allowance; currency: string }) {
  return (
    <span>
      <Cost amount={spent} currency={currency} />
      {limit !== null && <span className="muted"> of {exactly(limit, currency)}</span>}
    </span>
  );
}

export function LimitCard({
  budget: { plan, currency, allowances },
  setsPlans,
}: {
  budget: Budget;
  setsPlans: boolean;
}) {
  const limited = allowances.some(({ limit }) => limit !== null);
  const prices = Object.entries(plan?.models ?? {}).map(([model, { input, output }]) => [
    model === "*" ? "Any other model" : model,
    `${exactly(input, currency)} in, ${exactly(output, currency)} out`,
  ]);
  const audio = plan?.audio_minute && exactly(plan.audio_minute, currency);
  return (
    <Card title="Spending limit" description={plan ? `Plan: ${plan.title || plan.name}` : undefined}>
      {allowances.map((allowance) => {
        const label = allowance.period === "month" ? "This month" : "Today";
        return (
          <div key={label} className="usage-allowance">
            <div className="spread">
              <span>{label}</span>
              <strong>
                <Spent allowance={allowance} currency={currency} />
              </strong>
            </div>
            <Gauge allowance={allowance} label={`Spent ${label.toLowerCase()}`} />
          </div>
        );
      })}
      <small>
        {limited ? "For all apps together." : "There is no limit."} Months and days begin at midnight UTC.{" "}
        {setsPlans && <a href="#/admin/plans">{limited ? "Change the limit" : "Set a limit"}</a>}
      </small>
      {(prices.length > 0 || audio) && (
        <details className="usage-prices">
          <summary>The plan's prices</summary>
          <Facts facts={{ ...Object.fromEntries(prices), "An audio minute": audio }} />
          {prices.length > 0 && <small>A model's prices are for a million tokens.</small>}
        </details>
      )}
    </Card>
  );
}
