/** Asks for a note, and publishes. */

import { Button, Dialog, Field, Input, toast } from "../ui";
import type { Problem } from "./model/problems";
import { ProblemList } from "./notices";
import type { Work } from "./work";

interface PublishingProps {
  work: Work;
  problems: Problem[];
  note: string;
  onNote(note: string): void;
  onProblem(problem: Problem): void;
  onClose(): void;
}

export function Publishing({ work, problems, note, onNote, onProblem, onClose }: PublishingProps) {
  const list = problems.length > 0 && <ProblemList problems={problems} onChoose={onProblem} />;
  if (problems.some(({ grave }) => grave)) {
    return (
      <Dialog
        title="This cannot be published yet"
        onClose={onClose}
        footer={<Button onClick={onClose}>Go back</Button>}
      >
        {list}
      </Dialog>
    );
  }
  const publish = async () => {
    if (!(await work.publish(note))) return;
    onNote("");
    toast("Published.");
  };
  return (
    <Dialog title={`Publish ${work.app.name}`} action="Publish" onSubmit={publish} onClose={onClose}>
      <p className="muted">It goes live at once. You can return to any earlier version.</p>
      <Field label="Note" optional>
        <Input value={note} maxLength={500} placeholder="What has changed?" onChange={onNote} />
      </Field>
      {list}
    </Dialog>
  );
}
