/** Keeps in sight the node that is selected, and the one that the test conversation is at. */

import { getViewportForBounds, useReactFlow } from "@xyflow/react";
import { type RefObject, useEffect } from "react";
import type { Positions } from "../model/layout";

export const FIT = { padding: { x: "40px", top: "40px", bottom: "72px" }, maxZoom: 1 } as const;
const LEGIBLE_ZOOM = 0.6;
const MARGIN = 40;

/** Returns what sets the first view. */
export function useView(frame: RefObject<HTMLElement | null>, placed: Positions, selection: string[], active?: string) {
  const flow = useReactFlow();
  /** All of it, or its start if all would be too small to read. */
  const begin = async () => {
    await flow.fitView(FIT);
    if (flow.getZoom() < LEGIBLE_ZOOM) {
      const { x, y } = placed.start ?? { x: 0, y: 0 };
      const zoom = LEGIBLE_ZOOM;
      await flow.setViewport({ zoom, x: MARGIN - x * zoom, y: (frame.current?.clientHeight ?? 0) / 2.2 - y * zoom });
    }
    bringIntoView(watched);
  };
  const bringIntoView = (id: string | undefined) => {
    const node = id && flow.getNode(id);
    if (!node || !frame.current) return;
    const { x, y, zoom } = flow.getViewport();
    const shift = (start: number, size: number, room: number) =>
      start < 0 ? MARGIN - start : start + size > room ? room - MARGIN - start - size : 0;
    const across = shift(node.position.x * zoom + x, (node.width ?? 0) * zoom, frame.current.clientWidth);
    const down = shift(node.position.y * zoom + y, (node.height ?? 0) * zoom, frame.current.clientHeight);
    const duration = matchMedia("(prefers-reduced-motion)").matches ? 0 : 250;
    if (!across && !down) return;
    const { clientWidth, clientHeight } = frame.current;
    const all = getViewportForBounds(
      flow.getNodesBounds(flow.getNodes()),
      clientWidth,
      clientHeight,
      0,
      zoom,
      FIT.padding,
    );
    void flow.setViewport(all.zoom >= LEGIBLE_ZOOM ? all : { zoom, x: x + across, y: y + down }, { duration });
  };
  const watched = selection.length === 1 ? selection[0] : undefined;
  const spot = `${placed[watched ?? ""]?.x} ${placed[watched ?? ""]?.y}`;
  // biome-ignore lint/correctness/useExhaustiveDependencies: Only a new node or place moves the view.
  useEffect(() => bringIntoView(watched), [spot]);
  // biome-ignore lint/correctness/useExhaustiveDependencies: As above.
  useEffect(() => {
    if (watched && flow.getZoom() < 0.4) void flow.fitView({ nodes: [{ id: watched }], maxZoom: 0.8 });
    else bringIntoView(watched);
  }, [watched]);
  // biome-ignore lint/correctness/useExhaustiveDependencies: As above.
  useEffect(() => bringIntoView(active), [active]);
  return begin;
}
