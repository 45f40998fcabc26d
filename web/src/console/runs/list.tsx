/** The page of all runs. */

import "../conversations/watch.css";
import { ListChecks, Play, SearchX } from "lucide-react";
import { useState } from "react";
import { path } from "../api";
import { AppFilter } from "../apps/filter";
import { Origin } from "../conversations/parties";
import { Status } from "../conversations/tool";
import { useMe } from "../me";
import { useSearch } from "../router";
import { Button, Empty, Loaded, More, PageHeader, Select, Table, Time, usePages } from "../ui";
import { durationOf, type Trigger, triggerOf } from "./run";
import { Starting } from "./starting";

interface Row {
  id: string;
  app: string;
  status: string;
  trigger: Trigger;
  created_at: string;
  ended_at: string | null;
}

const STATUSES = [
  { value: "", label: "Any status" },
  ...["Queued", "Running", "Waiting", "Done", "Failed"].map((label) => ({ value: label.toLowerCase(), label })),
];

export default function Runs() {
  const talks = useMe().can("talk");
  const [app, setApp] = useSearch("app");
  const [status, setStatus] = useSearch("status");
  const [starting, setStarting] = useState(false);
  const pages = usePages<{ runs: Row[]; next: string | null }>("/runs", { app, status }, 2000);
  const filtered = Boolean(app || status);
  const href = ({ id }: Row) => path`#/runs/${id}`;
  const link = (run: Row) => (
    <a className="mono" href={href(run)}>
      {run.id.slice(0, 8)}
    </a>
  );
  return (
    <>
      <PageHeader title="Runs" description="Work that apps do in the background, with no user there.">
        {talks && (
          <Button kind="primary" icon={Play} onClick={() => setStarting(true)}>
            Start a run
          </Button>
        )}
      </PageHeader>
      {(filtered || Boolean(pages.data?.[0]?.runs.length) || pages.loading) && (
        <div className="row">
          <AppFilter value={app} onChange={setApp} />
          <Select aria-label="Status" value={status} onChange={setStatus} options={STATUSES} />
        </div>
      )}
      <Loaded from={pages}>
        {(all) =>
          all[0]?.runs.length ? (
            <Table
              label="Runs"
              rows={all.flatMap((page) => page.runs)}
              rowKey={({ id }) => id}
              href={href}
              columns={[
                { title: "Run", cell: link },
                { title: "App", cell: (run) => <Origin app={run.app} /> },
                { title: "Status", cell: (run) => <Status of={run.status} /> },
                { title: "Trigger", minor: true, cell: (run) => triggerOf(run.trigger) },
                { title: "Started", minor: true, cell: (run) => <Time at={run.created_at} /> },
                { title: "Took", kind: "number", minor: true, cell: (run) => durationOf(run) ?? "–" },
              ]}
            />
          ) : filtered ? (
            <Empty icon={SearchX} title="No run is like that" />
          ) : (
            <Empty icon={ListChecks} title="No runs yet">
              A schedule, a webhook, an email or the API starts one, and it appears here with all that it did.
            </Empty>
          )
        }
      </Loaded>
      <More of={pages} />
      {starting && <Starting app={app} onClose={() => setStarting(false)} />}
    </>
  );
}
