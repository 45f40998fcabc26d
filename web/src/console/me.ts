/** Who is signed in. `const me = useMe(); me.can("build")`. The server decides; this only hides what would be refused. */

import { createContext, useContext } from "react";

export type Scope = "read" | "review" | "operate" | "talk" | "build" | "admin" | "host";

export interface Me {
  name: string | null;
  /** What approvals, takeovers and versions record of them. */
  recorded_as: string;
  email: string | null;
  role: string | null;
  has_password: boolean;
  scopes: Scope[];
  company: { name: string; title: string };
  several_companies: boolean;
}

export const MeContext = createContext<Me | null>(null);

export function useMe(): Me & { can(scope: Scope | undefined): boolean } {
  const me = useContext(MeContext);
  if (!me) throw new Error("Nobody is signed in.");
  return { ...me, can: (scope) => !scope || me.scopes.includes(scope) };
}
