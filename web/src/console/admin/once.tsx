/** Shows a link or a key that the server will not give again. */

import type { ReactNode } from "react";
import { Button, Code, Dialog } from "../ui";

interface Props {
  title: string;
  text: string;
  copy: string;
  onClose(): void;
  children: ReactNode;
}

export function ShownOnce({ title, text, copy, onClose, children }: Props) {
  const done = (
    <Button kind="primary" onClick={onClose}>
      Done
    </Button>
  );
  return (
    <Dialog title={title} onClose={onClose} footer={done}>
      <p className="muted">{children}</p>
      <Code text={text} label={copy} />
    </Dialog>
  );
}

export function HandOver({ email, link, onClose }: { email: string; link: string; onClose(): void }) {
  return (
    <ShownOnce title="Hand this link over" text={link} copy="Copy the link" onClose={onClose}>
      Send it to <strong>{email}</strong> yourself, since no mail is sent. It lets them choose a password, once, within
      seven days.
    </ShownOnce>
  );
}
