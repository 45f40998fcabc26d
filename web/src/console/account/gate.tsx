/** What is shown in place of the console until the browser has its cookie: signing in, or following a one-time link. */

import { useEffect, useRef, useState } from "react";
import { api, useApi } from "../api";
import { match, navigate, useLocation } from "../router";
import { Code, Field, Input, Loaded, Loading, Notice, useSubmit } from "../ui";
import { FollowLink } from "./link";
import { Panel, Providers, Submit, takePlace, type WaysIn } from "./panel";

export default function Gate({ onSignedIn }: { onSignedIn(): Promise<unknown> }) {
  const ways = useApi<WaysIn>("/sign-in");
  const { path, search } = useLocation();
  const [refusal, setRefusal] = useState<Error>();
  const token = match("/link/:token", path)?.token;
  const enterAt = async (place: string) => {
    await onSignedIn();
    navigate(place, { replace: true });
  };
  if (path === "/return") {
    return <Return answer={Object.fromEntries(search)} onSignedIn={enterAt} onRefused={setRefusal} />;
  }
  return (
    <main className="gate">
      <Loaded from={ways}>
        {(ways) =>
          token ? (
            <FollowLink key={token} token={token} ways={ways} onSignedIn={() => enterAt("#/")} />
          ) : ways.is_set_up ? (
            <SignIn ways={ways} refusal={refusal} onSignedIn={onSignedIn} />
          ) : (
            <Panel title="Not set up yet" about="Open the one-time link that the server printed when it started.">
              <p className="muted">For a new link, run this where the server runs, with the same --db:</p>
              <Code text="antiphon set-up-link" label="Copy the command" />
            </Panel>
          )
        }
      </Loaded>
    </main>
  );
}

function SignIn({ ways, refusal, onSignedIn }: { ways: WaysIn; refusal?: Error; onSignedIn(): Promise<unknown> }) {
  const [email, setEmail] = useState("");
  const [password, setPassword] = useState("");
  const { submit, busy, error } = useSubmit(async () => {
    await api.post("/sign-in", { email, password });
    await onSignedIn();
  });
  return (
    <Panel title={ways.title ? `Sign in to ${ways.title}` : "Sign in"}>
      {refusal && !error && <Notice tone="bad">{refusal.message}</Notice>}
      <Providers ways={ways} />
      <form className="stack" onSubmit={submit}>
        <Field label="E-mail">
          <Input required autoFocus type="email" autoComplete="username" value={email} onChange={setEmail} />
        </Field>
        <Field label="Password">
          <Input required type="password" autoComplete="current-password" value={password} onChange={setPassword} />
        </Field>
        <Submit busy={busy} error={error}>
          Sign in
        </Submit>
      </form>
      <details className="gate-help muted">
        <summary>Forgotten your password?</summary>
        <p>
          Ask an admin for a new link. If the server is yours, <code>antiphon set-up-link</code> prints one.
        </p>
      </details>
    </Panel>
  );
}

interface ReturnProps {
  answer: Record<string, string>;
  onSignedIn(place: string): Promise<unknown>;
  onRefused(error: Error): void;
}

/** A provider's code is good once, so it is sent once. */
function Return({ answer, onSignedIn, onRefused }: ReturnProps) {
  const sent = useRef(false);
  useEffect(() => {
    if (sent.current) return;
    sent.current = true;
    const place = takePlace();
    api.post("/sign-in/callback", answer).then(
      () => onSignedIn(place),
      (error) => {
        onRefused(error);
        navigate(place, { replace: true });
      },
    );
  });
  return (
    <main className="gate">
      <Loading />
    </main>
  );
}
