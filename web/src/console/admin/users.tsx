/** The company's users and their roles. */

import { Link2, Plus, Shield, Trash2 } from "lucide-react";
import { useState } from "react";
import { ROLES, type Role } from "../account/roles";
import { api, path, reload, useApi } from "../api";
import { useMe } from "../me";
import {
  Badge,
  Button,
  Choices,
  confirm,
  Dialog,
  Field,
  Input,
  Loaded,
  Menu,
  MenuItem,
  Table,
  Time,
  toast,
} from "../ui";
import { HandOver } from "./once";

interface User {
  id: string;
  email: string;
  name: string;
  role: Role;
  owner: boolean;
  signed_in_at: string | null;
}
type Linked = User & { link: string };

const roleOf = (user: User) => (user.owner ? "owner" : user.role);
const asSent = (role: Role) => ({ role: role === "owner" ? "admin" : role, owner: role === "owner" });
const refresh = () => Promise.all([reload("/users"), reload("/me")]);

export function Users() {
  const me = useMe();
  const all = useApi<{ users: User[] }>("/users");
  const [editing, setEditing] = useState<{ user?: User }>();
  const [linked, setLinked] = useState<Linked>();

  async function remove({ id, email }: User) {
    const text = "They are signed out at once. What they did stays on record, and keys that they made keep working.";
    if (!(await confirm({ title: `Remove ${email}?`, text, action: "Remove", danger: true }))) return;
    await api.delete(path`/users/${id}`);
    await refresh();
  }

  const actions = (user: User) =>
    (!user.owner || me.can("host")) && (
      <Menu label={`Actions for ${user.email}`}>
        <MenuItem icon={Shield} onClick={() => setEditing({ user })}>
          Change the role
        </MenuItem>
        <MenuItem icon={Link2} onClick={async () => setLinked(await api.post(path`/users/${user.id}/link`))}>
          {user.signed_in_at ? "Reset the password" : "Make a new link"}
        </MenuItem>
        <MenuItem icon={Trash2} danger onClick={() => remove(user)}>
          Remove
        </MenuItem>
      </Menu>
    );
  return (
    <>
      <div className="spread">
        <p className="muted">The people who can sign in to this console.</p>
        <Button kind="primary" icon={Plus} onClick={() => setEditing({})}>
          Add a user
        </Button>
      </div>
      <Loaded from={all}>
        {({ users }) => (
          <Table
            label="Users"
            stacks
            rows={users}
            rowKey={({ id }) => id}
            columns={[
              { title: "User", cell: (user) => <Person user={user} isMe={user.email === me.email} /> },
              { title: "Role", cell: (user) => ROLES.find(({ value }) => value === roleOf(user))?.label },
              {
                title: "Last signed in",
                cell: ({ signed_in_at }) =>
                  signed_in_at ? <Time at={signed_in_at} /> : <Badge tone="warning">Has not joined</Badge>,
              },
              { title: "Actions", kind: "actions", cell: actions },
            ]}
          />
        )}
      </Loaded>
      {editing && <Editor user={editing.user} onAdded={setLinked} onClose={() => setEditing(undefined)} />}
      {linked && !editing && <HandOver {...linked} onClose={() => setLinked(undefined)} />}
    </>
  );
}

function Person({ user: { name, email }, isMe }: { user: User; isMe: boolean }) {
  return (
    <div className="admin-person">
      <span className="sidebar-avatar" aria-hidden>
        {[...(name || email)][0]}
      </span>
      <div className="admin-names">
        <span className="row">
          <strong>{name || email}</strong>
          {isMe && <Badge>You</Badge>}
        </span>
        {name && <small>{email}</small>}
      </div>
    </div>
  );
}

function Editor({ user, onAdded, onClose }: { user?: User; onAdded(user: Linked): void; onClose(): void }) {
  const me = useMe();
  const [email, setEmail] = useState("");
  const [role, setRole] = useState<Role>(user ? roleOf(user) : "editor");
  const roles = ROLES.filter(({ value }) => value !== "owner" || (me.can("host") && me.company.name === "default"));

  async function save() {
    if (user) {
      await api.patch(path`/users/${user.id}`, asSent(role));
      const needsLink = role === "owner" && !user.owner && !user.signed_in_at;
      if (needsLink) onAdded(await api.post(path`/users/${user.id}/link`));
      else toast(`Changed the role of ${user.email}.`);
    } else {
      onAdded(await api.post("/users", { email, ...asSent(role) }));
    }
    await refresh();
  }

  return (
    <Dialog
      title={user ? `The role of ${user.name || user.email}` : "Add a user"}
      action={user ? "Save" : "Add"}
      onSubmit={save}
      onClose={onClose}
    >
      {!user && (
        <Field label="E-mail" hint="You will get a link to hand over.">
          <Input required type="email" autoComplete="off" value={email} onChange={setEmail} />
        </Field>
      )}
      <div className="admin-roles">
        <Choices label="Role" value={role} options={roles} onChange={setRole} />
      </div>
    </Dialog>
  );
}
