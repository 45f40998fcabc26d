/** The server's companies, for its owners. */

import { Pencil, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { api, path, ROOT, reload, useApi } from "../api";
import { useMe } from "../me";
import { Badge, Button, Dialog, Field, Input, Loaded, Menu, MenuItem, Notice, Table, Time, toast } from "../ui";
import { CompanyPlan } from "../usage/plans";
import { HandOver } from "./once";

export interface Company {
  name: string;
  title: string;
  subdomain: string | null;
  url: string;
  users: number;
  apps: number;
  created_at: string;
}

const useCompanies = () => useApi<{ companies: Company[]; domain: string | null }>("/companies");
const refresh = () => Promise.all([reload("/companies"), reload("/me")]);

/** By its path, since an owner's cookie does not go to its subdomain. */
function consoleOf(name: string, from: string): string {
  const server = from === "default" ? ROOT : new URL("../../", ROOT);
  return new URL(name === "default" ? "console/" : `c/${name}/console/`, server).href;
}

export function Companies() {
  const here = useMe().company.name;
  const all = useCompanies();
  const [adding, setAdding] = useState(false);
  const [changing, setChanging] = useState<Company>();
  const [deleting, setDeleting] = useState<Company>();

  const named = ({ name, title, url }: Company) => (
    <div className="admin-names">
      <span className="row">
        <a href={consoleOf(name, here)}>
          <strong>{title}</strong>
        </a>
        {name === here && <Badge>You are here</Badge>}
      </span>
      <small>{url}</small>
    </div>
  );
  const actions = (company: Company) => (
    <Menu label={`Actions for ${company.title}`}>
      <MenuItem icon={Pencil} onClick={() => setChanging(company)}>
        Change
      </MenuItem>
      {company.name !== "default" && (
        <MenuItem icon={Trash2} danger onClick={() => setDeleting(company)}>
          Delete
        </MenuItem>
      )}
    </Menu>
  );
  return (
    <>
      <div className="spread">
        <p className="muted">Each has its own apps, conversations and users. As an owner, you can open any of them.</p>
        <Button kind="primary" icon={Plus} onClick={() => setAdding(true)}>
          New company
        </Button>
      </div>
      <Loaded from={all}>
        {({ companies }) => (
          <Table
            label="Companies"
            rows={companies}
            rowKey={({ name }) => name}
            columns={[
              { title: "Company", cell: named },
              { title: "Plan", minor: true, cell: ({ name }) => <CompanyPlan company={name} /> },
              { title: "Apps", minor: true, cell: ({ apps }) => apps },
              { title: "Users", minor: true, cell: ({ users }) => users },
              { title: "Made", minor: true, cell: ({ created_at }) => <Time at={created_at} /> },
              { title: "Actions", kind: "actions", cell: actions },
            ]}
          />
        )}
      </Loaded>
      {adding && <NewCompany onClose={() => setAdding(false)} />}
      {changing && <Change company={changing} onClose={() => setChanging(undefined)} />}
      {deleting && <Delete company={deleting} onClose={() => setDeleting(undefined)} />}
    </>
  );
}

const LABEL = {
  className: "mono",
  maxLength: 40,
  pattern: "[a-z0-9]([a-z0-9\\-]*[a-z0-9])?",
  title: "Small Latin letters, digits and hyphens",
  spellCheck: false,
};
const labelFrom = (title: string) => (title.toLowerCase().match(/[a-z0-9]+/g) ?? []).join("-");

function Subdomain(control: { value: string; onChange(value: string): void }) {
  const domain = useCompanies().data?.domain;
  if (!domain) return null;
  const hint = `Point ${control.value || "SUBDOMAIN"}.${domain} at this server, and give it a certificate.`;
  return (
    <Field label="Subdomain" optional hint={hint}>
      <Input {...LABEL} {...control} />
    </Field>
  );
}

export function NewCompany({ onClose }: { onClose(made: boolean): void }) {
  const [title, setTitle] = useState("");
  const [typed, setName] = useState<string>();
  const [subdomain, setSubdomain] = useState("");
  const [admin, setAdmin] = useState("");
  const [link, setLink] = useState<string>();
  const name = typed ?? labelFrom(title);

  async function make() {
    const made = await api.post<{ link: string }>("/companies", { name, title, subdomain: subdomain || null, admin });
    await reload("/companies");
    setLink(made.link);
    return false;
  }

  if (link) return <HandOver email={admin} link={link} onClose={() => onClose(true)} />;
  return (
    <Dialog title="New company" action="Make the company" onSubmit={make} onClose={() => onClose(false)}>
      <p className="muted">It gets apps, conversations and users of its own, and sees nothing of yours.</p>
      <Field label="Title">
        <Input required maxLength={80} value={title} onChange={setTitle} />
      </Field>
      <Field label="Name" hint={`Its addresses begin with /c/${name || "NAME"}. This cannot be changed.`}>
        <Input required {...LABEL} value={name} onChange={setName} />
      </Field>
      <Subdomain value={subdomain} onChange={setSubdomain} />
      <Field label="Its first admin's e-mail" hint="You will get a link to hand over.">
        <Input required type="email" autoComplete="off" value={admin} onChange={setAdmin} />
      </Field>
    </Dialog>
  );
}

function Change({ company, onClose }: { company: Company; onClose(): void }) {
  const [title, setTitle] = useState(company.title);
  const [subdomain, setSubdomain] = useState(company.subdomain ?? "");

  async function save() {
    const moved = subdomain !== (company.subdomain ?? "");
    await api.patch(path`/companies/${company.name}`, { title, ...(moved && { subdomain: subdomain || null }) });
    await refresh();
  }

  return (
    <Dialog title={`Change ${company.title}`} onSubmit={save} onClose={onClose}>
      <Field label="Title">
        <Input required maxLength={80} value={title} onChange={setTitle} />
      </Field>
      <Subdomain value={subdomain} onChange={setSubdomain} />
    </Dialog>
  );
}

function Delete({ company: { name, title }, onClose }: { company: Company; onClose(): void }) {
  const here = useMe().company.name;
  const [typed, setTyped] = useState("");

  async function remove() {
    if (typed !== name) throw new Error(`That is not ${name}, so nothing was deleted.`);
    await api.delete(path`/companies/${name}`);
    if (name === here) return location.assign(consoleOf("default", here));
    await refresh();
    toast(`Deleted ${title}.`);
  }

  return (
    <Dialog title={`Delete ${title}?`} action="Delete" danger onSubmit={remove} onClose={onClose}>
      <Notice tone="warning">Its apps, conversations, recordings, knowledge, users and keys go for good.</Notice>
      <Field label={`Type ${name} to confirm`}>
        <Input required className="mono" autoComplete="off" spellCheck={false} value={typed} onChange={setTyped} />
      </Field>
    </Dialog>
  );
}
