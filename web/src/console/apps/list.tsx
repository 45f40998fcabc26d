/** The page of all apps. */

import "./apps.css";
import { Bot, FileUp, LayoutGrid, Plus, SearchX, Store } from "lucide-react";
import { useState } from "react";
import { path, useApi } from "../api";
import { useMe } from "../me";
import { useSearch } from "../router";
import { Button, counted, Empty, Loaded, PageHeader, SearchBox, Tile, Time } from "../ui";
import type { AppSummary } from "./app";
import { Channel, Conflicts, Status } from "./badges";
import { BlankApp, ImportedApp } from "./creating";

const FEW = 6;

export default function Apps() {
  const builds = useMe().can("build");
  const apps = useApi<{ apps: AppSummary[] }>("/apps", { everyMs: 15_000 });
  const [search, setSearch] = useSearch("search");
  const [making, setMaking] = useState<"blank" | "imported">();
  const ways = builds && (
    <>
      <Button icon={FileUp} onClick={() => setMaking("imported")}>
        Import
      </Button>
      <Button icon={Store} href="#/store">
        From a template
      </Button>
      <Button kind="primary" icon={Plus} onClick={() => setMaking("blank")}>
        New app
      </Button>
    </>
  );
  return (
    <>
      <PageHeader title="Apps" description="Agents, with their tools, their knowledge and the ways to reach them.">
        {Boolean(apps.data?.apps.length) && ways}
      </PageHeader>
      <Loaded from={apps}>
        {({ apps }) => {
          if (!apps.length) {
            return (
              <Empty icon={LayoutGrid} title="No apps yet" action={ways}>
                {builds
                  ? "Start with one agent and build on it, answer a template's questions, or import an app file."
                  : "They appear here once an editor has made one."}
              </Empty>
            );
          }
          const found = apps.filter((app) => app.name.toLowerCase().includes(search.trim().toLowerCase()));
          return (
            <>
              {(apps.length > FEW || search) && <SearchBox label="Search apps" value={search} onChange={setSearch} />}
              {found.length === 0 && <Empty icon={SearchX} title="No app has such a name" />}
              <div className="tiles">
                {found.map((app) => (
                  <AppTile key={app.name} app={app} />
                ))}
              </div>
            </>
          );
        }}
      </Loaded>
      {making === "blank" && <BlankApp onClose={() => setMaking(undefined)} />}
      {making === "imported" && <ImportedApp onClose={() => setMaking(undefined)} />}
    </>
  );
}

function AppTile({ app }: { app: AppSummary }) {
  const footer = (
    <>
      <span>Version {app.version}</span>
      <Time at={app.updated_at} />
    </>
  );
  const subtitle = `${counted(app.agents.length, "agent")} · ${app.source === "file" ? "From a file" : "Made here"}`;
  return (
    <Tile icon={Bot} title={app.name} subtitle={subtitle} href={path`#/apps/${app.name}`} footer={footer}>
      <div className="row">
        <Status app={app} />
        <Conflicts app={app} />
        {app.channels.map(({ name }) => (
          <Channel key={name} name={name} />
        ))}
      </div>
      {app.error && <p className="apps-error clipped">{app.error}</p>}
    </Tile>
  );
}
