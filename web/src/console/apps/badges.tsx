/** An app's status and its channels, as they are shown wherever it is. */

import { Braces, Globe, type LucideIcon, MessageCircle, Phone, Send } from "lucide-react";
import { Badge, counted } from "../ui";
import type { AppSummary } from "./app";

const STATUSES = { running: ["good", "Running"], stopped: ["neutral", "Stopped"], failed: ["bad", "Failed"] } as const;

export function Status({ app }: { app: AppSummary }) {
  const [tone, words] = STATUSES[app.status];
  return (
    <Badge tone={tone} dot>
      {words}
    </Badge>
  );
}

export function Conflicts({ app }: { app: AppSummary }) {
  return app.conflict_count > 0 && <Badge tone="warning">{counted(app.conflict_count, "conflict")}</Badge>;
}

export const CHANNELS: Record<string, [title: string, icon: LucideIcon, use: string]> = {
  web: ["Web", Globe, "The app's own page, for chat and calls."],
  twilio: ["Twilio", Phone, "Give this to the Twilio number as its voice webhook."],
  sip: ["SIP", Phone, "Calls come to the SIP account in its settings."],
  asterisk: ["Asterisk", Phone, "Calls come from the Asterisk dial plan."],
  telegram: ["Telegram", Send, "People write to the bot whose token it has."],
  whatsapp: ["WhatsApp", MessageCircle, "Give this to Meta as the callback URL."],
  amocrm: ["amoCRM", MessageCircle, "Give this to amoCRM as the chat channel's webhook."],
  salesbot: ["Salesbot", MessageCircle, "Give this to the Salesbot's widget as its URL."],
  api: ["API", Braces, ""],
  python: ["Python", Braces, ""],
};

export function channelOf(name: string) {
  const [title, Icon, use] = CHANNELS[name] ?? [name, MessageCircle, ""];
  return { title, Icon, use };
}

export function Channel({ name }: { name: string }) {
  const { title, Icon } = channelOf(name);
  return (
    <Badge>
      <Icon aria-hidden />
      {title}
    </Badge>
  );
}
