/** The line that puts an app's widget on a site, and the list of the sites that may show it. */

import { Plus, X } from "lucide-react";
import { useState } from "react";
import { Refusal } from "../api";
import { useMe } from "../me";
import { Button, Card, Code, Field, Input, Notice, toast, useSubmit } from "../ui";
import { type App, publishChange } from "./app";

/** People paste the address of a page, or type a bare host. */
function originOf(typed: string): string {
  const text = typed.trim();
  if (text === "*") return text;
  const url = text.includes("://") ? text : `https://${text}`;
  if (!/^https?:\S+$/i.test(url) || !URL.canParse(url)) throw new Error("Give a site, like https://example.com.");
  return new URL(url).origin;
}

export function Embedding({ app, embed }: { app: App; embed: string }) {
  // Publishing would start a stopped app without its file, which is no side effect for a list of sites.
  const edits = useMe().can("build") && app.status !== "stopped";
  const [typed, setTyped] = useState("");
  const { origins = [], signed_in_only } = app.definition.channels?.web ?? {};

  async function change(note: string, changed: (origins: string[]) => string[]) {
    await publishChange(app.name, note, ({ channels }) => ({
      channels: { ...channels, web: { ...channels?.web, origins: changed(channels?.web?.origins ?? []) } },
    }));
    toast(`${note}.`);
  }
  const { submit, busy, error } = useSubmit(async () => {
    const origin = originOf(typed);
    await change(`Allowed ${origin}`, (all) => [...new Set([...all, origin])]);
    setTyped("");
  });
  const remove = (origin: string) => change(`Removed ${origin}`, (all) => all.filter((each) => each !== origin));

  return (
    <Card title="On your site" description="Add this line to your pages, and they get a button that opens the chat.">
      <Code text={embed} label="Copy the embed line" />
      {origins.length === 0 && (
        <Notice tone="warning">The widget works only on the sites listed here, and there are none yet.</Notice>
      )}
      {signed_in_only && <Notice>It talks only to users whom your site has signed in. Try it in the builder.</Notice>}
      {origins.length > 0 && (
        <ul className="apps-sites row" aria-label="Allowed sites">
          {origins.map((origin) => (
            <li key={origin}>
              <span className="clipped">{origin === "*" ? "Any site" : origin}</span>
              {edits && (
                <Button kind="quiet" small icon={X} label={`Remove ${origin}`} onClick={() => remove(origin)} />
              )}
            </li>
          ))}
        </ul>
      )}
      {edits && (
        <form onSubmit={submit}>
          <Field
            label="Allow a site"
            hint="This publishes a new version."
            error={(error instanceof Refusal && error.mistakes[0]?.message) || error?.message}
          >
            <div className="spread">
              <Input required inputMode="url" placeholder="https://www.example.com" value={typed} onChange={setTyped} />
              <Button type="submit" icon={Plus} busy={busy}>
                Allow
              </Button>
            </div>
          </Field>
        </form>
      )}
    </Card>
  );
}
