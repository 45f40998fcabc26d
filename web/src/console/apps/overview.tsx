/** The page of one app: how to reach it, what is wrong with it, and the way into the builder. */

import "./apps.css";
import { ChartColumn, Download, ExternalLink, MessagesSquare, Plus, Trash2, Workflow } from "lucide-react";
import { api, download, path, reload, useApi } from "../api";
import { useMe } from "../me";
import { navigate } from "../router";
import {
  Button,
  Card,
  Code,
  confirm,
  Facts,
  Links,
  Loaded,
  languageName,
  Menu,
  MenuItem,
  PageHeader,
  Time,
  toast,
} from "../ui";
import type { Budget } from "../usage/report";
import { type App, settingsOf } from "./app";
import { channelOf, Status } from "./badges";
import { Embedding } from "./embedding";
import { Troubles } from "./troubles";

export default function Overview({ name }: { name: string }) {
  const app = useApi<App>(path`/apps/${name}`);
  return (
    <>
      <PageHeader title={name} back={{ href: "#/apps", label: "Apps" }} badges={app.data && <Status app={app.data} />}>
        {app.data && <Actions app={app.data} />}
      </PageHeader>
      <Loaded from={app}>
        {(app) => (
          <>
            <Troubles app={app} />
            <div className="columns">
              <div className="stack">
                {app.embed && <Embedding app={app} embed={app.embed} />}
                <Channels app={app} />
              </div>
              <About app={app} />
            </div>
          </>
        )}
      </Loaded>
    </>
  );
}

function Actions({ app: { name, version, url, status, source } }: { app: App }) {
  const builds = useMe().can("build");
  async function remove() {
    const text =
      "Its versions, its knowledge and what it has stored go too, and conversations in progress end. Past conversations stay.";
    if (!(await confirm({ title: `Delete ${name}?`, text, action: "Delete", danger: true }))) return;
    await api.delete(path`/apps/${name}`);
    navigate("#/apps", { replace: true });
    toast(`Deleted ${name}.`);
    await reload("/apps");
  }
  return (
    <>
      <Menu label="More">
        <MenuItem icon={MessagesSquare} href={path`#/conversations?app=${name}`}>
          Its conversations
        </MenuItem>
        <MenuItem icon={ChartColumn} href={path`#/usage?app=${name}`}>
          Its usage
        </MenuItem>
        <MenuItem
          icon={Download}
          onClick={() => download(path`/apps/${name}/versions/${version}/yaml`, `${name}.yaml`)}
        >
          Export as YAML
        </MenuItem>
        {builds && (source === "console" || status === "stopped") && (
          <MenuItem icon={Trash2} danger onClick={remove}>
            Delete
          </MenuItem>
        )}
      </Menu>
      {url && status === "running" && (
        <Button icon={ExternalLink} href={url}>
          Open its page
        </Button>
      )}
      <Button kind="primary" icon={Workflow} href={path`#/apps/${name}/build`}>
        Open the builder
      </Button>
    </>
  );
}

function Channels({ app }: { app: App }) {
  const add = useMe().can("build") && (
    <Button icon={Plus} href={settingsOf(app.name, "Channels")}>
      Add a channel
    </Button>
  );
  return (
    <Card title="Channels" description="How people reach it: on the web, by telephone or in a messenger." actions={add}>
      {app.channels.map(({ name, address }) => {
        const { title, Icon, use } = channelOf(name);
        return (
          <div key={name} className="apps-channel">
            <span className="emblem tone-neutral">
              <Icon aria-hidden />
            </span>
            <div>
              <h3>{title}</h3>
              <small>{use}</small>
            </div>
            {address && <Code text={address} label={`Copy the ${title} address`} />}
          </div>
        );
      })}
    </Card>
  );
}

function About({ app }: { app: App }) {
  const { models = {}, knowledge = {}, triggers = {}, language = "en" } = app.definition;
  const named = Object.values(models).map((each) => (typeof each === "string" ? each : (each.model ?? each.local)));
  const budget = useApi<Budget>("/budget").data;
  const planned = Object.keys(budget?.plan?.models ?? {});
  const lacksPrice = (each: (typeof models)[string]) =>
    typeof each !== "string" && each.model && !each.price && !planned.includes(each.model);
  const unpriced = budget && !planned.includes("*") && Object.values(models).some(lacksPrice);
  const builds = useMe().can("build");
  const bases = Object.keys(knowledge);
  return (
    <Card title="About">
      <Facts
        facts={{
          Version: app.version,
          Published: <Time at={app.updated_at} />,
          Source: app.source === "file" ? "A file on the server" : "Made here",
          Language: languageName(language),
          Model: app.agents.length > 0 && (named.join(", ") || "Embedded"),
          Price: unpriced && builds && <a href={settingsOf(app.name, "Models")}>Give one, to see costs</a>,
          Agents: app.agents.join(", ") || null,
          Triggers: Object.keys(triggers).join(", ") || null,
          Knowledge: bases.length > 0 && <Links names={bases} href={(base) => path`#/knowledge/${app.name}/${base}`} />,
        }}
      />
    </Card>
  );
}
