/** Brief news in a corner: `toast("Saved.")`, `toast(error)`, or `attempt(work)`, which makes a toast of a failure. */

import { CircleAlert, CircleCheck, X } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { Message } from "./message";

interface Toast {
  text: string;
  failed: boolean;
}

let show: (toast: Toast) => void = () => {};

export function toast(news: string | Error): void {
  show(typeof news === "string" ? { text: news, failed: false } : { text: news.message, failed: true });
}

export async function attempt<Result>(work: () => Promise<Result>): Promise<Result | undefined> {
  try {
    return await work();
  } catch (error) {
    toast(error instanceof Error ? error : new Error(String(error)));
    return undefined;
  }
}

export function Toasts() {
  const [toasts, setToasts] = useState<Toast[]>([]);
  const corner = useRef<HTMLDivElement>(null);
  useEffect(() => {
    corner.current?.showPopover();
    show = (toast) => {
      setToasts((all) => [...all.filter(({ text }) => text !== toast.text).slice(-2), toast]);
      setTimeout(() => setToasts((all) => all.filter((each) => each !== toast)), toast.failed ? 10_000 : 4000);
      // Shown afresh, it lies above a dialog that has opened since.
      corner.current?.hidePopover();
      corner.current?.showPopover();
    };
  }, []);
  return (
    <div ref={corner} popover="manual" className="toasts" aria-live="polite">
      {toasts.map((toast) => (
        <div key={toast.text} className={`toast tone-${toast.failed ? "bad" : "good"}`}>
          {toast.failed ? <CircleAlert aria-hidden /> : <CircleCheck aria-hidden />}
          <p className="grow">
            <Message>{toast.text}</Message>
          </p>
          <button
            type="button"
            className="button button-quiet button-small button-icon"
            aria-label="Dismiss"
            onClick={() => setToasts(toasts.filter((each) => each !== toast))}
          >
            <X aria-hidden />
          </button>
        </div>
      ))}
    </div>
  );
}
