/** Undo and redo. */

const KEPT = 200;
const PAUSE_MS = 1500;

export interface History<State> {
  past: State[];
  present: State;
  future: State[];
  /** Where the user was last typing, and when. */
  typing?: { field: string; at: number };
}

export const historyFrom = <State>(present: State): History<State> => ({ past: [], present, future: [] });

/** Typing in one field without a pause is one step. */
export function record<State>(
  history: History<State>,
  present: State,
  typing?: History<State>["typing"],
): History<State> {
  const last = history.typing;
  const goesOn = typing && last && typing.field === last.field && typing.at - last.at < PAUSE_MS;
  return { past: goesOn ? history.past : [...history.past, history.present].slice(-KEPT), present, future: [], typing };
}

export function undo<State>(history: History<State>): History<State> {
  const { past, present, future } = history;
  return past.length
    ? { past: past.slice(0, -1), present: past.at(-1) as State, future: [present, ...future] }
    : history;
}

export function redo<State>(history: History<State>): History<State> {
  const { past, present, future } = history;
  return future.length ? { past: [...past, present], present: future[0] as State, future: future.slice(1) } : history;
}
