/** A node on the canvas, with a handle for each way on. */

import { Handle, type Node, type NodeProps, Position, useUpdateNodeInternals } from "@xyflow/react";
import { CircleAlert, Plus, ShieldCheck, TriangleAlert } from "lucide-react";
import { type MouseEvent, useEffect } from "react";
import { counted } from "../../ui";
import { useActions } from "../actions";
import { Emblem } from "../emblem";
import { type Part, type Port, START } from "../model/graph";
import type { Problem } from "../model/problems";

export type PartNode = Node<{
  part: Part;
  problems: Problem[];
  /** The handles that lead somewhere. */
  joined: string[];
  /** In the conversation of the test panel. */
  trail?: "active" | "passed";
}>;

export function PartView({ id, data: { part, problems, joined, trail } }: NodeProps<PartNode>) {
  const { readOnly, offer } = useActions();
  const ways = part.ports.filter(({ look }) => look !== "uses");
  const uses = part.ports.filter(({ look }) => look === "uses");
  const used = uses.map(({ label }, index) => (index ? label.toLowerCase() : label)).join(" and ");
  const grave = problems.filter((each) => each.grave);
  const shown = grave.length ? grave : problems;

  const measure = useUpdateNodeInternals();
  const outline = `${!part.summary} ${part.confirmedBy} ${part.ports.map(({ handle }) => handle)}`;
  // biome-ignore lint/correctness/useExhaustiveDependencies: The handles move when the outline changes.
  useEffect(() => measure(id), [measure, id, outline]);

  const adding = (ports: Port[]) => (event: MouseEvent) => {
    event.stopPropagation();
    offer(ports);
  };
  const handleClass = (handle: string) => (joined.includes(handle) ? "builder-joined" : undefined);
  return (
    <div
      className="builder-node"
      data-state={shown.length ? (grave.length ? "bad" : "warning") : undefined}
      data-trail={trail}
      data-off={part.off || undefined}
    >
      {id !== START && part.section !== "triggers" && (
        <Handle type="target" position={Position.Left} isConnectableStart={false} />
      )}
      <div className="builder-node-head">
        <Emblem {...part} />
        <div className="grow">
          <strong className="clipped">{part.name}</strong>
          <small className="clipped">{part.off ? `${part.title}, switched off` : part.title}</small>
        </div>
        {shown.length > 0 && (
          <span
            role="img"
            className={`builder-count tone-${grave.length ? "bad" : "warning"}`}
            aria-label={counted(shown.length, grave.length ? "error" : "warning")}
            title={shown.map(({ message }) => message).join("\n")}
          >
            {grave.length ? <CircleAlert aria-hidden /> : <TriangleAlert aria-hidden />}
            {shown.length}
          </span>
        )}
      </div>
      {!part.hangs && part.summary && (
        <div className="builder-node-summary">
          <p dir="auto">{part.summary}</p>
        </div>
      )}
      {part.confirmedBy.map((who) => (
        <div key={who} className="builder-node-confirms">
          <ShieldCheck aria-hidden /> {who === "operator" ? "An operator confirms" : "The user confirms"}
        </div>
      ))}
      {ways.length > 0 && (
        <div className="builder-node-ways">
          {ways.map((port) => (
            <div key={port.handle} className="builder-way" data-look={port.look}>
              <span className="clipped" title={port.label}>
                {port.label}
              </span>
              {!readOnly && (
                <button
                  type="button"
                  className="nodrag"
                  aria-label={`${port.label}: add to ${part.name}`}
                  onClick={adding([port])}
                >
                  <Plus aria-hidden />
                </button>
              )}
              <Handle id={port.handle} type="source" position={Position.Right} className={handleClass(port.handle)} />
            </div>
          ))}
        </div>
      )}
      {uses.length > 0 && (
        <div className="builder-node-uses" data-look="uses">
          <button
            type="button"
            className="nodrag"
            disabled={readOnly}
            aria-label={`${used}: add to ${part.name}`}
            onClick={adding(uses)}
          >
            {!readOnly && <Plus aria-hidden />}
            {used}
          </button>
          <Handle id="uses" type="source" position={Position.Bottom} className={handleClass("uses")} />
        </div>
      )}
    </div>
  );
}
