/** What the builder has to tell: the list of problems, and the news above the canvas. */

import { CircleAlert, CircleCheck, TriangleAlert } from "lucide-react";
import { useState } from "react";
import { api, path } from "../api";
import { ConflictTable, FILE_HAS_WON } from "../apps/conflicts";
import type { Path } from "../json";
import { Button, counted, Dialog, Menu, Notice } from "../ui";
import { useForm } from "./forms/context";
import { type Problem, spelt } from "./model/problems";
import type { Work } from "./work";

function useSpelling() {
  const { palette, definition } = useForm();
  return (place: Path) => spelt(palette, definition, place);
}

export function ProblemList({ problems, onChoose }: { problems: Problem[]; onChoose(problem: Problem): void }) {
  const spell = useSpelling();
  return (
    <ul className="builder-problems">
      {problems.map((problem) => (
        <li key={`${problem.path} ${problem.message}`}>
          <button
            type="button"
            className={`tone-${problem.grave ? "bad" : "warning"}`}
            onClick={() => onChoose(problem)}
          >
            {problem.grave ? <CircleAlert aria-label="Error" /> : <TriangleAlert aria-label="Warning" />}
            <span className="grow">
              {problem.message}
              <small>{spell(problem.path)}</small>
            </span>
          </button>
        </li>
      ))}
    </ul>
  );
}

export function ProblemMenu(props: { problems: Problem[]; failure?: string; onChoose(problem: Problem): void }) {
  const { problems, failure } = props;
  const errors = problems.filter(({ grave }) => grave).length;
  const [tone, Icon, words] = errors
    ? ["bad", CircleAlert, counted(errors, "error")]
    : problems.length || failure
      ? ["warning", TriangleAlert, failure ? "Not checked" : counted(problems.length, "warning")]
      : ["good", CircleCheck, "No problems"];
  const face = (
    <>
      <Icon aria-hidden /> {words}
    </>
  );
  return (
    <Menu face={face} className={`button button-quiet builder-verdict tone-${tone}`}>
      {problems.length ? (
        <ProblemList {...props} />
      ) : (
        <p className="builder-all-clear">{failure ?? "Nothing is wrong or risky."}</p>
      )}
    </Menu>
  );
}

export function Notices({ work, readOnly }: { work: Work; readOnly: boolean }) {
  const { app, carried } = work;
  const spell = useSpelling();
  const [conflicts, setConflicts] = useState<"new" | "open" | "seen">("new");
  const forget = async () => {
    await api.delete(path`/apps/${app.name}/conflicts`);
    setConflicts("seen");
  };
  return (
    <div className="builder-notices">
      {app.status === "failed" && (
        <Notice tone="bad" title="The published version is not running">
          {app.error}
        </Notice>
      )}
      {work.unkept && (
        <Notice tone="warning">This browser cannot keep your changes, so publish them before you leave.</Notice>
      )}
      {carried && (
        <Notice
          tone="warning"
          title={`Version ${app.version} was published while you were editing`}
          action={
            <Button small onClick={work.dismissCarried}>
              Dismiss
            </Button>
          }
        >
          Your changes are now on top of it. Look them over, and then publish.
          {carried.clashes.length > 0 &&
            ` You both changed ${carried.clashes.map(spell).join(", ")}: yours is shown, and theirs is under Versions.`}
        </Notice>
      )}
      {app.conflicts.length > 0 && conflicts !== "seen" && (
        <Notice
          tone="warning"
          action={
            <Button small onClick={() => setConflicts("open")}>
              Show
            </Button>
          }
        >
          The app's file has overruled {counted(app.conflicts.length, "change")} made here.
        </Notice>
      )}
      {conflicts === "open" && (
        <Dialog
          wide
          title="Conflicts with its file"
          action="Mark as seen"
          onSubmit={readOnly ? undefined : forget}
          onClose={() => setConflicts((now) => (now === "open" ? "new" : now))}
        >
          <p className="muted">{FILE_HAS_WON}</p>
          <ConflictTable conflicts={app.conflicts} spell={spell} />
        </Dialog>
      )}
    </div>
  );
}
