/** The bar above the canvas. */

import { ChevronLeft, FlaskConical, History, Redo2, Settings2, Undo2 } from "lucide-react";
import type { ReactNode } from "react";
import { path } from "../api";
import { Badge, Button } from "../ui";
import type { Work } from "./work";

export type Opened = "settings" | "versions" | "publishing";

interface ToolbarProps {
  work: Work;
  readOnly: boolean;
  testing: boolean;
  onTest(): void;
  onOpen(dialog: Opened): void;
  /** The verdict of the check. */
  children: ReactNode;
}

export function Toolbar({ work, readOnly, testing, onTest, onOpen, children }: ToolbarProps) {
  const { app, changed, moved } = work;
  return (
    <div className="builder-toolbar">
      <div className="row grow">
        <Button kind="quiet" icon={ChevronLeft} label="Back to the app" href={path`#/apps/${app.name}`} />
        <h1 className="clipped">{app.name}</h1>
        {changed || moved ? (
          <>
            <Badge tone="warning" dot>
              {changed ? "Unpublished changes" : "Unpublished layout"}
            </Badge>
            <Button kind="quiet" small onClick={work.discard}>
              Discard
            </Button>
          </>
        ) : (
          <Badge tone={app.status === "running" ? "good" : "neutral"} dot>
            Version {app.version}
          </Badge>
        )}
        {readOnly && <Badge>Read-only</Badge>}
      </div>
      <div className="row">
        {children}
        {!readOnly && (
          <div>
            <Button kind="quiet" icon={Undo2} label="Undo" disabled={!work.canUndo} onClick={work.undo} />
            <Button kind="quiet" icon={Redo2} label="Redo" disabled={!work.canRedo} onClick={work.redo} />
          </div>
        )}
        <Button kind="quiet" icon={History} onClick={() => onOpen("versions")}>
          Versions
        </Button>
        <Button kind="quiet" icon={Settings2} onClick={() => onOpen("settings")}>
          Settings
        </Button>
        {!readOnly && (
          <>
            <Button icon={FlaskConical} aria-pressed={testing} onClick={onTest}>
              Test
            </Button>
            <Button kind="primary" disabled={!changed && !moved} onClick={() => onOpen("publishing")}>
              Publish
            </Button>
          </>
        )}
      </div>
    </div>
  );
}
