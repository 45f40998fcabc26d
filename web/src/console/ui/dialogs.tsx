/**
 * Modal dialogs. One is open while it is rendered. With `onSubmit` it is a form, which shows a failure and stays open,
 * or else closes.
 *
 *   {adding && <Dialog title="New key" action="Create" onSubmit={create} onClose={() => setAdding(false)}>…</Dialog>}
 *   if (await confirm({ title: "Delete shop?", text: "This cannot be undone.", action: "Delete", danger: true })) …
 */

import { X } from "lucide-react";
import { type ReactNode, type SyntheticEvent, useEffect, useId, useLayoutEffect, useRef, useState } from "react";
import { Button } from "./buttons";
import { Notice } from "./states";

interface DialogProps {
  title: string;
  onClose(): void;
  /** Returning `false` keeps the dialog open. */
  onSubmit?(): unknown;
  action?: string;
  danger?: boolean;
  wide?: boolean;
  /** Buttons in place of Cancel and the action. */
  footer?: ReactNode;
  children?: ReactNode;
}

export function Dialog({ title, onClose, onSubmit, action = "Save", danger, wide, footer, children }: DialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  const { submit, busy, error } = useSubmit(async () => (await onSubmit?.()) !== false && onClose());
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    element?.querySelector<HTMLElement>(".dialog-body :is(input, textarea, select):enabled")?.focus();
    // Closing it before it is removed gives the focus back.
    return () => element?.close();
  }, []);
  const typed = useRef(false);
  const noteTyping = ({ target }: SyntheticEvent) => {
    typed.current ||= (target as Element).matches("textarea, input:not([type=checkbox], [type=radio])");
  };
  // Escape also shuts a list of suggestions, so it is easily pressed once too often.
  const askFirst = (event: SyntheticEvent) => {
    const loses = event.target === dialog.current && event.cancelable && typed.current;
    if (loses && !window.confirm("What you have typed will be lost.")) event.preventDefault();
  };
  const Body = onSubmit ? "form" : "div";
  return (
    <dialog
      ref={dialog}
      className={wide ? "dialog dialog-wide" : "dialog"}
      aria-labelledby={heading}
      onCancel={askFirst}
      onClose={(event) => event.target === dialog.current && onClose()}
    >
      <Body onSubmit={onSubmit && submit} onInput={onSubmit && noteTyping}>
        <div className="dialog-head spread">
          <h2 id={heading}>{title}</h2>
          <Button kind="quiet" small icon={X} label="Close" onClick={onClose} />
        </div>
        <div className="dialog-body stack">
          {children}
          {error && <Notice tone="bad">{error.message}</Notice>}
        </div>
        {(footer || onSubmit) && (
          <div className="dialog-foot row">
            {footer ?? (
              <>
                <Button onClick={onClose}>Cancel</Button>
                <Button type="submit" kind={danger ? "danger" : "primary"} busy={busy}>
                  {action}
                </Button>
              </>
            )}
          </div>
        )}
      </Body>
    </dialog>
  );
}

/** For a form of your own: `<form onSubmit={submit}>`. */
export function useSubmit(work: () => unknown) {
  const [{ busy, error }, setState] = useState<{ busy: boolean; error?: Error }>({ busy: false });
  const submit = async (event?: { preventDefault(): void; stopPropagation(): void }) => {
    event?.preventDefault();
    event?.stopPropagation();
    if (busy) return;
    setState({ busy: true });
    try {
      await work();
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, error: error as Error });
    }
  };
  return { submit, busy, error };
}

interface Question {
  title: string;
  text?: ReactNode;
  action: string;
  danger?: boolean;
}
type Asked = Question & { answer(yes: boolean): void };

let ask: (asked: Asked) => void = () => {};

export const confirm = (question: Question) => new Promise<boolean>((answer) => ask({ ...question, answer }));

export function Confirmations() {
  const [asked, setAsked] = useState<Asked>();
  useEffect(() => {
    ask = setAsked;
  }, []);
  if (!asked) return null;
  const { text, answer, ...shown } = asked;
  const close = () => {
    answer(false);
    setAsked((latest) => (latest === asked ? undefined : latest));
  };
  return (
    <Dialog key={asked.title} {...shown} onSubmit={() => answer(true)} onClose={close}>
      {text && <p className="muted">{text}</p>}
    </Dialog>
  );
}
