/**
 * Every page: its path, the scope that it needs, and the module whose default export draws it from the path's `:names`.
 * `{ fills: true }` gives a page the whole window beside a narrow sidebar, with no padding and no scrolling.
 * `{ stays: true }` keeps its state when only those names change.
 */

import { type ComponentType, lazy } from "react";
import type { Scope } from "./me";
import { match } from "./router";

function page<Props>(
  path: string,
  scope: Scope | undefined,
  load: Loader<Props>,
  { fills = false, stays = false } = {},
) {
  return { path, scope, fills, stays, View: lazy(load as Loader<object>) };
}
type Loader<Props> = () => Promise<{ default: ComponentType<Props> }>;

const PAGES = [
  // Building
  page("/apps", "review", () => import("./apps/list")),
  page("/apps/:name", "review", () => import("./apps/overview")),
  page("/store", "build", () => import("./store/list")),
  page("/store/:name", "build", () => import("./store/wizard")),
  page("/knowledge", "review", () => import("./knowledge/list")),
  page("/knowledge/:app/:base", "review", () => import("./knowledge/base")),
  page("/tools", "review", () => import("./tools/list")),
  page("/variables", "review", () => import("./variables/list")),

  // The builder
  page("/apps/:name/build", "review", () => import("./builder/page"), { fills: true }),

  // Conversations, approvals and runs
  page("/conversations/:id?", "read", () => import("./conversations/inbox"), { fills: true, stays: true }),
  page("/approvals", "read", () => import("./approvals/inbox")),
  page("/runs", "read", () => import("./runs/list")),
  page("/runs/:id", "read", () => import("./runs/overview")),

  // Usage
  page("/usage", "review", () => import("./usage/page")),

  // Accounts
  page("/account", undefined, () => import("./account/own")),
  page("/admin/:tab?", "admin", () => import("./admin/page")),
];

export const pageAt = (path: string) => PAGES.find((each) => match(each.path, path));
