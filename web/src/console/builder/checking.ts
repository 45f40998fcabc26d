/** Asks the server what is wrong with the definition, once the typing has paused. */

import { useEffect, useMemo, useState } from "react";
import { api, type Mistake, path } from "../api";
import type { Group } from "../json";
import type { Palette } from "./model/palette";
import { type Problem, wordsOf } from "./model/problems";
import type { App } from "./published";

const [PAUSE_MS, RETRY_MS] = [300, 5000];

interface Findings {
  mistakes: Mistake[];
  warnings: Mistake[];
  /** The definition that they are of. */
  of?: Group;
  failure?: string;
}

export function useCheck(app: App, palette: Palette, definition: Group, mayAsk: boolean) {
  const [found, setFound] = useState<Findings>({
    mistakes: [],
    warnings: app.warnings,
    of: mayAsk ? undefined : app.definition,
  });
  useEffect(() => {
    if (!mayAsk) return;
    const stop = new AbortController();
    const { signal } = stop;
    const ask = async () => {
      try {
        setFound({
          ...(await api.post<Findings>(path`/apps/${app.name}/check`, { definition }, { signal })),
          of: definition,
        });
      } catch (error) {
        if (signal.aborted) return;
        setFound({ mistakes: [], warnings: [], of: definition, failure: (error as Error).message });
        timer = setTimeout(ask, RETRY_MS);
      }
    };
    let timer = setTimeout(ask, PAUSE_MS);
    return () => {
      clearTimeout(timer);
      stop.abort();
    };
  }, [app.name, definition, mayAsk]);

  const problems = useMemo(() => {
    const worded =
      (grave: boolean) =>
      (each: Mistake): Problem => ({ path: each.path, message: wordsOf(palette, found.of ?? {}, each), grave });
    return [...found.mistakes.map(worded(true)), ...found.warnings.map(worded(false))];
  }, [palette, found]);
  return { problems, pending: found.of !== definition, failure: found.failure };
}
