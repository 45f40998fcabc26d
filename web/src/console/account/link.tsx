/** What a one-time link opens: setting the server up, joining, or choosing a new password. */

import { useEffect, useState } from "react";
import { api, type Refusal } from "../api";
import { Button, Failure, Field, Input, Loading, useSubmit } from "../ui";
import { NewPassword, Panel, Providers, Submit, type WaysIn } from "./panel";

interface LinkFor {
  email: string | null;
  name: string;
  is_new: boolean;
}

interface Props {
  token: string;
  ways: WaysIn;
  onSignedIn(): Promise<unknown>;
}

export function FollowLink(props: Props) {
  const [link, setLink] = useState<LinkFor>();
  const [error, setError] = useState<Refusal>();
  useEffect(() => {
    api.post<LinkFor>("/sign-in/link/check", { token: props.token }).then(setLink, setError);
  }, [props.token]);
  if (link) return <Form link={link} {...props} />;
  if (!error) return <Loading />;
  if (error.status !== 401) return <Failure error={error} retry={() => location.reload()} />;
  return (
    <Panel
      title="This link no longer works"
      about="It has been used, or has expired. Ask whoever gave it to you for another."
    >
      <Button kind="primary" href="#/">
        Go to the console
      </Button>
    </Panel>
  );
}

function wordsFor({ email, is_new }: LinkFor, company: string | null): [title: string, about: string, action: string] {
  if (email) {
    return is_new
      ? [`Join ${company ?? "Antiphon"}`, "You have been added. Choose how you will sign in.", "Join"]
      : ["Choose a new password", "You will be signed out everywhere else.", "Set the password"];
  }
  return is_new
    ? ["Welcome to Antiphon", "Make the first account. It will own this server.", "Set up"]
    : ["Get back in", "This address becomes an owner of the server, with a new password.", "Set the password"];
}

function Form({ link, token, ways, onSignedIn }: Props & { link: LinkFor }) {
  const [email, setEmail] = useState(link.email ?? "");
  const [name, setName] = useState(link.name);
  const [password, setPassword] = useState("");
  const { submit, busy, error } = useSubmit(async () => {
    await api.post("/sign-in/link", { token, email, name, password });
    await onSignedIn();
  });
  const [title, about, action] = wordsFor(link, ways.title);
  return (
    <Panel title={title} about={about}>
      {link.email && link.is_new && <Providers ways={ways} place="#/" />}
      <form className="stack" onSubmit={submit}>
        <Field label="E-mail">
          <Input
            required
            type="email"
            autoComplete="username"
            autoFocus={!link.email}
            readOnly={!!link.email}
            value={email}
            onChange={setEmail}
          />
        </Field>
        {link.is_new && (
          <Field label="Your name" optional>
            <Input autoComplete="name" maxLength={80} value={name} onChange={setName} />
          </Field>
        )}
        <NewPassword label="Password" value={password} onChange={setPassword} />
        <Submit busy={busy} error={error}>
          {action}
        </Submit>
      </form>
    </Panel>
  );
}
