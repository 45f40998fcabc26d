/** The parts that the ways in share: the panel, the providers' buttons, and the field for a new password. */

import "./account.css";
import { Eye, EyeOff } from "lucide-react";
import { type ReactNode, useState } from "react";
import logo from "../../page/icon.svg";
import { api, path } from "../api";
import { Button, Field, Input, Notice, useTitle } from "../ui";

export interface WaysIn {
  title: string | null;
  is_set_up: boolean;
  providers: { name: string; title: string }[];
}

const SHORTEST = 12;
const PLACE = "antiphon-place";

export function Panel({ title, about, children }: { title: string; about?: ReactNode; children?: ReactNode }) {
  useTitle(title);
  return (
    <div className="gate-panel stack">
      <div className="gate-head">
        <img src={logo} alt="Antiphon" width={40} height={40} />
        <h1>{title}</h1>
        {about && <p className="muted">{about}</p>}
      </div>
      {children}
    </div>
  );
}

export function Submit({ busy, error, children }: { busy: boolean; error?: Error; children: ReactNode }) {
  return (
    <>
      {error && <Notice tone="bad">{error.message}</Notice>}
      <Button type="submit" kind="primary" busy={busy}>
        {children}
      </Button>
    </>
  );
}

/** The page that was asked for before the browser left for a provider. */
export function takePlace(): string {
  const place = sessionStorage.getItem(PLACE);
  sessionStorage.removeItem(PLACE);
  return place || "#/";
}

export function Providers({ ways: { providers }, place = location.hash }: { ways: WaysIn; place?: string }) {
  if (!providers.length) return null;
  const leaveFor = async (name: string) => {
    const { url } = await api.post<{ url: string }>(path`/sign-in/providers/${name}`);
    sessionStorage.setItem(PLACE, place);
    location.assign(url);
  };
  return (
    <>
      <div className="gate-providers">
        {providers.map(({ name, title }) => (
          <Button key={name} onClick={() => leaveFor(name)}>
            Continue with {title}
          </Button>
        ))}
      </div>
      <small className="gate-or">or</small>
    </>
  );
}

export function NewPassword({ label, ...control }: { label: string; value: string; onChange(value: string): void }) {
  const [shown, setShown] = useState(false);
  return (
    <Field label={label} hint={`${SHORTEST} characters or more, such as a few words.`}>
      <div className="account-password">
        <Input
          required
          type={shown ? "text" : "password"}
          autoComplete="new-password"
          spellCheck={false}
          minLength={SHORTEST}
          {...control}
        />
        <Button
          kind="quiet"
          small
          icon={shown ? EyeOff : Eye}
          label={shown ? "Hide the password" : "Show the password"}
          onClick={() => setShown(!shown)}
        />
      </div>
    </Field>
  );
}
