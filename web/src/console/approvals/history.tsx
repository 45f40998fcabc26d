/** The approvals that have been decided or have expired, newest first, each with its signed record. */

import { History as HistoryIcon } from "lucide-react";
import { useState } from "react";
import { inOrder } from "../../widget/card";
import { apiUrl, path, useApi } from "../api";
import { nameOf, Origin } from "../conversations/parties";
import { Badge, Code, Dialog, Empty, Facts, Loaded, More, moment, Table, Time, useMedia, usePages } from "../ui";
import { type Approval, Arguments } from "./deciding";

export interface Page {
  approvals: Approval[];
  next: string | null;
}

export function Whose({ approval: { session, app, channel, user } }: { approval: Approval }) {
  const run = channel === "run";
  return (
    <>
      <Origin app={app} channel={channel} />
      <a className="clipped" href={run ? path`#/runs/${session}` : path`#/conversations/${session}`}>
        {run ? `Run ${session.slice(0, 8)}` : `Conversation with ${nameOf(user, session)}`}
      </a>
    </>
  );
}

export function Outcome({ approval: { status, operator } }: { approval: Approval }) {
  if (status === "pending") return null;
  if (status === "expired") return <Badge>Expired</Badge>;
  const approved = status === "approved";
  return (
    <Badge tone={approved ? "good" : "bad"}>
      <span className="clipped">{`${approved ? "Approved" : "Refused"} by ${operator}`}</span>
    </Badge>
  );
}

export function History({ app }: { app: string }) {
  const pages = usePages<Page>("/approvals", { app, status: "closed", newest_first: true }, 5000);
  const [opened, open] = useState<Approval>();
  const narrow = useMedia("(width <= 800px)");
  const question = (approval: Approval) => (
    <>
      <button type="button" className="watch-link" onClick={() => open(approval)}>
        {inOrder(approval.text)}
      </button>
      <small className="approval-about">
        <Whose approval={approval} />
      </small>
      {narrow && <Outcome approval={approval} />}
    </>
  );
  return (
    <>
      <Loaded from={pages}>
        {(all) =>
          all[0]?.approvals.length ? (
            <Table
              label="History"
              rows={all.flatMap((page) => page.approvals)}
              rowKey={({ call }) => call}
              columns={[
                { title: "Question", cell: question },
                { title: "Tool", minor: true, cell: ({ tool }) => <code>{tool}</code> },
                !narrow && { title: "Outcome", cell: (approval) => <Outcome approval={approval} /> },
                { title: "Asked", minor: true, cell: ({ asked_at }) => <Time at={asked_at} /> },
              ]}
            />
          ) : (
            <Empty icon={HistoryIcon} title="Nothing has been decided yet" />
          )
        }
      </Loaded>
      <More of={pages} />
      {opened && <Record approval={opened} onClose={() => open(undefined)} />}
    </>
  );
}

function Record({ approval, onClose }: { approval: Approval; onClose(): void }) {
  const signed = useApi<Approval>(approval.status === "approved" ? path`/approvals/${approval.call}` : null);
  const exact = (at: string | null) => at && moment(at);
  const facts = {
    Question: inOrder(approval.text),
    Tool: <code>{approval.tool}</code>,
    Outcome: <Outcome approval={approval} />,
    Asked: exact(approval.asked_at),
    Decided: exact(approval.decided_at),
  };
  return (
    <Dialog wide title="Approval" onClose={onClose}>
      <Facts facts={facts} />
      <Arguments values={approval.arguments} />
      {approval.status === "approved" && (
        <Loaded from={signed}>
          {({ record }) => (
            <div className="watch-values">
              <h3>Signed record</h3>
              <Code text={record ?? ""} label="Copy the record" />
              <small>
                It is a JWT, which anyone can verify with{" "}
                <a href={apiUrl("/jwks.json")} target="_blank" rel="noreferrer">
                  the public key
                </a>
                .
              </small>
            </div>
          )}
        </Loaded>
      )}
    </Dialog>
  );
}
