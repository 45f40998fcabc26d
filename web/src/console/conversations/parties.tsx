/** How a session's user, app and channel are named. */

import { publishedName } from "../apps/app";
import { channelOf } from "../apps/badges";
import { asText } from "../json";
import { Badge } from "../ui";

export type User = Record<string, unknown>;

export function nameOf(user: User, session: string): string {
  const known = [user.name, user.email, user.phone, user.id].find((value) => value != null && asText(value).trim());
  return known === undefined ? `Visitor ${session.slice(0, 6)}` : asText(known);
}

export function Origin({ app, channel }: { app: string; channel?: string }) {
  const name = publishedName(app);
  const through = channel && channel !== "run" ? ` · ${channelOf(channel).title}` : "";
  return (
    <span className="watch-origin">
      <span className="clipped">{name + through}</span>
      {name !== app && <Badge title="From the builder's test panel">Test</Badge>}
    </span>
  );
}
