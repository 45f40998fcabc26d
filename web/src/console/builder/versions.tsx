/** An app's versions: the list, what differs between any two, restoring and exporting. */

import { Download, History } from "lucide-react";
import { useState } from "react";
import { api, download, path, reload, useApi } from "../api";
import { Badge, Button, confirm, Dialog, Loaded, Select, Time, toast } from "../ui";
import type { App } from "./published";
import type { Work } from "./work";

interface Page {
  versions: { number: number; created_at: string; author: string | null; note: string }[];
  next: string | null;
}

export function Versions({ work, readOnly, onClose }: { work: Work; readOnly: boolean; onClose(): void }) {
  const first = useApi<Page>(path`/apps/${work.app.name}/versions`);
  return (
    <Dialog wide title="Versions" onClose={onClose}>
      <Loaded from={first}>
        {(page) => <Listed key={page.versions[0]?.number} {...{ work, readOnly, onClose }} first={page} />}
      </Loaded>
    </Dialog>
  );
}

function Listed({ work, readOnly, first, onClose }: { work: Work; readOnly: boolean; first: Page; onClose(): void }) {
  const { name } = work.app;
  const [{ versions, next }, setPage] = useState(first);
  const live = versions[0]?.number ?? 1;
  const [[chosen, since], choose] = useState([live, live - 1]);
  const address = path`/apps/${name}/versions/${chosen}`;
  const changes = useApi<{ diff: string }>(`${address}/changes?since=${since}`, { keepPrevious: true });

  const more = async () => {
    const page = await api.get<Page>(path`/apps/${name}/versions?cursor=${next ?? ""}`);
    setPage({ versions: [...versions, ...page.versions], next: page.next });
  };
  const restore = async () => {
    const lost = work.changed ? " Undo brings back your unpublished changes." : "";
    if (
      !(await confirm({
        title: `Restore version ${chosen}?`,
        text: `It goes live at once, as a new version.${lost}`,
        action: "Restore",
      }))
    )
      return;
    work.replace(await api.post<App>(`${address}/restore`));
    void reload("/apps");
    toast(`Version ${chosen} is live again.`);
    onClose();
  };
  const others = [...new Set([...versions.map(({ number }) => number), since, 0])].filter(
    (number) => number !== chosen,
  );
  return (
    <div className="builder-pages builder-versions">
      <nav aria-label="Versions">
        {versions.map(({ number, created_at, author, note }) => (
          <button
            key={number}
            type="button"
            aria-current={number === chosen || undefined}
            onClick={() => choose([number, number - 1])}
          >
            <span className="row">
              Version {number} {number === live && <Badge tone="good">Live</Badge>}
            </span>
            {note && <small>{note}</small>}
            <small>
              {author ?? "The app's file"}, <Time at={created_at} />
            </small>
          </button>
        ))}
        {next && (
          <Button small onClick={more}>
            Earlier
          </Button>
        )}
      </nav>
      <div className="stack">
        <div className="row">
          <Select<string>
            aria-label="Compare with"
            value={`${since}`}
            options={others.map((number) => ({
              value: `${number}`,
              label: number ? `Compared with version ${number}` : "All of it",
            }))}
            onChange={(number) => choose([chosen, Number(number)])}
          />
          <span className="grow" />
          <Button icon={Download} onClick={() => download(`${address}/yaml`, `${name}.yaml`)}>
            Export YAML
          </Button>
          {!readOnly && chosen !== live && (
            <Button icon={History} onClick={restore}>
              Restore
            </Button>
          )}
        </div>
        <Loaded from={changes}>
          {({ diff }) => (diff ? <Diff text={diff} /> : <p className="muted">The two are the same.</p>)}
        </Loaded>
      </div>
    </div>
  );
}

function Diff({ text }: { text: string }) {
  const lines = text.trimEnd().split("\n").slice(3);
  return (
    <pre className="builder-diff">
      {lines.map((line, index) => {
        const Line = line.startsWith("+") ? "ins" : line.startsWith("-") ? "del" : "span";
        // biome-ignore lint/suspicious/noArrayIndexKey: A line has no identity but its place.
        return <Line key={index}>{line.startsWith("@@") ? "  ⋯" : `${line.charAt(0)} ${line.slice(1)}`}</Line>;
      })}
    </pre>
  );
}
