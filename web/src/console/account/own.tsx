/** The page of the user's own name and password. */

import { useState } from "react";
import { api, reload } from "../api";
import { useMe } from "../me";
import { Button, Card, Facts, Field, Input, Notice, PageHeader, toast, useSubmit } from "../ui";
import { NewPassword } from "./panel";
import { ROLES } from "./roles";

export default function OwnAccount() {
  const me = useMe();
  const role = ROLES.find(({ value }) => value === (me.can("host") ? "owner" : me.role));
  return (
    <>
      <PageHeader title="Your account" />
      <div className="account-cards stack">
        <Card title="Profile">
          <Facts facts={{ "E-mail": me.email, Role: role && `${role.label}. ${role.hint}` }} />
          <Name />
        </Card>
        {me.has_password ? (
          <Card title="Password" description="Changing it signs you out everywhere else.">
            <Password />
          </Card>
        ) : (
          <Card
            title="Password"
            description="You sign in through a provider. An admin's link can give you a password too."
          />
        )}
      </div>
    </>
  );
}

function Name() {
  const me = useMe();
  const [name, setName] = useState(me.name === me.email ? "" : (me.name ?? ""));
  const { submit, busy, error } = useSubmit(async () => {
    await api.patch("/me", { name });
    await reload("/me");
    toast("Saved your name.");
  });
  return (
    <form className="stack" onSubmit={submit}>
      <Field label="Name" hint="People see it when you take over their conversation." error={error?.message}>
        <Input autoComplete="name" maxLength={80} value={name} onChange={setName} />
      </Field>
      <div className="row">
        <Button type="submit" busy={busy}>
          Save
        </Button>
      </div>
    </form>
  );
}

function Password() {
  const [current, setCurrent] = useState("");
  const [chosen, setChosen] = useState("");
  const { submit, busy, error } = useSubmit(async () => {
    await api.put("/me/password", { current, new: chosen });
    setCurrent("");
    setChosen("");
    toast("Changed your password.");
  });
  return (
    <form className="stack" onSubmit={submit}>
      {/* It tells a password manager which entry to change. */}
      <input hidden readOnly autoComplete="username" value={useMe().email ?? ""} />
      <Field label="Current password">
        <Input required type="password" autoComplete="current-password" value={current} onChange={setCurrent} />
      </Field>
      <NewPassword label="New password" value={chosen} onChange={setChosen} />
      {error && <Notice tone="bad">{error.message}</Notice>}
      <div className="row">
        <Button type="submit" busy={busy}>
          Change the password
        </Button>
      </div>
    </form>
  );
}
