import { describe, expect, test } from "vitest";
import { add, connect, disconnect, duplicate, remove, rename } from "../../src/console/builder/model/edits";
import { graphOf, type Port } from "../../src/console/builder/model/graph";
import { historyFrom, record, redo, undo } from "../../src/console/builder/model/history";
import { type Point, place, sizeOf } from "../../src/console/builder/model/layout";
import { merge } from "../../src/console/builder/model/merge";
import { nodeOf, spelt, wordsOf } from "../../src/console/builder/model/problems";
import { readableNames } from "../../src/console/builder/model/templates";
import { at, type Group, keysOf, parse, put } from "../../src/console/json";
import { palette } from "./served";

const SHOP: Group = {
  name: "shop",
  from_a_later_version: { z: 1, a: 2 },
  models: { default: { local: "small" }, spare: { local: "large", fallback: "default" } },
  agents: {
    sort: { output: { type: "object", properties: { topic: {} } }, next: "choose" },
    clerk: {
      goal: "Help with {{ steps.sort.topic }}. Take steps.sort seriously.",
      instructions: "Call transfer_to_manager, not transfer_to_manager_2.",
      tools: ["refund", "billing", "expert", "end_call"],
      knowledge: ["faq"],
      handoffs: ["manager"],
    },
    manager: { handoffs: "*", model: "spare" },
    expert: { reply: false, tools: ["calculate"] },
  },
  steps: {
    choose: { branch: [{ when: "steps['sort'].topic == 'bulk'", next: "each" }], next: "clerk" },
    each: { for_each: "steps.sort.items", do: "find", next: "done" },
    find: { tool: "crm.find", args: { q: ["{{ steps.sort }} {{ steps.sorted }}"] }, on_error: "manager" },
    done: { end: true },
  },
  tools: {
    refund: { http: { url: "https://shop.example" }, confirm: { by: "operator", text: "{{ steps.sort.topic }}?" } },
    crm: { mcp: { url: "https://crm.example" }, allow: ["find", "erase"], confirm: { erase: true } },
  },
  tool_groups: { billing: { tools: ["crm.find", "crm.invoice_*"] } },
  knowledge: { faq: {} },
  triggers: { nightly: { schedule: "0 3 * * *" } },
};

const edges = (definition: Group) => graphOf(palette, definition).links.map(({ id, port }) => `${id} (${port.look})`);
const partOf = (id: string) => graphOf(palette, SHOP).parts.find((part) => part.id === id);
const portOf = (id: string, handle: string) => partOf(id)?.ports.find((port) => port.handle === handle) as Port;

describe("the graph", () => {
  test("has an edge for every way on, and for everything that is used", () => {
    expect(edges(SHOP)).toEqual([
      "start start agents/sort (next)",
      "agents/sort next steps/choose (next)",
      "agents/clerk handoffs agents/manager (handoff)",
      "agents/clerk uses tools/refund (uses)",
      "agents/clerk uses tool_groups/billing (uses)",
      "agents/clerk uses agents/expert (uses)",
      "agents/clerk uses actions/end_call (uses)",
      "agents/clerk uses knowledge/faq (uses)",
      "agents/manager handoffs agents/clerk (handoff)",
      "agents/expert uses builtins/calculate (uses)",
      "steps/choose branch.0.next steps/each (branch)",
      "steps/choose next agents/clerk (next)",
      "steps/each do steps/find (loop)",
      "steps/each next steps/done (next)",
      "steps/find on_error agents/manager (error)",
      "steps/find uses tools/crm (uses)",
      "tool_groups/billing uses tools/crm (uses)",
      "triggers/nightly start agents/sort (next)",
    ]);
  });

  test("says who confirms a tool, and offers no next step after the end", () => {
    expect(partOf("tools/refund")?.confirmedBy).toEqual(["operator"]);
    expect(partOf("tools/crm")?.confirmedBy).toEqual(["user"]);
    expect(partOf("steps/done")?.ports.map(({ handle }) => handle)).toEqual(["on_error"]);
  });

  test("is drawn from a definition that is broken", () => {
    const broken = {
      agents: { a: null, b: { next: "constructor", tools: 3 } },
      steps: { c: { branch: [1] } },
      tools: [],
    };
    const graph = graphOf(palette, broken);
    expect(keysOf(place(graph, {})).toSorted()).toEqual(["agents/a", "agents/b", "start", "steps/c"]);
    expect(graph.links).toHaveLength(1);
  });
});

