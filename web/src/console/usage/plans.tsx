/** The Admin page's tab of plans, with what each company has spent. */

import { Pencil, Plus, Trash2, Wallet } from "lucide-react";
import { useState } from "react";
import { api, path, reload, useApi } from "../api";
import { useMe } from "../me";
import {
  attempt,
  Badge,
  Button,
  Card,
  confirm,
  counted,
  Empty,
  exactly,
  Loaded,
  Notice,
  Select,
  Table,
  toast,
} from "../ui";
import { Gauge, Spent } from "./limit";
import { PlanEditor } from "./plan-editor";
import type { Budget, Money, Plan, Spending } from "./report";

type Listed = Plan & { companies: string[] };

const usePlans = () => useApi<{ plans: Listed[] }>("/plans");
const refresh = () => Promise.all([reload("/plans"), reload("/spending"), reload("/budget")]);

export function Plans() {
  const { several_companies, company } = useMe();
  const all = usePlans();
  const currency = useApi<Budget>("/budget").data?.currency ?? "USD";
  const [editing, setEditing] = useState<{ plan?: Plan }>();
  const add = (
    <Button kind="primary" icon={Plus} onClick={() => setEditing({})}>
      New plan
    </Button>
  );

  async function remove({ name, title, companies }: Listed) {
    if (companies.length) throw new Error(`${title || name} is in use. Choose another plan under Spending first.`);
    const text = "What was used on it keeps its prices.";
    if (!(await confirm({ title: `Delete ${title || name}?`, text, action: "Delete", danger: true }))) return;
    await api.delete(path`/plans/${name}`);
    await refresh();
  }

  const amount = (title: string, read: (plan: Plan) => Money | null, minor = true) => ({
    title,
    minor,
    kind: "number" as const,
    cell: (plan: Plan) => {
      const value = read(plan);
      return value === null ? <span className="muted">None</span> : exactly(value, plan.currency);
    },
  });
  const actions = (plan: Listed) => {
    const title = plan.title || plan.name;
    return (
      <div className="row">
        <Button kind="quiet" small icon={Pencil} label={`Change ${title}`} onClick={() => setEditing({ plan })} />
        <Button kind="quiet" small icon={Trash2} label={`Delete ${title}`} onClick={() => remove(plan)} />
      </div>
    );
  };
  return (
    <>
      <Loaded from={all}>
        {({ plans }) =>
          plans.length ? (
            <>
              <Card title="Plans" description="Prices, and how much may be spent." actions={add} flush>
                <Table
                  label="Plans"
                  rows={plans}
                  rowKey={({ name }) => name}
                  columns={[
                    { title: "Name", cell: ({ name, title }) => <span className="table-name">{title || name}</span> },
                    amount("Monthly limit", (plan) => plan.monthly_limit, false),
                    amount("Daily limit", (plan) => plan.daily_limit),
                    amount("Audio minute", (plan) => plan.audio_minute),
                    { title: "Models' prices", minor: true, cell: pricing },
                    { title: "Actions", kind: "actions", cell: actions },
                  ]}
                />
              </Card>
              {several_companies && plans.some(isLoose) && (
                <Notice
                  tone="warning"
                  title={`No price for any other model: ${plans
                    .filter(isLoose)
                    .map(({ name, title }) => title || name)
                    .join(", ")}`}
                >
                  A model that a plan does not price counts towards its limit only as the company's app states. Add a
                  price for * to count them all.
                </Notice>
              )}
              <Companies />
            </>
          ) : (
            <div className="panel-card">
              <Empty icon={Wallet} title="No plans yet" action={add}>
                A plan has a spending limit, and can set the prices of models and of audio. With none there is no limit.
              </Empty>
            </div>
          )
        }
      </Loaded>
      {editing && (
        <PlanEditor
          plan={editing.plan}
          taken={all.data?.plans.map(({ name }) => name) ?? []}
          currency={currency}
          firstFor={several_companies || all.data?.plans.length ? undefined : company.name}
          onSaved={refresh}
          onClose={() => setEditing(undefined)}
        />
      )}
    </>
  );
}

const isLoose = ({ monthly_limit, daily_limit, models }: Plan) =>
  (monthly_limit ?? daily_limit) !== null && !("*" in models);

function pricing({ models }: Plan): string {
  const named = Object.keys(models).filter((model) => model !== "*").length;
  if ("*" in models) return named ? `${counted(named, "model")}, and any other` : "One for any model";
  return named ? counted(named, "model") : "As each app states";
}

function Companies() {
  const several = useMe().several_companies;
  return (
    <Card title="Spending" description="This month, in UTC." flush>
      <Loaded from={useApi<Spending>("/spending", { everyMs: 15_000 })}>
        {({ companies }) => (
          <Table
            label="Spending"
            rows={companies}
            rowKey={({ name }) => name}
            columns={[
              several && {
                title: "Company",
                cell: ({ name, title }) => <span className="table-name">{title || name}</span>,
              },
              { title: "Plan", cell: ({ name }) => <CompanyPlan company={name} /> },
              {
                title: "Spent",
                cell: ({ name, budget }) => (
                  <div className="usage-allowance">
                    <div className="row">
                      <Spent allowance={budget.allowances[0]} currency={budget.currency} />
                      {budget.limit_reached && (
                        <Badge tone="bad" title={budget.limit_reached}>
                          At its limit
                        </Badge>
                      )}
                    </div>
                    <Gauge allowance={budget.allowances[0]} label={`Spent by ${name}`} />
                  </div>
                ),
              },
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}

/** Shows a company's plan, and changes it. */
export function CompanyPlan({ company }: { company: string }) {
  const plans = usePlans().data?.plans;
  if (!plans?.length) return <span className="muted">{plans && "No plan"}</span>;
  const choose = async (plan: string) => {
    await api.put(path`/companies/${company}/plan`, { plan: plan || null });
    await refresh();
    toast("The plan has been changed.");
  };
  return (
    <Select
      className="usage-plan"
      aria-label={`The plan of ${company}`}
      value={plans.find(({ companies }) => companies.includes(company))?.name ?? ""}
      onChange={(plan) => attempt(() => choose(plan))}
      options={[
        { value: "", label: "No plan" },
        ...plans.map(({ name, title }) => ({ value: name, label: title || name })),
      ]}
    />
  );
}
