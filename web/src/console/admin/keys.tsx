/** The company's API keys. */

import { KeyRound, Plus } from "lucide-react";
import { useState } from "react";
import { api, path, reload, useApi } from "../api";
import { type Scope, useMe } from "../me";
import { Badge, Button, Checkbox, confirm, Dialog, Empty, Field, Input, Loaded, Table, Time } from "../ui";
import { ShownOnce } from "./once";

interface Key {
  id: string;
  name: string;
  ending: string;
  scopes: Scope[];
  created_by: string;
  created_at: string;
  used_at: string | null;
}

const SCOPES: Record<Scope, string> = {
  read: "See conversations, runs and approvals.",
  review: "See apps, knowledge, recordings and usage.",
  operate: "Approve actions and take over conversations.",
  talk: "Hold and delete conversations, and start runs and calls.",
  build: "Change apps, knowledge and variables.",
  admin: "Manage users and keys.",
  host: "Manage the whole server, and act in any company on it.",
};

export function Keys() {
  const me = useMe();
  const all = useApi<{ keys: Key[] }>("/keys");
  const [making, setMaking] = useState(false);
  const [made, setMade] = useState<string>();
  const add = (
    <Button kind="primary" icon={Plus} onClick={() => setMaking(true)}>
      New key
    </Button>
  );

  async function revoke({ id, name }: Key) {
    const text = "Whatever uses it is refused from now on. This cannot be undone.";
    if (!(await confirm({ title: `Revoke ${name}?`, text, action: "Revoke", danger: true }))) return;
    await api.delete(path`/keys/${id}`);
    await all.reload();
  }

  const named = ({ name, ending }: Key) => (
    <div className="admin-names">
      <strong>{name}</strong>
      <small className="mono">ak_…{ending}</small>
    </div>
  );
  const scoped = ({ scopes }: Key) => (
    <div className="row admin-scopes">
      {scopes.map((scope) => (
        <Badge key={scope} title={SCOPES[scope]}>
          {scope}
        </Badge>
      ))}
    </div>
  );
  const origin = ({ created_at, created_by }: Key) => (
    <div className="admin-names">
      <Time at={created_at} />
      <small>by {created_by}</small>
    </div>
  );
  const actions = (key: Key) =>
    (me.can("host") || !key.scopes.includes("host")) && (
      <Button small label={`Revoke ${key.name}`} onClick={() => revoke(key)}>
        Revoke
      </Button>
    );
  return (
    <>
      <Loaded from={all}>
        {({ keys }) =>
          keys.length ? (
            <>
              <div className="spread">
                <p className="muted">Your own programs reach the API with these.</p>
                {add}
              </div>
              <Table
                label="Keys"
                stacks
                rows={keys}
                rowKey={({ id }) => id}
                columns={[
                  { title: "Key", cell: named },
                  { title: "Scopes", cell: scoped },
                  { title: "Made", minor: true, cell: origin },
                  {
                    title: "Last used",
                    cell: ({ used_at }) =>
                      used_at ? <Time at={used_at} /> : <span className="muted">Never used</span>,
                  },
                  { title: "Actions", kind: "actions", cell: actions },
                ]}
              />
            </>
          ) : (
            <Empty icon={KeyRound} title="No keys yet" action={add}>
              A key lets your own program hold conversations, start runs or read transcripts through the API. The widget
              needs none.
            </Empty>
          )
        }
      </Loaded>
      {making && <NewKey onMade={setMade} onClose={() => setMaking(false)} />}
      {made && !making && (
        <ShownOnce title="Copy the key now" text={made} copy="Copy the key" onClose={() => setMade(undefined)}>
          It will not be shown again. Keep it on your server, and send it as <code>Authorization: Bearer KEY</code>.
        </ShownOnce>
      )}
    </>
  );
}

function NewKey({ onMade, onClose }: { onMade(key: string): void; onClose(): void }) {
  const me = useMe();
  const [name, setName] = useState("");
  const [scopes, setScopes] = useState<Scope[]>(["read", "talk"]);
  const offered = me.scopes.filter((scope) => scope !== "host" || me.company.name === "default");

  async function make() {
    if (!scopes.length) throw new Error("Tick at least one scope.");
    onMade((await api.post<{ key: string }>("/keys", { name, scopes })).key);
    await reload("/keys");
  }

  return (
    <Dialog title="New key" action="Make the key" onSubmit={make} onClose={onClose}>
      <Field label="Name" hint="What it does is recorded under this name.">
        <Input required maxLength={80} placeholder="Website" value={name} onChange={setName} />
      </Field>
      <fieldset className="admin-ticks">
        <legend>Scopes</legend>
        {offered.map((scope) => (
          <Checkbox
            key={scope}
            label={scope}
            hint={SCOPES[scope]}
            checked={scopes.includes(scope)}
            onChange={(ticked) => setScopes(ticked ? [...scopes, scope] : scopes.filter((each) => each !== scope))}
          />
        ))}
      </fieldset>
    </Dialog>
  );
}
