/** How a session's user, app and channel are named, and the filter by app. */

import { useApi } from "../api";
import { asText } from "../json";
import { useMe } from "../me";
import { Badge, Select } from "../ui";

export type User = Record<string, unknown>;

export const CHANNELS: Record<string, string> = {
  web: "Web",
  telegram: "Telegram",
  whatsapp: "WhatsApp",
  amocrm: "amoCRM",
  salesbot: "Salesbot",
  twilio: "Twilio",
  sip: "SIP",
  asterisk: "Asterisk",
  api: "API",
  python: "Python",
};
const DRAFT = ".draft";

export function nameOf(user: User, session: string): string {
  const known = [user.name, user.email, user.phone, user.id].find((value) => value != null && asText(value).trim());
  return known === undefined ? `Visitor ${session.slice(0, 6)}` : asText(known);
}

export function Origin({ app, channel }: { app: string; channel?: string }) {
  const tested = app.endsWith(DRAFT);
  const through = channel && channel !== "run" ? ` · ${CHANNELS[channel] ?? channel}` : "";
  return (
    <span className="watch-origin">
      <span className="clipped">{(tested ? app.slice(0, -DRAFT.length) : app) + through}</span>
      {tested && <Badge title="From the builder's test panel">Test</Badge>}
    </span>
  );
}

export function useAppNames(): string[] {
  const { data } = useApi<{ apps: { name: string }[] }>(useMe().can("review") ? "/apps" : null);
  return data?.apps.map(({ name }) => name) ?? [];
}

export function AppFilter({ value, onChange }: { value: string; onChange(app: string): void }) {
  const names = new Set([...useAppNames(), value].filter(Boolean));
  const options = [{ value: "", label: "All apps" }, ...names];
  return <Select aria-label="App" value={value} onChange={onChange} options={options} />;
}
