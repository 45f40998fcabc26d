/** The canvas: a view of the graph, in which dragging and keys become actions. */

import "@xyflow/react/base.css";
import "./canvas.css";
import {
  Background,
  MiniMap,
  type OnConnectEnd,
  type OnEdgesChange,
  type OnNodesChange,
  Panel,
  ReactFlow,
  useReactFlow,
} from "@xyflow/react";
import { Maximize, Plus, WandSparkles, ZoomIn, ZoomOut } from "lucide-react";
import { type DragEvent, type KeyboardEvent, useMemo, useRef, useState } from "react";
import { Button, Select } from "../../ui";
import { type Addition, useActions } from "../actions";
import { accepts, type Graph, type Link, START } from "../model/graph";
import { type Positions, sizeOf } from "../model/layout";
import type { Problem } from "../model/problems";
import { DRAGGED } from "../shelf";
import { type LinkEdge, LinkView } from "./edge";
import { type PartNode, PartView } from "./node";
import { FIT, useView } from "./view";

const NODE_TYPES = { default: PartView };
const EDGE_TYPES = { default: LinkView };
/** From this many nodes there are a map and a list to go by. */
const MANY = 16;

interface CanvasProps {
  graph: Graph;
  placed: Positions;
  selection: string[];
  problemsOf(id: string): Problem[];
  /** The nodes that the test conversation has been through, in order. */
  trail: string[];
  testing: boolean;
  /** Moves the focus to the selected node's form. */
  onOpen(): void;
}

