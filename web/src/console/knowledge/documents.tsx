/** A knowledge base's documents, a page at a time, each with how far its indexing has got. */

import { FileText, Trash2 } from "lucide-react";
import { useState } from "react";
import { sizeIn, wordsFor } from "../../widget/words";
import { api, query, useApi } from "../api";
import { useMe } from "../me";
import { Badge, Button, Card, confirm, Empty, Loaded, Select, Table, Time, whole } from "../ui";

interface Document {
  id: string;
  name: string;
  uploaded: boolean;
  size: number;
  status: keyof typeof STATUSES;
  progress: number;
  passages: number;
  error: string | null;
  warning: string | null;
  updated_at: string;
}
interface Page {
  documents: Document[];
  next: string | null;
}

const STATUSES = {
  ready: ["good", "Ready"],
  indexing: ["info", "Indexing"],
  queued: ["neutral", "Queued"],
  failed: ["bad", "Failed"],
} as const;
const FILTERS = [
  { value: "", label: "All" },
  ...Object.entries(STATUSES).map(([value, [, label]]) => ({ value, label })),
];

const pace = (page?: Page) => (page?.documents.some(({ status }) => /indexing|queued/.test(status)) ? 500 : 0);

/** `base` is its path in the API. */
export function Documents({ base, onDeleted }: { base: string; onDeleted(): Promise<unknown> }) {
  const builds = useMe().can("build");
  const [{ status, cursors }, show] = useState({ status: "", cursors: [] as string[] });
  const page = useApi<Page>(`${base}/documents${query({ status, cursor: cursors.at(-1) })}`, { everyMs: pace });
  const next = page.data?.next;

  async function remove({ id, name }: Document) {
    const text = "Agents will no longer find its passages.";
    if (!(await confirm({ title: `Delete ${name}?`, text, action: "Delete", danger: true }))) return;
    await api.delete(`${base}/documents/${id}`);
    await onDeleted();
  }

  const actions = (
    <>
      {(next || cursors.length > 0) && (
        <>
          <Button disabled={!cursors.length} onClick={() => show({ status, cursors: cursors.slice(0, -1) })}>
            Previous
          </Button>
          <Button disabled={!next} onClick={() => next && show({ status, cursors: [...cursors, next] })}>
            Next
          </Button>
        </>
      )}
      <Select
        aria-label="Status"
        value={status}
        options={FILTERS}
        onChange={(status) => show({ status, cursors: [] })}
      />
    </>
  );
  return (
    <Card title="Documents" actions={actions} flush>
      <Loaded from={page}>
        {({ documents }) =>
          documents.length ? (
            <Table
              label="Documents"
              rows={documents}
              rowKey={(document) => document.id}
              columns={[
                { title: "Name", cell: (document) => <Named document={document} /> },
                { title: "Status", cell: (document) => <Status document={document} /> },
                { title: "Passages", kind: "number", minor: true, cell: ({ passages }) => whole(passages) },
                builds && {
                  title: "Actions",
                  kind: "actions",
                  cell: (each) =>
                    each.uploaded && (
                      <Button kind="quiet" icon={Trash2} label={`Delete ${each.name}`} onClick={() => remove(each)} />
                    ),
                },
              ]}
            />
          ) : (
            <Empty icon={FileText} title={status || cursors.length ? "No such documents" : "No documents yet"}>
              {!status && "Each is split into passages, which agents can find as soon as it is ready."}
            </Empty>
          )
        }
      </Loaded>
    </Card>
  );
}

function Named({ document: { name, size, uploaded, updated_at, error, warning } }: { document: Document }) {
  return (
    <div className="knowledge-name">
      <span className="table-name">{name}</span>
      <small>
        {sizeIn(wordsFor("en"), size)} · {uploaded ? <Time at={updated_at} /> : "one of the app's own files"}
      </small>
      {error && <small className="field-error">{error}</small>}
      {warning && <small className="knowledge-warning">{warning}</small>}
    </div>
  );
}

function Status({ document: { status, progress } }: { document: Document }) {
  const [tone, words] = STATUSES[status];
  return (
    <Badge tone={tone} dot>
      {words}
      {status === "indexing" && ` ${Math.floor(progress * 100)}%`}
    </Badge>
  );
}
