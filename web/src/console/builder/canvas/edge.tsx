/** An edge on the canvas. One that leads back goes over the top of its nodes. One that leads far only names its end. */

import {
  BaseEdge,
  type Edge,
  EdgeLabelRenderer,
  type EdgeProps,
  getBezierPath,
  getSmoothStepPath,
  useInternalNode,
} from "@xyflow/react";
import { X } from "lucide-react";
import { Button } from "../../ui";
import { useActions } from "../actions";
import type { Link } from "../model/graph";
import { placeOf } from "../model/palette";

const [FAR_BACK, FAR_ON] = [700, 1400];

/** `whole` while its source is selected. */
export type LinkEdge = Edge<{ link: Link; whole: boolean }>;

export function LinkView(props: EdgeProps<LinkEdge>) {
  const { sourceX, sourceY, targetX, targetY, sourcePosition, targetPosition, selected } = props;
  const { link, whole } = props.data as NonNullable<LinkEdge["data"]>;
  const { readOnly, remove } = useActions();
  const top = useInternalNode(props.source)?.position.y ?? sourceY;
  const far = sourceX - targetX > FAR_BACK || targetX - sourceX > FAR_ON;
  if (far && link.port.look !== "uses" && !link.port.many && !whole && !selected) {
    const name = placeOf(link.target)[1];
    return (
      <g data-look={link.port.look}>
        <BaseEdge path={`M${sourceX} ${sourceY}h64`} className="builder-return" />
        <text className="builder-return-name" x={sourceX + 4} y={sourceY + 4}>
          {targetX < sourceX ? "←" : "→"} {name.length > 12 ? `${name.slice(0, 11)}…` : name}
        </text>
      </g>
    );
  }
  const ends = { sourceX, sourceY, targetX: targetX - 4, targetY, sourcePosition, targetPosition };
  const square = { ...ends, borderRadius: 12, offset: link.port.look === "uses" ? 8 : 22 };
  const [path, x, y] =
    link.port.look === "uses"
      ? targetY > sourceY && targetX > sourceX && targetX < sourceX + 200
        ? getSmoothStepPath(square)
        : getBezierPath(ends)
      : targetX < sourceX + 24
        ? getSmoothStepPath({ ...square, centerY: Math.min(top, targetY - 26) - 22 })
        : getBezierPath(ends);
  return (
    <g data-look={link.port.look}>
      <BaseEdge path={path} />
      {link.port.look !== "uses" && <path className="builder-arrow" d={`M${targetX + 1} ${targetY}l-8 -4.5v9z`} />}
      {selected && !readOnly && !link.implied && (
        <EdgeLabelRenderer>
          <div className="builder-edge-tool nodrag nopan" style={{ translate: `${x}px ${y}px` }}>
            <Button small icon={X} label="Remove the connection" onClick={() => remove([], [link])} />
          </div>
        </EdgeLabelRenderer>
      )}
    </g>
  );
}