export function Canvas({ graph, placed, selection, problemsOf, trail, testing, onOpen }: CanvasProps) {
  const actions = useActions();
  const flow = useReactFlow();
  const frame = useRef<HTMLElement>(null);
  const [dragged, setDragged] = useState<Positions>({});
  const [chosenLinks, chooseLinks] = useState<string[]>([]);
  const reconnecting = useRef<Link>(undefined);

  const still = useMemo(
    () =>
      graph.parts.map((part): PartNode => {
        const joined = graph.links.flatMap(({ port }) => (port.node === part.id ? [port.handle] : []));
        const passed = trail.at(-1) === part.id ? "active" : trail.includes(part.id) ? "passed" : undefined;
        return {
          ...{ id: part.id, type: "default", position: placed[part.id] ?? { x: 0, y: 0 } },
          ...{ ...sizeOf(part), measured: sizeOf(part) },
          data: { part, joined, problems: problemsOf(part.id), trail: passed },
          selected: selection.includes(part.id),
          ariaLabel: `${part.title}: ${part.name}`,
        };
      }),
    [graph, placed, selection, problemsOf, trail],
  );
  const nodes = useMemo(
    () => still.map((node) => (dragged[node.id] ? { ...node, position: dragged[node.id] ?? node.position } : node)),
    [still, dragged],
  );
  const edges = useMemo(
    () =>
      graph.links.map((link): LinkEdge => {
        const { id, port, target } = link;
        const near = selection.includes(port.node) || selection.includes(target);
        return {
          ...{
            id,
            type: "default",
            source: port.node,
            sourceHandle: port.handle,
            target,
            data: { link, whole: selection.includes(port.node) },
          },
          selected: chosenLinks.includes(id),
          className: near ? "builder-near" : selection.length ? "builder-far" : undefined,
          ariaLabel: `${port.label}: from ${port.node} to ${target}`,
          // The keyboard has the pickers in each node's form.
          focusable: false,
        };
      }),
    [graph, selection, chosenLinks],
  );

  const begin = useView(frame, placed, selection, trail.at(-1) ?? (testing ? firstOf(graph) : undefined));

  const onNodesChange: OnNodesChange<PartNode> = (changes) => {
    const chosen = changes.getByType("select");
    if (chosen.length) actions.select(afterChoosing(selection, chosen));
    const moves = changes
      .getByType("position")
      .flatMap((each) => (each.position ? [{ ...each, ...each.position }] : []));
    if (!moves.length) return;
    const positions = Object.fromEntries(moves.map(({ id, x, y }) => [id, { x: Math.round(x), y: Math.round(y) }]));
    const dropped = !moves.some(({ dragging }) => dragging);
    setDragged(dropped ? {} : positions);
    if (dropped) actions.move(positions);
  };
  const onEdgesChange: OnEdgesChange<LinkEdge> = (changes) =>
    chooseLinks((ids) => afterChoosing(ids, changes.getByType("select")));

  /** An edge can be let go anywhere on a node, or on nothing to add one. */
  const onConnectEnd: OnConnectEnd = (event, { isValid, fromHandle }) => {
    const moved = reconnecting.current;
    reconnecting.current = undefined;
    if (isValid || fromHandle?.type !== "source") return;
    const { clientX: x, clientY: y } = "changedTouches" in event ? (event.changedTouches[0] as Touch) : event;
    const [under, ports] = [document.elementFromPoint(x, y), actions.portsAt(fromHandle.nodeId, fromHandle.id)];
    const target = nodeAround(under);
    if (target && target !== fromHandle.nodeId) actions.connect(ports, target, moved);
    else if (!moved && under?.matches(".react-flow__pane"))
      actions.offer(ports, flow.screenToFlowPosition({ x, y: y - 26 }));
  };

  const onDrop = (event: DragEvent) => {
    const text = event.dataTransfer.getData(DRAGGED);
    if (!text) return;
    event.preventDefault();
    const addition: Addition = JSON.parse(text);
    const ports = actions.openPorts(nodeAround(event.target as Element), addition);
    const { x, y } = flow.screenToFlowPosition({ x: event.clientX, y: event.clientY });
    actions.add(addition, ports, ports.length ? undefined : { x: Math.round(x) - 100, y: Math.round(y) - 26 });
  };

  const onKeyDown = (event: KeyboardEvent) => {
    const focused = (event.target as Element).matches(".react-flow__node")
      ? nodeAround(event.target as Element)
      : undefined;
    const ids = focused && !selection.includes(focused) ? [focused] : selection;
    if (event.key === "Enter" && focused) {
      onOpen();
    } else if (event.key === "Delete" || event.key === "Backspace") {
      const links = graph.links.filter(({ id }) => chosenLinks.includes(id));
      actions.remove(links.length && !selection.length ? [] : ids, links);
      frame.current?.focus();
    } else if (event.key === "d" && (event.ctrlKey || event.metaKey) && ids[0] && !actions.readOnly) {
      event.preventDefault();
      actions.duplicate(ids[0]);
    }
  };

  return (
    <section
      ref={frame}
      className="builder-canvas"
      aria-label="Canvas"
      tabIndex={-1}
      onKeyDown={onKeyDown}
      onDragOver={(event) => event.dataTransfer.types.includes(DRAGGED) && event.preventDefault()}
      onDrop={onDrop}
    >
      <ReactFlow
        {...{ nodes, edges, onNodesChange, onEdgesChange, onConnectEnd }}
        nodeTypes={NODE_TYPES}
        edgeTypes={EDGE_TYPES}
        nodesDraggable={!actions.readOnly}
        nodesConnectable={!actions.readOnly}
        edgesReconnectable={!actions.readOnly}
        selectNodesOnDrag={false}
        connectOnClick={false}
        elevateNodesOnSelect={false}
        deleteKeyCode={null}
        panActivationKeyCode={null}
        minZoom={0.1}
        maxZoom={1.5}
        panOnScroll
        onInit={begin}
        isValidConnection={({ source, sourceHandle, target }) =>
          actions.portsAt(source, sourceHandle).some((port) => accepts(port, target))
        }
        onConnect={({ source, sourceHandle, target }) => actions.connect(actions.portsAt(source, sourceHandle), target)}
        onReconnectStart={(_, edge) => {
          reconnecting.current = edge.data?.link;
        }}
        onReconnect={(edge, { source, sourceHandle, target }) =>
          actions.connect(actions.portsAt(source, sourceHandle), target, edge.data?.link)
        }
        onEdgeClick={() => frame.current?.focus()}
      >
        <Background gap={20} size={1.4} />
        <Panel position="bottom-left" className="builder-zoom">
          <Button kind="quiet" small icon={ZoomOut} label="Zoom out" onClick={() => void flow.zoomOut()} />
          <Button kind="quiet" small icon={ZoomIn} label="Zoom in" onClick={() => void flow.zoomIn()} />
          <Button kind="quiet" small icon={Maximize} label="Show all" onClick={() => void flow.fitView(FIT)} />
          {!actions.readOnly && (
            <>
              <Button
                kind="quiet"
                small
                icon={WandSparkles}
                onClick={() => {
                  actions.tidy();
                  requestAnimationFrame(() => void flow.fitView(FIT));
                }}
              >
                Tidy
              </Button>
              <Button kind="quiet" small icon={Plus} onClick={() => actions.offer([])}>
                Add
              </Button>
            </>
          )}
          {nodes.length >= MANY && (
            <Select<string>
              aria-label="Go to"
              value=""
              options={[
                { value: "", label: "Go to…" },
                ...graph.parts.map(({ id, name }) => ({ value: id, label: name })),
              ]}
              onChange={(id) => actions.select([id])}
            />
          )}
        </Panel>
        {nodes.length >= MANY && <MiniMap pannable style={{ width: 180, height: 100 }} />}
      </ReactFlow>
    </section>
  );
}

const firstOf = ({ links }: Graph) => links.find(({ port }) => port.node === START)?.target;
const nodeAround = (element: Element | null) => element?.closest<HTMLElement>(".react-flow__node")?.dataset.id;

function afterChoosing(ids: string[], changes: { id: string; selected: boolean }[]): string[] {
  const untouched = ids.filter((id) => !changes.some((change) => change.id === id));
  return [...untouched, ...changes.flatMap(({ id, selected }) => (selected ? [id] : []))];
}
