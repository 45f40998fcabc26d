/** The settings that were changed both here and in an app's file, with the two values. */

import "./apps.css";
import type { Path } from "../json";
import { Message, Table } from "../ui";
import type { App } from "./app";

export const FILE_HAS_WON =
  "These were changed both here and in the file, and the file has won. Earlier versions keep what was set here.";

function written(value: unknown): string {
  const lines = [value].flat();
  return lines.length && lines.every((line) => typeof line === "string")
    ? lines.join("\n")
    : JSON.stringify(value, null, 2);
}

const shown = (value: unknown) =>
  value == null ? <span className="muted">Not set</span> : <pre className="apps-value">{written(value)}</pre>;

export function ConflictTable({ conflicts, spell }: { conflicts: App["conflicts"]; spell(path: Path): string }) {
  return (
    <Table
      label="Conflicts"
      rows={conflicts}
      rowKey={(conflict) => conflicts.indexOf(conflict)}
      columns={[
        {
          title: "Setting",
          cell: ({ path, reason }) => (
            <>
              {spell(path) || "The whole app"}
              {reason && (
                <p className="muted">
                  <Message>{reason}</Message>
                </p>
              )}
            </>
          ),
        },
        { title: "Set here", cell: (conflict) => shown(conflict.console) },
        { title: "In the file", cell: (conflict) => shown(conflict.file) },
      ]}
    />
  );
}
