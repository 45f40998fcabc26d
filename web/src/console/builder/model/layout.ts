/** Where nodes go: the flow from left to right, and what each step uses in a column below it. */

import dagre from "@dagrejs/dagre";
import type { Graph, Link, Part } from "./graph";

export interface Point {
  x: number;
  y: number;
}
export type Positions = Record<string, Point>;

// The same sizes are in canvas.css.
const [HEAD, SUMMARY, ROW, FOOT] = [52, 40, 26, 32];
const [INDENT, GAP, RANK_GAP] = [48, 14, 100];

export function sizeOf({ hangs, summary, ports, confirmedBy }: Part): { width: number; height: number } {
  const rows = ports.filter(({ look }) => look !== "uses").length;
  const foot = rows < ports.length ? FOOT : 0;
  if (hangs) return { width: 208, height: HEAD + foot + confirmedBy.length * ROW };
  return { width: 240, height: HEAD + (summary ? SUMMARY : 0) + rows * ROW + (rows ? 8 : 0) + foot };
}

/** Nodes stay where they were put. Each of the others goes beside what leads to it. */
export function place(graph: Graph, stored: Positions): Positions {
  const known = graph.parts.filter(({ id }) => Number.isFinite(stored[id]?.x) && Number.isFinite(stored[id]?.y));
  if (!known.length) return tidy(graph);
  const placed = Object.fromEntries(known.map(({ id }) => [id, stored[id] as Point]));
  for (const part of graph.parts.filter(({ id }) => !placed[id])) {
    const link = graph.links.find(({ port, target }) => target === part.id && placed[port.node]);
    const source = graph.parts.find(({ id }) => id === link?.port.node) ?? (known[0] as Part);
    const [{ x, y }, { width, height }] = [placed[source.id] as Point, sizeOf(source)];
    const wanted = !link
      ? { x, y }
      : link.port.look === "uses"
        ? { x: x + INDENT, y: y + height + GAP }
        : { x: x + width + RANK_GAP, y };
    placed[part.id] = firstFreeBelow(wanted, part, graph, placed);
  }
  return placed;
}

function firstFreeBelow({ x, y }: Point, part: Part, { parts }: Graph, placed: Positions): Point {
  const { width, height } = sizeOf(part);
  const boxes = parts.flatMap((each) => (placed[each.id] ? [{ ...(placed[each.id] as Point), ...sizeOf(each) }] : []));
  let top = y;
  for (const box of boxes.toSorted((one, other) => one.y - other.y)) {
    const overlaps =
      x < box.x + box.width && box.x < x + width && top < box.y + box.height + GAP && box.y < top + height;
    if (overlaps) top = box.y + box.height + GAP;
  }
  return { x, y: top };
}

/** Without the ways that lead back, for which dagre would keep lanes free that no edge uses. */
function onward(ids: string[], ways: Link[]): Link[] {
  const [unvisited, open, found] = [new Set(ids), new Set<string>(), [] as Link[]];
  const visit = (id: string) => {
    if (!unvisited.delete(id)) return;
    open.add(id);
    for (const way of ways.filter(
      ({ port, target }) => port.node === id && ids.includes(target) && !open.has(target),
    )) {
      found.push(way);
      visit(way.target);
    }
    open.delete(id);
  };
  ids.forEach(visit);
  return found;
}

function tidy({ parts, links }: Graph): Positions {
  const byId = new Map(parts.map((part) => [part.id, part]));
  const ways = links.filter(({ port }) => port.look !== "uses");
  const uses = links.filter(({ port }) => port.look === "uses");
  const owned = (part: Part) =>
    uses.some(({ target }) => target === part.id) && !ways.some(({ target }) => target === part.id);

  const columns = new Map<string, { offsets: Positions; width: number; height: number }>();
  const seen = new Set<string>();
  // Agents that only ask each other have no owner, and so come again at the end.
  for (const top of [...parts.filter((part) => !owned(part)), ...parts]) {
    if (seen.has(top.id)) continue;
    const column = { offsets: {} as Positions, width: 0, height: -GAP };
    const hang = (part: Part, x: number) => {
      const { width, height } = sizeOf(part);
      seen.add(part.id);
      column.offsets[part.id] = { x, y: column.height + GAP };
      column.width = Math.max(column.width, x + width);
      column.height += GAP + height;
      for (const { port, target } of uses) {
        const used = byId.get(target);
        if (port.node === part.id && used && owned(used) && !seen.has(target)) hang(used, x + INDENT);
      }
    };
    hang(top, 0);
    columns.set(top.id, column);
  }

  const ranked = new dagre.graphlib.Graph().setGraph({ rankdir: "LR", nodesep: 44, ranksep: RANK_GAP, edgesep: 4 });
  for (const [id, { width, height }] of columns) ranked.setNode(id, { width, height });
  const drawn = onward([...columns.keys()], ways);
  // Dagre stacks them from the bottom, and the handles run from the top.
  for (const { port, target } of drawn.toReversed())
    ranked.setEdge(port.node, target, { weight: port.look === "error" ? 1 : 2 });
  dagre.layout(ranked);

  const tops: Positions = {};
  const boxes = [...columns.keys()].map((id) => ({
    id,
    ...(ranked.node(id) as Point & { width: number; height: number }),
  }));
  for (const { id, x, y, height } of boxes.toSorted((one, other) => one.x - other.x)) {
    // Dagre centres each column, but a chain reads better with its heads in line.
    const rank = boxes.filter((other) => other.x === x);
    const passed = drawn.some(({ port, target }) => ranked.node(port.node).x < x && x < ranked.node(target).x);
    const [alone, width] = [rank.length === 1 && !passed, Math.max(...rank.map((box) => box.width))];
    const before = drawn.find(({ port, target }) => target === id && tops[port.node]);
    tops[id] = { x: x - width / 2, y: (alone && before ? tops[before.port.node]?.y : undefined) ?? y - height / 2 };
  }
  // The start and the triggers go level with what they lead to, where there is room.
  for (const { port, target } of drawn.filter(({ port }) => !drawn.some((way) => way.target === port.node))) {
    const [own, { y }] = [ranked.node(port.node), tops[target] as Point];
    const inTheWay = ({ id, x, height }: (typeof boxes)[number]) =>
      id !== port.node && x === own.x && Math.abs((tops[id] as Point).y - y) < Math.max(height, own.height) + GAP;
    if (!boxes.some(inTheWay)) (tops[port.node] as Point).y = y;
  }
  return Object.fromEntries(
    [...columns].flatMap(([top, { offsets }]) => {
      const { x, y } = tops[top] as Point;
      return Object.entries(offsets).map(([id, by]) => [id, { x: Math.round(x + by.x), y: Math.round(y + by.y) }]);
    }),
  );
}
