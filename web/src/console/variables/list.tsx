/** The page of the company's variables. The server never gives a secret's value back. */

import { Braces, LockKeyhole, Pencil, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { api, path, reload, useApi } from "../api";
import { useMe } from "../me";
import {
  Badge,
  Button,
  CopyButton,
  confirm,
  Dialog,
  Empty,
  Field,
  Input,
  Links,
  Loaded,
  PageHeader,
  Switch,
  Table,
  Textarea,
  Time,
  toast,
} from "../ui";

interface Variable {
  name: string;
  secret: boolean;
  value: string | null;
  updated_at: string;
  used_by: string[];
}

const reference = (name: string) => `\${${name}}`;

export default function Variables() {
  const builds = useMe().can("build");
  const all = useApi<{ variables: Variable[] }>("/variables");
  const [editing, setEditing] = useState<{ variable?: Variable }>();
  const names = all.data?.variables.map(({ name }) => name) ?? [];
  const add = builds && (
    <Button kind="primary" icon={Plus} onClick={() => setEditing({})}>
      New variable
    </Button>
  );

  async function remove({ name, used_by }: Variable) {
    if (used_by.length) throw new Error(`${name} is used by ${used_by.join(", ")}. Take it out of there first.`);
    const text = "An earlier version of an app that used it cannot be restored without it.";
    if (!(await confirm({ title: `Delete ${name}?`, text, action: "Delete", danger: true }))) return;
    await api.delete(path`/variables/${name}`);
    await all.reload();
  }

  const actions = (variable: Variable) => (
    <div className="row">
      <CopyButton text={reference(variable.name)} label={`Copy ${reference(variable.name)}`} />
      <Button
        kind="quiet"
        small
        icon={Pencil}
        label={`Change ${variable.name}`}
        onClick={() => setEditing({ variable })}
      />
      <Button kind="quiet" small icon={Trash2} label={`Delete ${variable.name}`} onClick={() => remove(variable)} />
    </div>
  );
  return (
    <>
      <PageHeader
        title="Variables"
        description={`Keys and settings that any of your apps can use, as ${reference("NAME")}.`}
      >
        {names.length > 0 && add}
      </PageHeader>
      <Loaded from={all}>
        {({ variables }) =>
          variables.length ? (
            <Table
              label="Variables"
              stacks
              rows={variables}
              rowKey={({ name }) => name}
              columns={[
                { title: "Name", cell: ({ name }) => <code className="table-name">{name}</code> },
                { title: "Value", cell: (variable) => <Value variable={variable} /> },
                {
                  title: "Used by",
                  minor: true,
                  cell: ({ used_by }) =>
                    used_by.length ? (
                      <Links names={used_by} href={(app) => path`#/apps/${app}`} />
                    ) : (
                      <span className="muted">No app</span>
                    ),
                },
                { title: "Changed", minor: true, cell: ({ updated_at }) => <Time at={updated_at} /> },
                builds && { title: "Actions", kind: "actions", cell: actions },
              ]}
            />
          ) : (
            <Empty icon={Braces} title="No variables yet" action={add}>
              Keep a key or an address in one place, and change it for every app at once. A secret is stored encrypted,
              and is left out of exports.
            </Empty>
          )
        }
      </Loaded>
      {editing && <Editor variable={editing.variable} taken={names} onClose={() => setEditing(undefined)} />}
    </>
  );
}

function Value({ variable: { secret, value } }: { variable: Variable }) {
  return secret ? (
    <Badge>
      <LockKeyhole aria-hidden />
      Secret
    </Badge>
  ) : (
    <div className="clipped" style={{ maxWidth: "max(26vw, 200px)" }}>
      {value || <span className="muted">Empty</span>}
    </div>
  );
}

function Editor({ variable, taken, onClose }: { variable?: Variable; taken: string[]; onClose(): void }) {
  const [name, setName] = useState(variable?.name ?? "");
  const [value, setValue] = useState(variable?.value ?? "");
  const [secret, setSecret] = useState(variable?.secret ?? true);
  const error = !/^([A-Za-z_]\w*)?$/.test(name)
    ? "Use Latin letters, digits and _, with no digit first."
    : !variable && taken.includes(name)
      ? "There is already a variable of that name."
      : null;

  async function save() {
    if (error) return false;
    await api.put(path`/variables/${name}`, { value, secret });
    await reload("/variables");
    toast(`Saved ${name}.`);
    return true;
  }

  const users = variable?.used_by.length ? ` It takes effect at once in ${variable.used_by.join(", ")}.` : "";
  const hint = `${variable?.secret ? "This replaces the present one, which cannot be shown." : ""}${users}`;
  const control = { value, onChange: setValue, spellCheck: false, maxLength: 32_000 };
  return (
    <Dialog title={variable ? `Change ${name}` : "New variable"} onSubmit={save} onClose={onClose}>
      {!variable && (
        <Field label="Name" hint={`An app uses it as ${reference(name || "NAME")}.`} error={error}>
          <Input
            required
            className="mono"
            maxLength={120}
            placeholder="CRM_KEY"
            spellCheck={false}
            value={name}
            onChange={setName}
          />
        </Field>
      )}
      <Field label="Value" hint={hint}>
        {secret ? (
          <Input required type="password" autoComplete="new-password" {...control} />
        ) : (
          <Textarea {...control} />
        )}
      </Field>
      <Switch
        label="Secret"
        hint="It is stored encrypted, and never shown again."
        checked={secret}
        onChange={setSecret}
      />
    </Dialog>
  );
}
