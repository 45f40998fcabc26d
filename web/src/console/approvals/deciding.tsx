/** A call's exact arguments, the buttons that decide it, and the words for who did. */

import { Check, X } from "lucide-react";
import { type MouseEvent, type RefObject, useEffect, useRef, useState } from "react";
import { exactly } from "../../widget/card";
import { api, path, Refusal, reload } from "../api";
import type { User } from "../conversations/parties";
import { useMe } from "../me";
import { Button, toast } from "../ui";

export interface Approval {
  call: string;
  session: string;
  app: string;
  channel: string;
  user: User;
  tool: string;
  text: string;
  arguments: Record<string, unknown>;
  status: "pending" | "approved" | "refused" | "expired";
  asked_at: string;
  expires_at: string;
  operator: string | null;
  decided_at: string | null;
  record?: string | null;
}

/** What has only just come under the pointer cannot have been read, so a click on it was meant for something else. */
const READING_MS = 400;
const WAYS: Record<string, string> = {
  keypad: " on the keypad",
  words: " in words",
  judged: " in words, as a model judged them",
  unclear: ", whose answer was not a clear yes",
};

let mouse = "";
addEventListener("pointermove", ({ screenX, screenY }) => {
  mouse = `${screenX} ${screenY}`;
});

export function verdictOf(decision: { approved: boolean; by: string; who: string | null; via: string }): string {
  const { approved, by, who, via } = decision;
  const person = by === "user" ? "the user" : (who ?? "an operator");
  return `${approved ? (by === "user" ? "Confirmed" : "Approved") : "Refused"} by ${person}${WAYS[via] ?? ""}`;
}

/** As JSON, so that `5` differs from `"5"`, and with invisible characters spelt out. */
export function Arguments({ values }: { values: Record<string, unknown> }) {
  if (!Object.keys(values).length) return <p className="muted">No arguments.</p>;
  return (
    <dl className="watch-arguments">
      {Object.entries(values).map(([name, value]) => (
        <div key={name}>
          <dt>{exactly(name).slice(1, -1)}</dt>
          <dd>{exactly(value)}</dd>
        </div>
      ))}
    </dl>
  );
}

interface DecidingProps {
  call: string;
  /** In place of an operator's decision through `/approvals`. */
  send?(approve: boolean): Promise<unknown>;
  done?(): unknown;
}

export function Deciding({ call, send, done }: DecidingProps) {
  const me = useMe();
  const [sending, setSending] = useState<boolean>();
  const buttons = useRef<HTMLSpanElement>(null);
  const arrived = useArrival(buttons);

  const decideAsOperator = async (approve: boolean) => {
    const address = path`/approvals/${call}`;
    const { status, operator } = await api.post<Approval>(address, { approve }).catch((error) => {
      if (error instanceof Refusal && error.code === "not_pending") return api.get<Approval>(address);
      throw error;
    });
    if (status === "expired" || status === "pending") toast(new Error("It has expired, and was not run."));
    else if (status !== (approve ? "approved" : "refused") || operator !== me.recorded_as) {
      toast(new Error(`${operator} had already ${status} it.`));
    }
  };
  const decide = (approve: boolean) => async (event: MouseEvent) => {
    if (sending !== undefined || event.detail > 1) return;
    if (event.detail && performance.now() - arrived.current < READING_MS) {
      return toast(new Error("Nothing was decided, because that button had only just moved there."));
    }
    setSending(approve);
    try {
      await (send ?? decideAsOperator)(approve);
    } finally {
      await Promise.all([reload("/approvals"), done?.()]);
      setSending(undefined);
    }
  };
  return (
    <span ref={buttons} className="row">
      <Button icon={X} busy={sending === false} onClick={decide(false)}>
        Refuse
      </Button>
      <Button kind="primary" icon={Check} busy={sending === true} onClick={decide(true)}>
        Approve
      </Button>
    </span>
  );
}

/** When the element last came under a mouse that was standing still. */
function useArrival(element: RefObject<HTMLElement | null>): RefObject<number> {
  const arrived = useRef(-Infinity);
  useEffect(() => {
    const entered = ({ screenX, screenY, pointerType }: PointerEvent) => {
      if (pointerType === "mouse" && `${screenX} ${screenY}` === mouse) arrived.current = performance.now();
    };
    const target = element.current;
    target?.addEventListener("pointerenter", entered);
    return () => target?.removeEventListener("pointerenter", entered);
  }, [element]);
  return arrived;
}
