/** The page of calls that wait for an operator, and of those that have been decided. */

import "../conversations/watch.css";
import "./approvals.css";
import { Inbox as InboxIcon } from "lucide-react";
import { useEffect, useId, useState } from "react";
import { inOrder } from "../../widget/card";
import { path, useApi } from "../api";
import { AppFilter } from "../apps/filter";
import { useMe } from "../me";
import { useSearch } from "../router";
import { Button, Empty, Failure, Loading, More, Notice, PageHeader, Tabs, Time, usePages, useVisible } from "../ui";
import { type Approval, Arguments, Deciding } from "./deciding";
import { History, Outcome, type Page, Whose } from "./history";

const TABS = [
  { value: "", label: "Waiting" },
  { value: "history", label: "History" },
];

export default function Approvals() {
  const [tab, setTab] = useSearch("tab");
  const [app, setApp] = useSearch("app");
  return (
    <>
      <PageHeader title="Approvals" description="What agents may do only once an operator has agreed.">
        <AppFilter value={app} onChange={setApp} />
      </PageHeader>
      <Tabs label="Approvals" value={tab} onChange={setTab} tabs={TABS} />
      {tab ? <History app={app} /> : <Waiting key={app} app={app} />}
    </>
  );
}

/** A card that has been settled keeps its place and size until it is cleared, and new ones go last. Nothing moves. */
function Waiting({ app }: { app: string }) {
  const pages = usePages<Page>("/approvals", { app, limit: 100 }, 2000);
  const [seen, setSeen] = useState<Approval[]>([]);
  const pending = new Map(pages.data?.flatMap((page) => page.approvals).map((each) => [each.call, each]));
  const fresh = [...pending.values()].filter(({ call }) => !seen.some((each) => each.call === call));
  if (fresh.length) setSeen([...seen, ...fresh]);
  const visible = useVisible();
  useEffect(() => {
    if (!visible) setSeen([]);
  }, [visible]);

  if (!pages.data) return pages.error ? <Failure error={pages.error} retry={pages.reload} /> : <Loading />;
  return (
    <>
      {seen.map((each) => (
        <Question key={each.call} asked={each} pending={pending.has(each.call)} done={pages.reload} />
      ))}
      {seen.length === 0 && (
        <Empty icon={InboxIcon} title="Nothing is waiting">
          When an agent calls a tool that needs an operator's approval, the question appears here by itself.
        </Empty>
      )}
      {pages.error && <Notice tone="warning">This may be out of date. {pages.error.message}</Notice>}
      {seen.length > pending.size && (
        <div className="more">
          <Button onClick={() => setSeen([])}>Clear the settled ones</Button>
        </div>
      )}
      <More of={pages} />
    </>
  );
}

function Question({ asked, pending, done }: { asked: Approval; pending: boolean; done(): unknown }) {
  const operates = useMe().can("operate");
  const heading = useId();
  const { data: settled, error } = useApi<Approval>(pending ? null : path`/approvals/${asked.call}`);
  return (
    <article className="panel-card approval" data-settled={!pending} aria-labelledby={heading}>
      <div>
        <h2 id={heading} dir="auto">
          {inOrder(asked.text)}
        </h2>
        <small className="approval-about">
          <span>
            Tool <code>{asked.tool}</code>
          </span>
          <Whose approval={asked} />
        </small>
      </div>
      <Arguments values={asked.arguments} />
      <div className="approval-foot">
        <small className="grow">
          Asked <Time at={asked.asked_at} />
          {pending && (
            <>
              , expires <Time at={asked.expires_at} />
            </>
          )}
        </small>
        {pending && operates && <Deciding call={asked.call} done={done} />}
        {settled && <Outcome approval={settled} />}
        {error?.status === 404 && <small>It has been deleted.</small>}
      </div>
    </article>
  );
}
