/** The page of the knowledge bases of all apps. */

import { BookOpen, Plus } from "lucide-react";
import { useState } from "react";
import { api, path, useGathered } from "../api";
import { type AppSummary, publishChange } from "../apps/app";
import { groupOf } from "../json";
import { useMe } from "../me";
import { navigate } from "../router";
import {
  Button,
  Checkbox,
  Choices,
  Dialog,
  Empty,
  Field,
  Input,
  Loaded,
  PageHeader,
  Select,
  Table,
  whole,
} from "../ui";
import { documentsIn, Indexing, type Summary } from "./summary";

async function gather() {
  const apps = (await api.get<{ apps: AppSummary[] }>("/apps")).apps.filter((app) => app.status === "running");
  const basesOf = async ({ name: app }: AppSummary) =>
    (await api.get<{ bases: Summary[] }>(path`/apps/${app}/knowledge`)).bases.map((base) => ({ ...base, app }));
  return { apps, bases: (await Promise.all(apps.map(basesOf))).flat() };
}

const whileIndexing = (all?: { bases: Summary[] }) => (all?.bases.some((base) => base.pending) ? 3000 : 0);

export default function Knowledge() {
  const builds = useMe().can("build");
  const all = useGathered("knowledge", gather, { everyMs: whileIndexing });
  const [adding, setAdding] = useState(false);
  const add = all.data?.apps.length ? (
    <Button kind="primary" icon={Plus} onClick={() => setAdding(true)}>
      New knowledge base
    </Button>
  ) : (
    <Button href="#/apps">Make an app first</Button>
  );
  const href = (base: Summary & { app: string }) => path`#/knowledge/${base.app}/${base.name}`;
  return (
    <>
      <PageHeader title="Knowledge" description="Documents that agents answer from, and name as their sources.">
        {builds && Boolean(all.data?.bases.length) && add}
      </PageHeader>
      <Loaded from={all}>
        {({ bases }) =>
          bases.length ? (
            <Table
              label="Knowledge bases"
              stacks
              rows={bases}
              rowKey={href}
              href={href}
              columns={[
                {
                  title: "Name",
                  cell: (base) => (
                    <a href={href(base)} className="table-name">
                      {base.name}
                    </a>
                  ),
                },
                { title: "App", cell: (base) => <span className="table-short">{base.app}</span> },
                { title: "Status", cell: (base) => <Indexing base={base} /> },
                { title: "Documents", kind: "number", minor: true, cell: (base) => whole(documentsIn(base)) },
                { title: "Passages", kind: "number", minor: true, cell: (base) => whole(base.passages) },
              ]}
            />
          ) : (
            <Empty icon={BookOpen} title="No knowledge bases yet" action={builds && add}>
              A knowledge base belongs to an app. Put your price lists, rules and manuals in one, and its agents find
              the passages that fit each question.
            </Empty>
          )
        }
      </Loaded>
      {adding && all.data && <NewBase apps={all.data.apps} onClose={() => setAdding(false)} />}
    </>
  );
}

function NewBase({ apps, onClose }: { apps: AppSummary[]; onClose(): void }) {
  const [app, setApp] = useState(apps[0]?.name ?? "");
  const [typed, setTyped] = useState("documents");
  const [search, setSearch] = useState<"meaning" | "words">("meaning");
  const [without, setWithout] = useState<string[]>([]);
  const agents = apps.find((each) => each.name === app)?.agents ?? [];

  async function create() {
    const name = typed.trim();
    await publishChange(app, `Added the knowledge base ${name}`, ({ knowledge = {}, agents = {} }) => {
      if (Object.hasOwn(knowledge, name)) throw new Error(`${app} already has a knowledge base of that name.`);
      const readers = Object.entries(agents).map(([key, agent]): [string, object] => [
        key,
        without.includes(key) ? agent : { ...agent, knowledge: [...(agent.knowledge ?? []), name] },
      ]);
      return {
        knowledge: { ...knowledge, [name]: search === "words" ? { embeddings: false } : {} },
        agents: groupOf(readers),
      };
    });
    navigate(path`#/knowledge/${app}/${name}`);
  }

  return (
    <Dialog title="New knowledge base" action="Create" onSubmit={create} onClose={onClose}>
      <Field label="App" hint="This publishes a new version of it.">
        <Select value={app} onChange={setApp} options={apps.map((each) => each.name)} />
      </Field>
      <Field label="Name" hint="Latin letters, digits, - and _.">
        <Input required maxLength={52} spellCheck={false} value={typed} onChange={setTyped} />
      </Field>
      <Choices
        label="How are passages found?"
        value={search}
        onChange={setSearch}
        options={[
          {
            value: "meaning",
            label: "By meaning and words",
            hint: "With a small model, which the server downloads once.",
          },
          {
            value: "words",
            label: "By words alone",
            hint: "With no model. A question has to use the document's words.",
          },
        ]}
      />
      {agents.map((agent) => (
        <Checkbox
          key={agent}
          label={`The agent ${agent} answers from it`}
          checked={!without.includes(agent)}
          onChange={(reads) => setWithout(reads ? without.filter((each) => each !== agent) : [...without, agent])}
        />
      ))}
    </Dialog>
  );
}
