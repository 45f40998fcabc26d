/** The page of one knowledge base: its documents, and a search to try. */

import "./knowledge.css";
import { Compass, RefreshCw, Trash2 } from "lucide-react";
import { api, path, reload, useApi } from "../api";
import { publishChange } from "../apps/app";
import { groupOf } from "../json";
import { useMe } from "../me";
import { navigate } from "../router";
import { Button, confirm, counted, Empty, Loaded, Menu, MenuItem, Notice, PageHeader } from "../ui";
import { Documents } from "./documents";
import { Trial } from "./search";
import { documentsIn, Indexing, type Summary } from "./summary";
import { Uploads } from "./uploads";

const pace = (all?: { bases: Summary[] }) => (all?.bases.some((base) => base.pending || base.error) ? 1000 : 0);

export default function Base({ app, base: name }: { app: string; base: string }) {
  const builds = useMe().can("build");
  const [all, own] = [path`/apps/${app}/knowledge`, path`/apps/${app}/knowledge/${name}`];
  const bases = useApi<{ bases: Summary[] }>(all, { everyMs: pace });
  const base = bases.data?.bases.find((each) => each.name === name);
  const changed = () => reload(all);
  const description = base && (
    <>
      {counted(documentsIn(base), "document")} and {counted(base.passages, "passage")}, in{" "}
      <a href={path`#/apps/${app}`}>{app}</a>
    </>
  );
  return (
    <>
      <PageHeader
        title={name}
        back={{ href: "#/knowledge", label: "Knowledge" }}
        badges={base && <Indexing base={base} />}
        description={description}
      >
        {builds && Boolean(base?.failed || base?.error) && (
          <Button icon={RefreshCw} onClick={() => api.post(`${own}/sync`).finally(changed)}>
            Index again
          </Button>
        )}
        {builds && base && (
          <Menu label="More">
            <MenuItem icon={Trash2} danger onClick={() => remove(app, name)}>
              Remove from {app}
            </MenuItem>
          </Menu>
        )}
      </PageHeader>
      <Loaded from={bases}>
        {() =>
          base ? (
            <>
              {base.error && (
                <Notice tone="bad" title="Indexing is held up, and will be tried again">
                  {base.error}
                </Notice>
              )}
              <div className="columns">
                <div className="stack">
                  {builds && <Uploads base={own} onUploaded={changed} />}
                  <Documents base={own} onDeleted={changed} />
                </div>
                <Trial base={own} />
              </div>
            </>
          ) : (
            <Empty icon={Compass} title={`${app} has no such knowledge base`} />
          )
        }
      </Loaded>
    </>
  );
}

async function remove(app: string, name: string) {
  const text = `This publishes a version of ${app} without it. Uploads are kept, for when an earlier version is restored.`;
  if (!(await confirm({ title: `Remove ${name}?`, text, action: "Remove", danger: true }))) return;
  await publishChange(app, `Removed the knowledge base ${name}`, ({ knowledge = {}, agents = {} }) => {
    const others = Object.entries(agents).map(([key, agent]): [string, object] => [
      key,
      { ...agent, knowledge: agent.knowledge?.filter((base) => base !== name) },
    ]);
    const { [name]: _, ...kept } = knowledge;
    return { knowledge: kept, agents: groupOf(others) };
  });
  navigate("#/knowledge", { replace: true });
}
