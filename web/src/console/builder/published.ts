/** An app as the builder reads it. */

import type { App as Served } from "../apps/app";
import type { Group } from "../json";

export interface App extends Omit<Served, "definition"> {
  definition: Group;
  layout: Group;
}