describe("an edit", () => {
  test("moves, drops and rounds nothing else", () => {
    const text =
      '{"agents":{"b":{"odd":{"z":1,"7":2,"__proto__":"\\"x\\": y"}},"2":{}},"vars":{"id":12345678901234567890}}';
    const definition = parse<Group>(text);
    const port = graphOf(palette, definition).parts[1]?.ports.find(({ handle }) => handle === "next") as Port;
    const connected = connect(definition, port, "agents/2");
    expect(JSON.stringify(connected)).toBe(text.replace('}},"2"', '},"next":"2"},"2"'));
    expect(JSON.stringify(disconnect(palette, connected, port, "agents/2"))).toBe(text);
  });

  test("that renames a step is followed by every name and template, and by no prose", () => {
    const renamed = rename(palette, SHOP, "agents/sort", "first-look");
    expect(keysOf(renamed.agents)[0]).toBe("first-look");
    expect(at(renamed, "agents", "clerk", "goal")).toBe(
      "Help with {{ steps['first-look'].topic }}. Take steps.sort seriously.",
    );
    expect(at(renamed, "steps", "each", "for_each")).toBe("steps['first-look'].items");
    expect(at(renamed, "steps", "choose", "branch", 0, "when")).toBe("steps['first-look'].topic == 'bulk'");
    expect(at(renamed, "steps", "find", "args", "q")).toEqual(["{{ steps['first-look'] }} {{ steps.sorted }}"]);
    expect(at(renamed, "tools", "refund", "confirm", "text")).toBe("{{ steps['first-look'].topic }}?");
    expect(at(rename(palette, SHOP, "agents/manager", "boss"), "agents", "clerk", "instructions")).toBe(
      "Call transfer_to_boss, not transfer_to_manager_2.",
    );
  });

  test.each(graphOf(palette, SHOP).parts.filter(({ kind }) => kind))(
    "that renames $id keeps every edge",
    ({ id, section }) => {
      const expected = edges(SHOP).map((edge) => edge.replaceAll(`${id} `, `${section}/other `));
      expect(edges(rename(palette, SHOP, id, "other"))).toEqual(expected);
    },
  );

  test("that renames the default model names it for the agents that had it by default", () => {
    const renamed = rename(palette, SHOP, "models/default", "small");
    expect(keysOf(renamed.agents).map((name) => at(renamed, "agents", name, "model"))).toEqual([
      "small",
      "small",
      "spare",
      "small",
    ]);
    expect(at(renamed, "models", "spare", "fallback")).toBe("small");
  });

  test("that deletes a node takes its name out of the others", () => {
    const left = remove(palette, remove(palette, SHOP, "tools/crm"), "agents/manager");
    expect(JSON.stringify(left)).not.toMatch(/crm|"manager"/);
    expect(at(left, "steps", "find")).toEqual({ tool: "", args: at(SHOP, "steps", "find", "args") });
    expect(left.from_a_later_version).toBe(SHOP.from_a_later_version);
    expect(remove(palette, SHOP, "knowledge/faq")).not.toHaveProperty("knowledge");
  });

  test("that cuts one of all handoffs lists the others", () => {
    const three = put(SHOP, ["agents", "porter"], {});
    const cut = disconnect(palette, three, portOf("agents/manager", "handoffs"), "agents/clerk");
    expect(at(cut, "agents", "manager", "handoffs")).toEqual(["porter"]);
  });

  test("that joins a step to an MCP server names one of its functions", () => {
    expect(at(connect(SHOP, portOf("steps/find", "uses"), "tools/crm"), "steps", "find", "tool")).toBe("crm.find");
  });

  test("gives a new node a free name, and leaves the start where it was", () => {
    expect(add(palette, SHOP, "tools", "clerk", {})[1]).toBe("tools/clerk_2");
    expect(at(duplicate(palette, SHOP, "steps/done")[0], "steps", "done_2")).toEqual({ end: true });
    expect(add(palette, { steps: { hello: { say: "Hello" } } }, "agents", "agent", {})[0].start).toBe("hello");
  });
});

