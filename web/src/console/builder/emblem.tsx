/** A node's icon, in the colour of its section. */

import { iconOf } from "./icons";

const TONES: Record<string, string> = {
  start: "good",
  triggers: "good",
  agents: "accent",
  steps: "info",
  knowledge: "warning",
};

export function Emblem({ section, icon }: { section: string; icon: string }) {
  const Icon = iconOf(icon);
  return (
    <span className={`builder-emblem tone-${TONES[section] ?? "tool"}`}>
      <Icon aria-hidden />
    </span>
  );
}
