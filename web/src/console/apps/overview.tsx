/** The page of one app: how to reach it, what is wrong with it, and the way into the builder. */

import "./apps.css";
import { Download, ExternalLink, MessagesSquare, Trash2, Workflow } from "lucide-react";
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
  Menu,
  MenuItem,
  Message,
  Notice,
  PageHeader,
  Table,
  Time,
  toast,
} from "../ui";
import type { App } from "./app";
import { channelOf, Status } from "./badges";
import { Embedding } from "./embedding";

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
            {app.conflicts.length > 0 && <Conflicts app={app} />}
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

function Troubles({ app }: { app: App }) {
  return (
    <>
      {app.error && (
        <Notice tone="bad" title="It could not start">
          {app.error}
        </Notice>
      )}
      {app.status === "stopped" && (
        <Notice title="The server was started without this app's file">
          Start the server with the file again, or publish the app from the builder to run it without.
        </Notice>
      )}
      {app.warnings.length > 0 && (
        <Notice tone="warning" title="Worth a look">
          {app.warnings.map(({ path, message }) => (
            <p key={`${path} ${message}`}>
              <code>{path.join(".")}</code>: <Message>{message}</Message>
            </p>
          ))}
        </Notice>
      )}
    </>
  );
}

function Conflicts({ app }: { app: App }) {
  async function dismiss() {
    await api.delete(path`/apps/${app.name}/conflicts`);
    await reload("/apps");
  }
  const shown = (value: unknown) =>
    value == null ? (
      <span className="muted">Not set</span>
    ) : (
      <pre className="apps-value">{typeof value === "string" ? value : JSON.stringify(value, null, 2)}</pre>
    );
  return (
    <Card
      flush
      title="Conflicts with its file"
      description="These were changed both here and in the file, and the file has won. Earlier versions keep what was set here."
      actions={useMe().can("build") && <Button onClick={dismiss}>Mark as seen</Button>}
    >
      <Table
        label="Conflicts"
        rows={app.conflicts}
        rowKey={(conflict) => JSON.stringify(conflict)}
        columns={[
          {
            title: "Setting",
            cell: ({ path, reason }) => (
              <>
                <code>{path.join(".") || "The whole app"}</code>
                {reason && (
                  <p className="muted">
                    <Message>{reason}</Message>
                  </p>
                )}
              </>
            ),
          },
          { title: "Set here", cell: (conflict) => shown(conflict.console) },
          { title: "In the file", cell: (conflict) => shown(conflict.file) },
        ]}
      />
    </Card>
  );
}

function Channels({ app }: { app: App }) {
  return (
    <Card title="Channels" description="How people reach it. Telephone lines and messengers are added in the builder.">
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
  const bases = Object.keys(knowledge);
  return (
    <Card title="About">
      <Facts
        facts={{
          Version: app.version,
          Published: <Time at={app.updated_at} />,
          Source: app.source === "file" ? "A file on the server" : "Made here",
          Language: language,
          Model: app.agents.length > 0 && (named.join(", ") || "Embedded"),
          Agents: app.agents.join(", ") || null,
          Triggers: Object.keys(triggers).join(", ") || null,
          Knowledge: bases.length > 0 && <Links names={bases} href={(base) => path`#/knowledge/${app.name}/${base}`} />,
        }}
      />
    </Card>
  );
}
