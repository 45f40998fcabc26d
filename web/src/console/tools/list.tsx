/** The page of the tools and MCP servers of all apps. They are edited in the builder. */

import "./tools.css";
import { Check, Minus, Pencil, Plug, SearchX, Wrench } from "lucide-react";
import { path, useApi } from "../api";
import { AppFilter } from "../apps/filter";
import { useMe } from "../me";
import { useSearch } from "../router";
import { Badge, Button, Card, counted, Empty, Loaded, Notice, PageHeader, SearchBox, Table } from "../ui";

interface Tool {
  app: string;
  name: string;
  kind: keyof typeof KINDS;
  description: string | null;
  used_by: string[];
  confirm: "user" | "operator" | null;
  read_only: boolean;
  error: string | null;
  functions: { name: string; description: string; allowed: boolean }[];
}

const KINDS = { python: "Python", http: "HTTP", mcp: "MCP", builtin: "Built-in" };

const pace = (all?: { tools: Tool[] }) => (all?.tools.some((tool) => tool.error) ? 1000 : 10_000);
const inBuilder = (tool: Tool) => path`#/apps/${tool.app}/build?tool=${tool.name}`;
const wordsOf = (tool: Tool) =>
  [tool.name, tool.description, ...tool.functions.map((each) => each.name)].join(" ").toLowerCase();

export default function Tools() {
  const tools = useApi<{ tools: Tool[] }>("/tools", { everyMs: pace });
  const [search, setSearch] = useSearch("search");
  const [app, setApp] = useSearch("app");
  return (
    <>
      <PageHeader
        title="Tools and MCP servers"
        description="What the agents of running apps can do, and who has to agree first."
      />
      <Loaded from={tools}>
        {({ tools }) => {
          if (!tools.length) {
            return (
              <Empty icon={Wrench} title="No tools yet" action={<Button href="#/apps">Choose an app</Button>}>
                A tool lets an agent look something up or act: an HTTP request, a built-in one, or the functions of an
                MCP server. Add one below an agent in an app's builder.
              </Empty>
            );
          }
          const found = tools.filter(
            (tool) => (!app || tool.app === app) && wordsOf(tool).includes(search.trim().toLowerCase()),
          );
          const [servers, others] = [
            found.filter(({ kind }) => kind === "mcp"),
            found.filter(({ kind }) => kind !== "mcp"),
          ];
          return (
            <>
              <div className="row">
                <SearchBox label="Search tools" value={search} onChange={setSearch} />
                <AppFilter value={app} onChange={setApp} />
              </div>
              {found.length === 0 && <Empty icon={SearchX} title="No tool fits that" />}
              {servers.map((server) => (
                <Server key={inBuilder(server)} server={server} />
              ))}
              {others.length > 0 && <Others tools={others} />}
            </>
          );
        }}
      </Loaded>
    </>
  );
}

function Server({ server }: { server: Tool }) {
  const { name, app, error, functions, used_by } = server;
  const allowed = functions.filter((each) => each.allowed).length;
  return (
    <Card>
      <div className="tools-server">
        <span className="emblem">
          <Plug aria-hidden />
        </span>
        <div className="grow">
          <div className="row">
            <h2>{name}</h2>
            <Badge tone={error ? "bad" : "good"} dot>
              {error ? "Not connected" : "Connected"}
            </Badge>
            <Consent tool={server} />
          </div>
          <small>
            MCP server in <a href={path`#/apps/${app}`}>{app}</a> ·{" "}
            {used_by.length ? `used by ${used_by.join(", ")}` : "not used"}
          </small>
        </div>
        <Edit tool={server} />
      </div>
      {error && <Notice tone="warning">{`It is not connected, and will be tried again: ${error}.`}</Notice>}
      {functions.length > 0 && (
        <details className="tools-functions">
          <summary>
            {allowed} of {counted(functions.length, "function")} allowed
          </summary>
          <ul>
            {functions.map(({ name, description, allowed }) => (
              <li key={name} data-allowed={allowed}>
                {allowed ? <Check role="img" aria-label="Allowed" /> : <Minus role="img" aria-label="Not allowed" />}
                <code>{name}</code>
                <small className="clipped" title={description}>
                  {description}
                </small>
              </li>
            ))}
          </ul>
        </details>
      )}
    </Card>
  );
}

function Others({ tools }: { tools: Tool[] }) {
  return (
    <Table
      label="Tools"
      stacks
      rows={tools}
      rowKey={inBuilder}
      columns={[
        {
          title: "Tool",
          cell: ({ name, description }) => (
            <>
              <span className="table-name">{name}</span>
              <small className="tools-description">{description}</small>
            </>
          ),
        },
        {
          title: "App",
          cell: ({ app }) => (
            <a className="table-short" href={path`#/apps/${app}`}>
              {app}
            </a>
          ),
        },
        { title: "Kind", minor: true, cell: ({ kind }) => <Badge>{KINDS[kind]}</Badge> },
        {
          title: "Used by",
          minor: true,
          cell: ({ used_by }) =>
            used_by.length ? (
              <span className="table-short">{used_by.join(", ")}</span>
            ) : (
              <span className="muted">Nobody</span>
            ),
        },
        { title: "Confirmation", cell: (tool) => <Consent tool={tool} /> },
        { title: "Actions", kind: "actions", cell: (tool) => <Edit tool={tool} /> },
      ]}
    />
  );
}

function Consent({ tool: { confirm, read_only } }: { tool: Tool }) {
  if (confirm) return <Badge tone="accent">{confirm === "user" ? "The user confirms" : "An operator confirms"}</Badge>;
  return read_only ? <Badge>Only reads</Badge> : <Badge tone="warning">Nobody confirms</Badge>;
}

function Edit({ tool }: { tool: Tool }) {
  return (
    useMe().can("build") && (
      <Button kind="quiet" icon={Pencil} label={`Edit ${tool.name} of ${tool.app}`} href={inBuilder(tool)} />
    )
  );
}
