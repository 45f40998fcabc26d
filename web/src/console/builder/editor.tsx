/** Puts the builder's parts together round one definition. */

import { useCallback, useEffect, useMemo, useState } from "react";
import { api, path, useApi } from "../api";
import type { Group, Path } from "../json";
import { useMe } from "../me";
import { useLeaveWarning, useSearch } from "../router";
import { ActionsContext, actionsOn } from "./actions";
import { AppSettings, pagesOf } from "./app-settings";
import { Canvas } from "./canvas/canvas";
import { useCheck } from "./checking";
import { type Form, FormContext, type McpFunction } from "./forms/context";
import { Inspector } from "./inspector";
import { graphOf, type Port } from "./model/graph";
import { type Point, place, sizeOf } from "./model/layout";
import { lookUp, type Palette } from "./model/palette";
import { nodeOf, type Problem } from "./model/problems";
import { Notices, ProblemMenu } from "./notices";
import type { App } from "./published";
import { Publishing } from "./publishing";
import { Offer, Shelf } from "./shelf";
import { type Opened, Toolbar } from "./toolbar";
import { Trial } from "./trial";
import { Versions } from "./versions";
import { useWork, type Work } from "./work";

export function Editor({ first, palette }: { first: App; palette: Palette }) {
  const me = useMe();
  const readOnly = !me.can("build");
  const work = useWork(first, palette, readOnly ? null : (me.email ?? ""));
  const { definition, positions } = work.draft;
  const { problems, pending, failure } = useCheck(work.app, palette, definition, !readOnly);
  useLeaveWarning(work.unkept && "Your unpublished changes will be lost.");
  useUndoKeys(work);

  const graph = useMemo(() => graphOf(palette, definition), [palette, definition]);
  const outline = JSON.stringify([graph.parts.map((part) => [part.id, sizeOf(part)]), graph.links.map(({ id }) => id)]);
  // biome-ignore lint/correctness/useExhaustiveDependencies: Most typing moves nothing, and a layout takes a while.
  const placed = useMemo(() => place(graph, positions), [outline, positions]);
  const problemsOf = useCallback(
    (id: string) => problems.filter((problem) => nodeOf(palette, definition, problem.path) === id),
    [problems, palette, definition],
  );

  // The panel is made afresh for another node, but not for a new name, which would take the focus from it.
  const [{ selection, panel }, setSelected] = useState({ selection: [] as string[], panel: 0 });
  const select = (ids: string[]) =>
    setSelected({ selection: ids, panel: panel + (`${ids}` === `${selection}` ? 0 : 1) });
  const [[step], [tool]] = [useSearch("step"), useSearch("tool")];
  // biome-ignore lint/correctness/useExhaustiveDependencies: The address chooses a node once.
  useEffect(() => {
    const id = lookUp(
      palette,
      definition,
      step ? ["agents", "steps"] : ["tools", "tool_groups", "builtins"],
      step || tool,
    );
    if (id) select([id]);
  }, [step, tool]);
  const selected = selection.length === 1 ? graph.parts.find(({ id }) => id === selection[0]) : undefined;

  const [linkedPage, setLinkedPage] = useSearch("settings");
  const [opened, open] = useState<Opened | undefined>(linkedPage ? "settings" : undefined);
  const [offered, setOffered] = useState<{ ports: Port[]; point?: Point }>();
  const [page, setPage] = useState(linkedPage);
  const [note, setNote] = useState("");
  const [testing, setTesting] = useState(false);
  const [trail, setTrail] = useState<string[]>([]);
  const [wanted, focusOn] = useState<Path>();
  useEffect(() => wanted && focusSetting(wanted), [wanted]);

  const actions = actionsOn({
    ...{ palette, work, graph, placed, readOnly, select },
    offer: (ports, point) => setOffered({ ports, point }),
    onAdded: () => focusOn([]),
    onRenamed: (from, to) => setSelected({ panel, selection: selection.map((id) => (id === from ? to : id)) }),
  });
  const form: Form = {
    palette,
    definition,
    problems,
    rename: actions.rename,
    ...useServerFacts(first.name, definition),
  };

  const onChange = (changed: Group) => {
    const typing = document.activeElement?.matches("textarea, input:not([type=checkbox], [type=radio])");
    const field = document.activeElement?.closest<HTMLElement>("[data-path]")?.dataset.path;
    work.edit({ definition: changed }, typing ? field : undefined);
  };
  const show = ({ path }: Problem) => {
    const node = nodeOf(palette, definition, path);
    if (node) select([node]);
    else setPage(pagesOf(palette).find(([, keys]) => keys.includes(`${path[0]}`))?.[0] ?? "");
    open(node ? undefined : "settings");
    focusOn([...path]);
  };
  const closePanel = () => {
    document.querySelector<HTMLElement>(".react-flow__node.selected")?.focus({ preventScroll: true });
    select([]);
  };
  const close = () => {
    open(undefined);
    if (linkedPage) setLinkedPage("");
  };

  return (
    <ActionsContext value={actions}>
      <FormContext value={form}>
        <div className="builder" data-checking={pending || undefined}>
          <Toolbar {...{ work, readOnly, testing }} onTest={() => setTesting(!testing)} onOpen={open}>
            <ProblemMenu problems={problems} failure={failure} onChoose={show} />
          </Toolbar>
          <Notices work={work} readOnly={readOnly} />
          <div className="builder-main">
            {!readOnly && <Shelf selected={selected?.id} />}
            <Canvas {...{ graph, placed, selection, problemsOf, trail, testing }} onOpen={() => focusOn([])} />
            {selected && <Inspector key={panel} part={selected} onChange={onChange} onClose={closePanel} />}
            {testing && <Trial name={first.name} onTrail={setTrail} onClose={() => setTesting(false)} />}
          </div>
        </div>
        {offered && <Offer graph={graph} {...offered} onClose={() => setOffered(undefined)} />}
        {opened === "settings" && <AppSettings page={page} onPage={setPage} onChange={onChange} onClose={close} />}
        {opened === "versions" && <Versions work={work} readOnly={readOnly} onClose={close} />}
        {opened === "publishing" && (
          <Publishing {...{ work, problems, note }} onNote={setNote} onProblem={show} onClose={close} />
        )}
      </FormContext>
    </ActionsContext>
  );
}

