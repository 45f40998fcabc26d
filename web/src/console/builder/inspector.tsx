/** The panel with the selected node's form. */

import { Copy, Trash2, X } from "lucide-react";
import { path } from "../api";
import { at, type Group, put, textOf } from "../json";
import { Button, Message, Notice } from "../ui";
import { useActions } from "./actions";
import { Emblem } from "./emblem";
import { useForm } from "./forms/context";
import { Name, Problems } from "./forms/frames";
import { Settings } from "./forms/setting";
import { type Part, START } from "./model/graph";
import { faultInName, takenNames } from "./model/palette";

export function Inspector({
  part,
  onChange,
  onClose,
}: {
  part: Part;
  onChange(definition: Group): void;
  onClose(): void;
}) {
  const { palette, definition } = useForm();
  const actions = useActions();
  const { id, section, name, kind } = part;
  const [place, value] = [[section, name], at(definition, section, name)];
  const provided = palette.provided.get(section)?.find((each) => each.name === name);
  return (
    <section
      className="builder-panel builder-inspector"
      aria-label="Settings of the node"
      onKeyDown={(event) =>
        event.key === "Escape" && !event.defaultPrevented && !document.querySelector(".menu:popover-open") && onClose()
      }
    >
      <div className="builder-panel-head">
        <Emblem {...part} />
        <h2 className="grow clipped">{id === START ? part.name : part.title}</h2>
        {!actions.readOnly && kind && (
          <Button kind="quiet" small icon={Copy} label="Duplicate" onClick={() => actions.duplicate(id)} />
        )}
        {!actions.readOnly && id !== START && (
          <Button kind="quiet" small icon={Trash2} label="Delete" onClick={() => actions.remove([id])} />
        )}
        <Button kind="quiet" small icon={X} label="Close the panel" onClick={onClose} />
      </div>
      <div className="builder-panel-body" tabIndex={actions.readOnly ? 0 : undefined}>
        <fieldset className="builder-form" disabled={actions.readOnly} role="none">
          {id === START && (
            <Settings
              shape={palette.app}
              path={[]}
              value={definition}
              only={["greeting", "start"]}
              onChange={onChange}
            />
          )}
          {provided && (
            <>
              <p>
                <code>{name}</code>: <Message>{provided.description}</Message>
              </p>
              {section === "builtins" && (
                <div className="row">
                  <Button small onClick={() => actions.add({ section: "tools", name, start: { builtin: name } })}>
                    Change its settings
                  </Button>
                </div>
              )}
            </>
          )}
          {kind && (
            <>
              <div className="builder-setting" data-path={place.join("/")}>
                <Name
                  label="Name"
                  name={name}
                  faultIn={(to) => faultInName(to, takenNames(palette, definition, section))}
                  onRename={(to) => actions.rename(id, to)}
                />
                <Problems path={place} />
              </div>
              {section === "knowledge" && (
                <Notice>
                  Once this is published, add its documents under{" "}
                  <a href={path`#/knowledge/${textOf(definition.name)}/${name}`}>Knowledge</a>. They are kept by its
                  name, and do not follow a new one.
                </Notice>
              )}
              <Settings
                shape={kind.shape}
                path={place}
                value={value}
                keepsKind
                onChange={(changed) => onChange(put(definition, place, changed))}
              />
            </>
          )}
        </fieldset>
      </div>
    </section>
  );
}
