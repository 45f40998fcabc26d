/**
 * Things to press. A button whose `onClick` returns a promise is busy until it settles, and a failure becomes a toast.
 *
 *   <Button kind="primary" icon={Plus} onClick={save}>Save</Button>     <Button href="#/apps">Apps</Button>
 *   <Button kind="quiet" icon={Trash2} label="Delete" />                <CopyButton text={key} label="Copy the key" />
 *   <Menu label="More"><MenuItem icon={Trash2} danger onClick={remove}>Delete</MenuItem></Menu>
 */

import { Check, Copy, Ellipsis, LoaderCircle, type LucideIcon } from "lucide-react";
import { type ComponentProps, type MouseEvent, type ReactNode, useId, useRef, useState } from "react";
import { attempt } from "./toasts";

interface ButtonProps extends Omit<ComponentProps<"button">, "onClick"> {
  kind?: "plain" | "primary" | "quiet" | "danger";
  small?: boolean;
  icon?: LucideIcon;
  /** The name of a button that has only an icon. */
  label?: string;
  busy?: boolean;
  /** Makes it a link. One that leaves the console opens a new tab. */
  href?: string;
  onClick?(event: MouseEvent<HTMLButtonElement>): unknown;
}

const targetOf = (href: string) => (href.startsWith("#") ? {} : { target: "_blank", rel: "noreferrer" });

export function Button(props: ButtonProps) {
  const { kind = "plain", small, icon: Icon, label, busy, href, onClick, className = "", children, ...rest } = props;
  const [working, setWorking] = useState(false);
  const waits = busy || working;
  const shared = {
    className: `button button-${kind} ${small ? "button-small" : ""} ${children ? "" : "button-icon"} ${className}`,
    "aria-label": label,
    title: rest.title ?? label,
    children: (
      <>
        {waits ? <LoaderCircle aria-hidden className="spinning" /> : Icon && <Icon aria-hidden />}
        {children}
      </>
    ),
  };
  if (href) return <a href={href} {...targetOf(href)} {...shared} />;

  const press = async (event: MouseEvent<HTMLButtonElement>) => {
    // `disabled` would drop the focus.
    if (waits) return event.preventDefault();
    const result = onClick?.(event);
    if (!(result instanceof Promise)) return;
    setWorking(true);
    await attempt(() => result);
    setWorking(false);
  };
  return <button type="button" aria-disabled={waits || undefined} onClick={press} {...shared} {...rest} />;
}

export function CopyButton({ text, label = "Copy", ...rest }: { text: string } & ButtonProps) {
  const [copied, setCopied] = useState(false);
  const copy = async ({ currentTarget }: MouseEvent<HTMLElement>) => {
    if (navigator.clipboard) await navigator.clipboard.writeText(text);
    else copyWithoutHttps(text, currentTarget);
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  };
  return (
    <Button
      kind="quiet"
      small
      icon={copied ? Check : Copy}
      label={copied ? "Copied" : label}
      onClick={copy}
      {...rest}
    />
  );
}

function copyWithoutHttps(value: string, button: HTMLElement): void {
  const box = Object.assign(document.createElement("textarea"), { value, className: "unseen" });
  button.after(box);
  box.select();
  document.execCommand("copy");
  box.remove();
  button.focus();
}

interface MenuProps {
  /** The button is three dots with a `label`, or else a `face` with a class. */
  label?: string;
  face?: ReactNode;
  className?: string;
  children: ReactNode;
}

export function Menu({ label, face, className = "button button-quiet button-icon", children }: MenuProps) {
  const id = useId();
  const list = useRef<HTMLDivElement>(null);
  const place = ({ currentTarget }: MouseEvent) => {
    const { top, right, bottom, left } = currentTarget.getBoundingClientRect();
    const { clientWidth: width, clientHeight: height } = document.documentElement;
    const [up, leftwards] = [bottom > height * 0.7, left > width / 2];
    const edges = [!up && bottom + 4, leftwards && width - right, up && height - top + 4, !leftwards && left];
    list.current?.style.setProperty("inset", edges.map((edge) => (edge === false ? "auto" : `${edge}px`)).join(" "));
  };
  return (
    <>
      <button type="button" className={className} aria-label={label} popoverTarget={id} onClick={place}>
        {face ?? <Ellipsis aria-hidden />}
      </button>
      <div ref={list} id={id} popover="auto" className="menu" onClickCapture={() => list.current?.hidePopover()}>
        {children}
      </div>
    </>
  );
}

export function MenuItem({ danger, ...rest }: { danger?: boolean } & ButtonProps) {
  return <Button kind="quiet" className={danger ? "menu-danger" : ""} {...rest} />;
}
