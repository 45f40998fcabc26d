/** The palette, as a shelf beside the canvas and as a dialog for adding at one place. */

import { useState } from "react";
import { Dialog, SearchBox } from "../ui";
import { type Addition, useActions } from "./actions";
import { Emblem } from "./emblem";
import { useForm } from "./forms/context";
import { accepts, type Graph, type Port, START } from "./model/graph";
import type { Point } from "./model/layout";
import { idOf, type Palette } from "./model/palette";

export const DRAGGED = "application/x-antiphon-node";

const HEADINGS: Record<string, string> = { agents: "Flow", steps: "Flow", triggers: "Triggers" };

const SUB_AGENT = { title: "Sub-agent", description: "Is given a task, and answers only the agent that asked." };

interface Item {
  heading: string;
  section: string;
  title: string;
  description: string;
  icon: string;
  addition?: Addition;
  choose(): void;
}

function kindsOf({ kinds }: Palette, choose: (addition: Addition) => void): Item[] {
  return kinds
    .filter((kind) => !kind.file_only)
    .map(({ section, name, start, title, description, icon }) => ({
      ...{ section, title, description, icon, heading: HEADINGS[section] ?? "Tools and knowledge" },
      addition: { section, name, start },
      choose: () => choose({ section, name, start }),
    }));
}

export function Shelf({ selected }: { selected: string | undefined }) {
  const actions = useActions();
  const items = kindsOf(useForm().palette, (addition) => actions.add(addition, actions.openPorts(selected, addition)));
  return (
    <section className="builder-shelf" aria-label="Palette">
      <Items items={items} brief />
    </section>
  );
}

interface OfferProps {
  graph: Graph;
  ports: Port[];
  point?: Point;
  onClose(): void;
}

export function Offer({ graph, ports, point, onClose }: OfferProps) {
  const [actions, { palette }] = [useActions(), useForm()];
  const [search, setSearch] = useState("");
  const [first] = ports;
  const joined = (id: string) =>
    graph.links.some(
      (link) => link.target === id && link.port.node === first?.node && link.port.handle === first.handle,
    );
  const fits = (id: string) =>
    id !== START && id !== first?.node && !joined(id) && ports.some((port) => accepts(port, id));

  const fresh = kindsOf(palette, (addition) => actions.add(addition, ports, point))
    .filter(({ section }) => !first || fits(idOf(section, "")))
    .map((item) => (first ? { ...item, heading: "New" } : item))
    .map((item) => (first?.look === "uses" && item.section === "agents" ? { ...item, ...SUB_AGENT } : item));
  const existing = graph.parts
    .filter(({ id, kind }) => kind && fits(id))
    .map(({ id, section, name, title, icon }) => ({
      ...{ heading: "In this app", section, title: name, description: title, icon },
      choose: () => actions.connect(ports, id),
    }));
  const provided = [...palette.provided].toReversed().flatMap(([section, tools]) =>
    tools
      .filter(({ name }) => fits(idOf(section, name)))
      .map(({ name, description, needs_settings }) => ({
        ...{ heading: "Ready-made", section, title: name, description, icon: "wrench" },
        choose: () =>
          needs_settings
            ? actions.add({ section: "tools", name, start: { builtin: name } }, ports, point)
            : actions.connect(ports, idOf(section, name)),
      })),
  );
  const found = [...fresh, ...existing, ...provided]
    .filter(({ title, description }) => `${title} ${description}`.toLowerCase().includes(search.toLowerCase()))
    .map((item) => ({
      ...item,
      choose() {
        item.choose();
        onClose();
      },
    }));
  const name = graph.parts.find(({ id }) => id === first?.node)?.name;
  return (
    <Dialog
      wide
      title={!first ? "Add" : first.look === "uses" ? `Add to ${name}` : `${name}: ${first.label}`}
      onClose={onClose}
    >
      <SearchBox
        label="Search"
        value={search}
        onChange={setSearch}
        onKeyDown={(event) => {
          if (event.key !== "Enter") return;
          event.preventDefault();
          (found.find(({ title }) => title.toLowerCase().startsWith(search.toLowerCase())) ?? found[0])?.choose();
        }}
      />
      <div className="builder-offer">
        <Items items={found} />
        {!found.length && <p className="muted">Nothing fits that.</p>}
      </div>
    </Dialog>
  );
}

function Items({ items, brief }: { items: Item[]; brief?: boolean }) {
  return [...new Set(items.map(({ heading }) => heading))].map((heading) => (
    <div key={heading} className="builder-items">
      <h2>{heading}</h2>
      {items
        .filter((item) => item.heading === heading)
        .map((item) => (
          <button
            key={`${item.section} ${item.title}`}
            type="button"
            aria-label={item.title}
            title={item.description}
            draggable={brief}
            onDragStart={({ dataTransfer }) => dataTransfer.setData(DRAGGED, JSON.stringify(item.addition))}
            onClick={item.choose}
          >
            <Emblem {...item} />
            <span className="grow">
              <span className="clipped">{item.title}</span>
              {!brief && <small>{item.description}</small>}
            </span>
          </button>
        ))}
    </div>
  ));
}
