/** Where an operator takes a conversation over, replies in it and hands it back. */

import { Hand, SendHorizontal, Undo2 } from "lucide-react";
import { type KeyboardEvent, useEffect, useRef, useState } from "react";
import { api, freshKey, path } from "../api";
import { useMe } from "../me";
import { Button, Dialog, Field, Notice, Textarea, useSubmit } from "../ui";
import type { Logged } from "./log";

/** What has been typed and not sent, by session, so that a look at another conversation loses nothing. */
const unsent = new Map<string, string>();

interface Props {
  session: string;
  takeover: Logged<"takeover"> | undefined;
  onCall: boolean;
  changed(): unknown;
}

export function Composer({ session, takeover, onCall, changed }: Props) {
  const me = useMe();
  const [text, setText] = useState(unsent.get(session) ?? "");
  const [note, setNote] = useState<string>();
  const [taking, setTaking] = useState(false);
  const box = useRef<HTMLTextAreaElement>(null);
  const attempted = useRef<{ id: string; text: string }>(undefined);
  const mine = takeover?.operator === me.recorded_as;

  useEffect(() => void (text ? unsent.set(session, text) : unsent.delete(session)), [session, text]);
  useEffect(() => {
    if (!(taking && mine)) return;
    box.current?.focus();
    setTaking(false);
  }, [taking, mine]);

  const post = async (tail: string, body: object) => {
    await api.post(path`/sessions/${session}` + tail, body);
    void changed();
  };
  const take = () => post("/takeover", {}).then(() => setTaking(true));
  const { submit, busy, error } = useSubmit(async () => {
    if (!text.trim()) return;
    // The same words keep their id, so that trying again after a lost answer sends them once.
    if (attempted.current?.text !== text) attempted.current = { id: freshKey(), text };
    await post("/takeover/messages", attempted.current);
    attempted.current = undefined;
    setText((now) => (now.startsWith(text) ? now.slice(text.length) : now));
  });
  const sendOnEnter = (event: KeyboardEvent) => {
    if (event.key === "Enter" && !event.shiftKey && !event.nativeEvent.isComposing) void submit(event);
  };

  const holder = takeover?.operator
    ? `${takeover.operator} has this conversation.`
    : "The user is waiting for a person.";
  return (
    <div className="talk-composer">
      <div className="row">
        <p className="grow muted">
          {!takeover ? "An agent is answering." : mine ? "You have this conversation." : holder}
          {takeover && onCall && " What you write is spoken to the caller."}
        </p>
        {takeover && (
          <Button small icon={Undo2} onClick={() => setNote("")}>
            Hand back
          </Button>
        )}
        {!mine && (
          <Button small kind={takeover?.operator ? "plain" : "primary"} icon={Hand} onClick={take}>
            Take over
          </Button>
        )}
      </div>
      {error && <Notice tone="bad">It was not sent. {error.message}</Notice>}
      {takeover && (
        <form onSubmit={submit}>
          <Textarea
            ref={box}
            rows={2}
            aria-label="Your reply"
            placeholder="Write to the user"
            maxLength={16_000}
            value={text}
            onChange={setText}
            onKeyDown={sendOnEnter}
          />
          <Button type="submit" kind="primary" icon={SendHorizontal} label="Send" busy={busy} />
        </form>
      )}
      {note !== undefined && (
        <Dialog
          title="Hand back to the agents"
          action="Hand back"
          onSubmit={() => post("/handback", { note })}
          onClose={() => setNote(undefined)}
        >
          <Field label="Note" optional hint="The agents read this, and all that you wrote. The user does not see it.">
            <Textarea maxLength={2000} value={note} onChange={setNote} />
          </Field>
        </Dialog>
      )}
    </div>
  );
}