describe("the layout", () => {
  const graph = graphOf(palette, SHOP);
  const overlapping = (placed: Record<string, Point>) => {
    const boxes = graph.parts.map((part) => ({ id: part.id, ...(placed[part.id] as Point), ...sizeOf(part) }));
    const within = (a: (typeof boxes)[0], b: typeof a) => a.x < b.x + b.width && a.y < b.y + b.height;
    return boxes.filter((a) => boxes.some((b) => a !== b && within(a, b) && within(b, a))).map(({ id }) => id);
  };

  test("runs from left to right, with tools below their agent", () => {
    const placed = place(graph, {});
    const across = ["start", "agents/sort", "steps/choose", "steps/each", "steps/find"].map((id) => placed[id]?.x ?? 0);
    const down = ["agents/clerk", "tools/refund", "agents/expert", "builtins/calculate"].map(
      (id) => placed[id]?.y ?? 0,
    );
    for (const line of [across, down]) expect(line).toEqual([...new Set(line)].toSorted((a, b) => a - b));
    expect(overlapping(placed)).toEqual([]);
  });

  test("leaves what was put by hand, and finds room for the rest", () => {
    const placed = place(graph, { "agents/clerk": { x: 5, y: 7 }, gone: { x: 0, y: 0 } });
    expect(placed["agents/clerk"]).toEqual({ x: 5, y: 7 });
    expect(keysOf(placed)).toHaveLength(graph.parts.length);
    expect(overlapping(placed)).toEqual([]);
  });
});

test("changes are carried over to another person's version, and those that clash are named", () => {
  const mine = remove(palette, put(SHOP, ["agents", "clerk", "goal"], "Mine"), "knowledge/faq");
  const theirs = put(put(SHOP, ["agents", "clerk", "goal"], "Theirs"), ["knowledge", "prices"], {});
  const { merged, clashes } = merge(SHOP, mine, put(theirs, ["agents", "clerk", "role"], "A clerk"));
  expect(at(merged, "agents", "clerk")).toMatchObject({ goal: "Mine", role: "A clerk" });
  expect(merged.knowledge).toEqual({ prices: {} });
  expect(clashes).toEqual([["agents", "clerk", "goal"]]);
});

test("typing is undone up to a pause or another field", () => {
  const typed = [
    ["a", "goal", 0],
    ["ab", "goal", 100],
    ["abc", "goal", 5000],
    ["abcd", "role", 5100],
  ] as const;
  const history = typed.reduce((so, [text, field, at]) => record(so, text, { field, at }), historyFrom<string>(""));
  expect(history.past).toEqual(["", "ab", "abc"]);
  expect(redo(undo(history)).present).toBe("abcd");
  expect(record(undo(history), "x", { field: "role", at: 5200 })).toMatchObject({
    past: ["", "ab", "abc"],
    future: [],
  });
});

test("a problem is put on its node, in the words of its form", () => {
  const path = ["steps", "choose", "branch", 0, "next"];
  expect(nodeOf(palette, SHOP, path)).toBe("steps/choose");
  expect(nodeOf(palette, SHOP, ["models", "spare"])).toBeUndefined();
  expect(spelt(palette, SHOP, path)).toBe("choose › Ways › 1 › Go to");
  expect(wordsOf(palette, SHOP, { path, message: "`steps.choose.branch.0.next` is missing; add it" })).toBe(
    "This is needed.",
  );
  expect(
    wordsOf(palette, SHOP, { path: ["tools", "crm"], message: "`crm` can run unconfirmed; set `read_only`" }),
  ).toBe("‘crm’ can run unconfirmed; set ‘Only reads’.");
});

test("a template is offered the fields of an agent's output", () => {
  const names = readableNames(SHOP, ["agents", "clerk", "goal"], ["message", "steps"]);
  expect(names).toEqual(expect.arrayContaining(["message", "steps.sort.topic", "steps.find"]));
  expect(names).not.toContain("steps.clerk");
});