/** An MCP server is asked only at the user's word, since an address that is half typed would get its key. */
function useServerFacts(app: string, definition: Group): Pick<Form, "variables" | "functions" | "askForFunctions"> {
  const variables = useApi<{ variables: { name: string }[] }>("/variables").data?.variables ?? [];
  const tools =
    useApi<{ tools: { app: string; name: string; functions: McpFunction[] }[] }>("/tools").data?.tools ?? [];
  const [asked, setAsked] = useState<[string, McpFunction[]][]>([]);
  const published = tools.filter((tool) => tool.app === app && tool.functions.length);
  return {
    variables: variables.map(({ name }) => name),
    functions: new Map([...published.map(({ name, functions }) => [name, functions] as const), ...asked]),
    async askForFunctions(tool) {
      const { functions } = await api.post<{ functions: McpFunction[] }>(path`/apps/${app}/tools/${tool}/functions`, {
        definition,
      });
      setAsked((earlier) => [...earlier, [tool, functions]]);
    },
  };
}

function useUndoKeys({ undo, redo }: Work): void {
  useEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      const key = /^[a-z]$/i.test(event.key) ? event.key.toLowerCase() : { KeyZ: "z", KeyY: "y" }[event.code];
      if (!(event.ctrlKey || event.metaKey) || event.altKey || (key !== "z" && key !== "y")) return;
      const target = event.target as Element;
      if (target.closest("antiphon-chat, dialog:not(:has(.builder-form))")) return;
      event.preventDefault();
      (key === "y" || event.shiftKey ? redo : undo)();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, [undo, redo]);
}

/** The control of that setting, or of the nearest that holds it. */
function focusSetting(path: Path): void {
  const form =
    document.querySelector("dialog[open] .builder-form") ?? document.querySelector(".builder-inspector .builder-form");
  const places = path.map((_, dropped) => path.slice(0, path.length - dropped).join("/"));
  const setting = places.map((each) => form?.querySelector(`[data-path="${CSS.escape(each)}"]`)).find(Boolean) ?? form;
  for (let fold = setting?.closest("details"); fold; fold = fold.parentElement?.closest("details")) fold.open = true;
  const control = setting?.querySelector<HTMLElement>("input, textarea, select, button");
  control?.focus();
  if (path.length) setting?.scrollIntoView({ block: "center" });
  else if (control instanceof HTMLInputElement) control.select();
}
