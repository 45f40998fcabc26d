/**
 * What stands in for content, or warns about it.
 *
 *   <Loaded from={useApi<Keys>("/keys")}>{({ keys }) => …}</Loaded>      shows `Loading` or `Failure` until then
 *   <Empty icon={Inbox} title="Nothing is waiting" action={<Button …/>}>What would appear here, and how.</Empty>
 *   <Notice tone="warning" title="…" action={…}>…</Notice>
 */

import { CircleAlert, CircleCheck, Info, LoaderCircle, type LucideIcon, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { Resource } from "../api";
import { Button } from "./buttons";
import { Message } from "./message";

export function Loading() {
  return (
    <div className="loading" role="status" aria-label="Loading">
      <LoaderCircle aria-hidden className="spinning" />
    </div>
  );
}

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  action?: ReactNode;
  children?: ReactNode;
}

export function Empty({ icon: Icon, title, action, children }: EmptyProps) {
  return (
    <div className="empty">
      <span className="emblem">
        <Icon aria-hidden />
      </span>
      <h2>{title}</h2>
      {children && <p className="muted">{children}</p>}
      {action && <div className="row">{action}</div>}
    </div>
  );
}

export function Failure({ error, retry }: { error: Error; retry?(): unknown }) {
  return (
    <div role="alert" className="failure">
      <Empty
        icon={CircleAlert}
        title="This cannot be shown"
        action={retry && <Button onClick={retry}>Try again</Button>}
      >
        <Message>{error.message}</Message>
      </Empty>
    </div>
  );
}

/** When the server cannot be reached, what was loaded earlier stays, under a warning. */
export function Loaded<Data>({ from, children }: { from: Resource<Data>; children(data: Data): ReactNode }) {
  const { data, error, reload } = from;
  const refused = error && error.status >= 400 && error.status < 500;
  if (data === undefined || refused) return error ? <Failure error={error} retry={reload} /> : <Loading />;
  return (
    <>
      {error && <Notice tone="warning">This may be out of date. {error.message}</Notice>}
      {children(data)}
    </>
  );
}

const ICONS = { info: Info, good: CircleCheck, warning: TriangleAlert, bad: CircleAlert };

interface NoticeProps {
  tone?: keyof typeof ICONS;
  title?: string;
  action?: ReactNode;
  children?: ReactNode;
}

export function Notice({ tone = "info", title, action, children }: NoticeProps) {
  const Icon = ICONS[tone];
  return (
    <div className={`notice tone-${tone}`} role={tone === "bad" ? "alert" : undefined}>
      <Icon aria-hidden />
      <div className="grow">
        {title && <strong>{title}</strong>}
        <Message>{children}</Message>
      </div>
      {action}
    </div>
  );
}
