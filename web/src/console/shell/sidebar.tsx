/** The links to the pages that the user may see, and the user's menu. On a phone it folds into a bar. */

import {
  BookOpen,
  Braces,
  ChartColumn,
  ChevronsUpDown,
  Inbox,
  LayoutGrid,
  ListChecks,
  LogOut,
  type LucideIcon,
  Menu as MenuIcon,
  MessagesSquare,
  Settings,
  Store,
  UserRound,
  Wrench,
  X,
} from "lucide-react";
import { useState } from "react";
import logo from "../../page/icon.svg";
import { api, ROOT, useApi } from "../api";
import { useMe } from "../me";
import { pageAt } from "../pages";
import { useLocation } from "../router";
import { Button, Menu, MenuItem } from "../ui";

type Link = [path: string, title: string, icon: LucideIcon];

const GROUPS: Record<string, Link[]> = {
  Build: [
    ["/apps", "Apps", LayoutGrid],
    ["/store", "Store", Store],
    ["/knowledge", "Knowledge", BookOpen],
    ["/tools", "Tools", Wrench],
    ["/variables", "Variables", Braces],
  ],
  Watch: [
    ["/conversations", "Conversations", MessagesSquare],
    ["/approvals", "Approvals", Inbox],
    ["/runs", "Runs", ListChecks],
  ],
  Manage: [
    ["/usage", "Usage", ChartColumn],
    ["/admin", "Admin", Settings],
  ],
};

export function Sidebar() {
  const me = useMe();
  const { path } = useLocation();
  const [open, setOpen] = useState(false);
  return (
    <header className="sidebar" data-open={open}>
      <div className="sidebar-top">
        <a className="sidebar-brand" href="#/" aria-label="Antiphon">
          <img src={logo} alt="" width={26} height={26} />
          <span className="sidebar-words">
            <strong>Antiphon</strong>
            {me.several_companies && me.company.title !== "Antiphon" && <small>{me.company.title}</small>}
          </span>
        </a>
        <Button
          kind="quiet"
          icon={open ? X : MenuIcon}
          label="Pages"
          aria-expanded={open}
          onClick={() => setOpen(!open)}
        />
      </div>
      <nav aria-label="Pages">
        {Object.entries(GROUPS).map(([group, all]) => {
          const links = all.filter(([to]) => me.can(pageAt(to)?.scope));
          return (
            links.length > 0 && (
              <div key={group} className="sidebar-group">
                <p className="sidebar-words">{group}</p>
                {links.map(([to, title, Icon]) => (
                  <a
                    key={to}
                    href={`#${to}`}
                    title={title}
                    aria-current={`${path}/`.startsWith(`${to}/`) ? "page" : undefined}
                    onClick={() => setOpen(false)}
                  >
                    <Icon aria-hidden />
                    <span className="sidebar-words">{title}</span>
                    {to === "/approvals" && <Waiting />}
                  </a>
                ))}
              </div>
            )
          );
        })}
      </nav>
      <UserMenu />
    </header>
  );
}

function Waiting() {
  const { data } = useApi<{ approvals: unknown[]; next: string | null }>("/approvals?limit=99", { everyMs: 5000 });
  if (!data?.approvals.length) return null;
  return (
    <span className="sidebar-count">
      {data.approvals.length}
      {data.next && "+"}
      <span className="unseen"> waiting</span>
    </span>
  );
}

function UserMenu() {
  const me = useMe();
  const name = me.name || me.email || "API key";
  const signOut = async () => {
    await api.delete("/sign-in");
    location.replace(location.pathname);
  };
  const face = (
    <>
      <span className="sidebar-avatar" aria-hidden>
        {[...name][0]}
      </span>
      <span className="sidebar-words">
        <strong>{name}</strong>
        <small>{me.can("host") ? "owner" : me.role}</small>
      </span>
      <ChevronsUpDown aria-hidden className="sidebar-words" />
    </>
  );
  return (
    <Menu face={face} className="sidebar-user">
      {me.email && <p className="menu-note">{me.email}</p>}
      {me.email && (
        <MenuItem icon={UserRound} href="#/account">
          Your account
        </MenuItem>
      )}
      <MenuItem icon={Braces} href={`${ROOT}api/v1/openapi.json`}>
        API description
      </MenuItem>
      <MenuItem icon={LogOut} onClick={signOut}>
        Sign out
      </MenuItem>
    </Menu>
  );
}
