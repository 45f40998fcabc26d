/** The work in hand: the published app, the changes to it, their history, and the copy that outlasts the page. */

import { useEffect, useState } from "react";
import { api, path, Refusal, ROOT, reload } from "../api";
import { at, type Group, isGroup, type Path, parse, put, same } from "../json";
import { type History, historyFrom, record, redo, undo } from "./model/history";
import type { Positions } from "./model/layout";
import { merge } from "./model/merge";
import type { Palette } from "./model/palette";
import type { App } from "./published";

export interface Draft {
  definition: Group;
  positions: Positions;
}

interface State {
  app: App;
  history: History<Draft>;
  /** Set when the changes have been carried over to someone else's version. */
  carried?: { clashes: Path[] };
}

interface Kept {
  app: App;
  draft: Draft;
}

export type Work = ReturnType<typeof useWork>;

function draftOf({ definition, layout }: App): Draft {
  return { definition, positions: (isGroup(layout.positions) ? layout.positions : {}) as unknown as Positions };
}

function carryOver({ app: base, draft }: Kept, app: App): State {
  const { merged, clashes } = merge(base.definition, draft.definition, app.definition);
  const positions = same(draft.positions, draftOf(base).positions) ? draftOf(app).positions : draft.positions;
  const carried = app.version !== base.version && !same(merged, app.definition) ? { clashes } : undefined;
  return { app, history: historyFrom({ definition: merged, positions }), carried };
}

/** `owner` is null for someone who cannot change it. */
export function useWork(first: App, palette: Palette, owner: string | null) {
  const key = `antiphon-builder ${ROOT.pathname} ${owner} ${first.name}`;
  const [{ app, history, carried }, setState] = useState<State>(() => {
    const kept = owner === null ? undefined : recall(key);
    return kept ? carryOver(kept, first) : { app: first, history: historyFrom(draftOf(first)) };
  });
  const draft = history.present;
  const changed = !same(draft.definition, app.definition);
  const moved = !same(draft.positions, draftOf(app).positions);
  const [unkept, setUnkept] = useState(false);
  useEffect(() => {
    if (owner !== null) setUnkept(!keep(key, palette, changed || moved ? { app, draft } : undefined));
  }, [key, palette, owner, app, draft, changed, moved]);

  const step = (change: (history: History<Draft>) => History<Draft>) =>
    setState((state) => ({ ...state, history: change(state.history) }));
  const address = path`/apps/${app.name}`;

  return {
    ...{ app, draft, changed, moved, carried, unkept },
    canUndo: history.past.length > 0,
    canRedo: history.future.length > 0,
    undo: () => step(undo),
    redo: () => step(redo),
    /** `field` is where the user is typing. */
    edit(change: Partial<Draft>, field?: string) {
      const typing = field === undefined ? undefined : { field, at: Date.now() };
      step((history) => {
        const next = { ...history.present, ...change };
        return same(next, history.present) ? history : record(history, next, typing);
      });
    },
    discard: () => step((history) => record(history, draftOf(app))),
    dismissCarried: () => setState((state) => ({ ...state, carried: undefined })),
    /** Takes up a version that was made in another way, and leaves the changes to be undone to. */
    replace: (next: App) => setState(({ history }) => ({ app: next, history: record(history, draftOf(next)) })),

    /** False if someone else has published first. The changes are then on top of theirs, to be looked over. */
    async publish(note: string): Promise<boolean> {
      const layout = { ...app.layout, positions: draft.positions };
      try {
        const next = await api.put<App>(address, { definition: draft.definition, layout, note, after: app.version });
        setState(({ history }) => {
          const { merged } = merge(draft.definition, history.present.definition, next.definition);
          return {
            app: next,
            history: { ...history, typing: undefined, present: { ...history.present, definition: merged } },
          };
        });
        void Promise.all(["/apps", "/variables", "/tools"].map(reload));
        return true;
      } catch (error) {
        if (!(error instanceof Refusal && error.code === "version_conflict")) throw error;
        const theirs = await api.get<App>(address);
        setState((state) => carryOver({ app: state.app, draft: state.history.present }, theirs));
        return false;
      }
    },
  };
}

function recall(key: string): Kept | undefined {
  try {
    const kept = parse<Kept>(sessionStorage.getItem(key) ?? localStorage.getItem(key) ?? "");
    return [kept.app.definition, kept.app.layout, kept.draft.definition, kept.draft.positions].every(isGroup)
      ? kept
      : undefined;
  } catch {
    return undefined;
  }
}

/** A secret that has been typed lasts only as long as the tab. False if the browser has refused. */
function keep(key: string, palette: Palette, kept: Kept | undefined): boolean {
  try {
    if (kept) {
      sessionStorage.setItem(key, JSON.stringify(kept));
      localStorage.setItem(
        key,
        JSON.stringify({ ...kept, draft: { ...kept.draft, definition: withoutSecrets(palette, kept) } }),
      );
    } else if (sessionStorage.getItem(key)) {
      // What another tab has kept is not this one's to remove.
      sessionStorage.removeItem(key);
      localStorage.removeItem(key);
    }
    return true;
  } catch {
    return !kept;
  }
}

function withoutSecrets(palette: Palette, { app, draft }: Kept): Group {
  let definition = draft.definition;
  for (const [place, { schema }, value] of palette.app.walk(definition)) {
    const typed = schema["x-secret"] && typeof value === "string" && value !== at(app.definition, ...place);
    if (typed && !/^(\w+ )?(\$\{\w+\}|\{\{[\w. ]+\}\})$/.test(value)) definition = put(definition, place, "");
  }
  return definition;
}
