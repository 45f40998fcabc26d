/** What can be done to the nodes, as steps that can be undone. */

import { createContext, useContext } from "react";
import { at, type Group, type Json } from "../json";
import * as edits from "./model/edits";
import { accepts, type Graph, type Link, namesAt, type Port, START } from "./model/graph";
import type { Point, Positions } from "./model/layout";
import { idOf, type Palette, placeOf } from "./model/palette";
import type { Work } from "./work";

/** A new entry in the definition. */
export interface Addition {
  section: string;
  name: string;
  start: Json;
}

export type Actions = ReturnType<typeof actionsOn>;
export const ActionsContext = createContext<Actions | null>(null);
export const useActions = () => useContext(ActionsContext) as Actions;

interface Scene {
  palette: Palette;
  work: Work;
  graph: Graph;
  /** Of every node, as it is shown. */
  placed: Positions;
  readOnly: boolean;
  select(ids: string[]): void;
  /** Asks what is to be added there. */
  offer(ports: Port[], point?: Point): void;
  onAdded(): void;
  onRenamed(from: string, to: string): void;
}

export function actionsOn({ palette, work, graph, placed, readOnly, select, offer, onAdded, onRenamed }: Scene) {
  const { definition, positions } = work.draft;
  // The layout stays automatic until a node is put somewhere by hand.
  const fixed = Object.keys(positions).length ? placed : {};
  const change = (next: Group, moves?: Positions) => {
    if (!readOnly) work.edit({ definition: next, positions: moves ? { ...placed, ...moves } : fixed });
  };
  const connected = (to: Group, ports: Port[], target: string) => {
    const port = ports.find((each) => accepts(each, target));
    return port ? edits.connect(to, port, target) : to;
  };
  const without = (links: Link[]) =>
    links.reduce(
      (rest, { port, target, implied }) => (implied ? rest : edits.disconnect(palette, rest, port, target)),
      definition,
    );

  return {
    ...{ readOnly, select, offer },
    portsAt: (node: string, handle: string | null | undefined) =>
      graph.parts.find(({ id }) => id === node)?.ports.filter((port) => port.handle === handle) ?? [],

    /** Where something new would join that node: below it, or after it if nothing follows yet. */
    openPorts: (node: string | undefined, { section }: Addition) =>
      (graph.parts.find(({ id }) => id === node)?.ports ?? []).filter((port) =>
        section === "agents" || section === "steps"
          ? port.look === "next" && section === "steps" && node !== START && !namesAt(definition, port).length
          : port.look === "uses",
      ),

    add({ section, name, start }: Addition, ports: Port[] = [], point?: Point) {
      const [added, id] = edits.add(palette, definition, section, name, start);
      change(connected(added, ports, id), point && { [id]: point });
      select([id]);
      onAdded();
    },

    duplicate(id: string) {
      if (at(definition, ...placeOf(id)) === undefined) return;
      const [added, copy] = edits.duplicate(palette, definition, id);
      change(added);
      select([copy]);
    },

    connect(ports: Port[], target: string, inPlaceOf?: Link) {
      if (ports.some((port) => accepts(port, target)))
        change(connected(without(inPlaceOf ? [inPlaceOf] : []), ports, target));
    },

    remove(ids: string[], links: Link[] = []) {
      const removable = ids.filter((id) => id !== START);
      change(removable.reduce((rest, id) => edits.remove(palette, rest, id), without(links)));
      if (removable.length && !readOnly) select([]);
    },

    rename(id: string, to: string) {
      const { [id]: point, ...others } = fixed;
      const renamed = idOf(placeOf(id)[0], to);
      work.edit({
        definition: edits.rename(palette, definition, id, to),
        positions: point ? { ...others, [renamed]: point } : others,
      });
      onRenamed(id, renamed);
    },

    move: (moves: Positions) => change(definition, moves),
    tidy: () => work.edit({ positions: {} }),
  };
}
