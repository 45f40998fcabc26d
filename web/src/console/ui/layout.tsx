/**
 * What a page is made of. A page returns a fragment, and the shell spaces its children.
 *
 *   <PageHeader title="shop" back={{ href: "#/apps", label: "Apps" }} badges={…} description="…">{buttons}</PageHeader>
 *   <Card title="Channels" description="…" actions={…} flush>…</Card>       `flush` has no padding, for a table
 *   <Tabs label="Sections" value={tab} onChange={setTab} tabs={[{ value: "users", label: "Users" }]} />
 *   <Table label="Keys" rows={keys} rowKey={(key) => key.id} columns={[{ title: "Name", cell: (key) => key.name }]} />
 *   <div className="tiles"><Tile icon={Bot} title="shop" href="#/apps/shop" footer={…}>…</Tile></div>
 *   <Badge tone="good" dot>Running</Badge>       <Facts facts={{ Version: 3, Source: "File" }} />
 */

import { ChevronLeft, type LucideIcon } from "lucide-react";
import { type Key, type KeyboardEvent, type MouseEvent, type ReactNode, useEffect } from "react";
import { navigate } from "../router";

export type Tone = "neutral" | "accent" | "good" | "warning" | "bad" | "info";

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Antiphon`;
  }, [title]);
}

interface PageHeaderProps {
  title: string;
  description?: ReactNode;
  back?: { href: string; label: string };
  badges?: ReactNode;
  children?: ReactNode;
}

export function PageHeader({ title, description, back, badges, children }: PageHeaderProps) {
  useTitle(title);
  return (
    <div className="page-header">
      {back && (
        <a className="page-back" href={back.href}>
          <ChevronLeft aria-hidden />
          {back.label}
        </a>
      )}
      <div className="page-title">
        <div className="row">
          <h1>{title}</h1>
          {badges}
        </div>
        {description && <p className="muted">{description}</p>}
      </div>
      {children && <div className="row">{children}</div>}
    </div>
  );
}

interface CardProps {
  title?: ReactNode;
  description?: ReactNode;
  actions?: ReactNode;
  flush?: boolean;
  className?: string;
  children?: ReactNode;
}

export function Card({ title, description, actions, flush, className = "", children }: CardProps) {
  return (
    <section className={`panel-card ${className}`}>
      {(title || actions) && (
        <div className="panel-card-head">
          <div className="grow">
            {title && <h2>{title}</h2>}
            {description && <p className="muted">{description}</p>}
          </div>
          {actions && <div className="row">{actions}</div>}
        </div>
      )}
      {children && <div className={flush ? "panel-card-flush" : "panel-card-body stack"}>{children}</div>}
    </section>
  );
}

interface TileProps {
  icon: LucideIcon;
  title: ReactNode;
  subtitle?: string;
  href: string;
  footer: ReactNode;
  children: ReactNode;
}

/** A card that is one link. */
export function Tile({ icon: Icon, title, subtitle, href, footer, children }: TileProps) {
  return (
    <article className="panel-card tile">
      <div className="spread">
        <span className="emblem">
          <Icon aria-hidden />
        </span>
        <div className="grow">
          <h2 className="clipped">
            <a href={href}>{title}</a>
          </h2>
          {subtitle && <small>{subtitle}</small>}
        </div>
      </div>
      {children}
      <div className="tile-foot spread">{footer}</div>
    </article>
  );
}

export function Badge(props: { tone?: Tone; dot?: boolean; title?: string; children: ReactNode }) {
  const { tone = "neutral", dot, ...rest } = props;
  return <span className={`badge tone-${tone} ${dot ? "badge-dot" : ""}`} {...rest} />;
}

interface TabsProps<Value extends string> {
  label: string;
  value: Value;
  tabs: readonly { value: NoInfer<Value>; label: ReactNode }[];
  onChange(value: NoInfer<Value>): void;
}

export function Tabs<Value extends string>({ label, value, tabs, onChange }: TabsProps<Value>) {
  const move = (event: KeyboardEvent<HTMLElement>) => {
    const at = tabs.findIndex((tab) => tab.value === value);
    const to = { ArrowLeft: at - 1, ArrowRight: (at + 1) % tabs.length, Home: 0, End: -1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    const tab = [...event.currentTarget.children].at(to) as HTMLElement;
    tab.focus();
    tab.click();
  };
  return (
    <div className="tabs" role="tablist" aria-label={label} onKeyDown={move}>
      {tabs.map((tab) => (
        <button
          key={tab.value}
          type="button"
          role="tab"
          aria-selected={tab.value === value}
          tabIndex={tab.value === value ? 0 : -1}
          onClick={() => onChange(tab.value)}
        >
          {tab.label}
        </button>
      ))}
    </div>
  );
}

export interface Column<Row> {
  title: string;
  cell(row: Row): ReactNode;
  /** `actions` is as narrow as it can be, and its title is only read aloud. */
  kind?: "number" | "actions";
  /** Left out on a phone. */
  minor?: boolean;
}

interface TableProps<Row> {
  label: string;
  rows: readonly Row[];
  rowKey(row: Row): Key;
  columns: readonly (Column<Row> | false)[];
  /** Where a click on a row leads. Put the same link in a cell, for the keyboard. */
  href?(row: Row): string;
  /** On a phone, the first cell has a line of its own, and there are no titles. */
  stacks?: boolean;
}

export function Table<Row>({ label, rows, rowKey, columns, href, stacks }: TableProps<Row>) {
  const shown = columns.filter((column) => column !== false);
  const classOf = ({ kind, minor }: Column<Row>) => `${kind ? `table-${kind}` : ""} ${minor ? "table-minor" : ""}`;
  const follow = (row: Row) => (event: MouseEvent) => {
    const taken = (event.target as Element).closest("a, button, input, select, label, dialog, [popover]");
    if (href && !taken && getSelection()?.isCollapsed) navigate(href(row));
  };
  return (
    <div className={stacks ? "table table-stacks" : "table"}>
      <table aria-label={label}>
        <thead>
          <tr>
            {shown.map((column) => (
              <th key={column.title} scope="col" className={classOf(column)}>
                <span className={column.kind === "actions" ? "unseen" : undefined}>{column.title}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={rowKey(row)} className={href && "table-link"} onClick={href && follow(row)}>
              {shown.map((column) => (
                <td key={column.title} className={classOf(column)}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** Names and their values. One that is null, undefined or false is left out. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }) {
  const given = Object.entries(facts).filter(([, value]) => value != null && value !== false);
  return (
    <dl className="facts">
      {given.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
