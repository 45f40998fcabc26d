/** The settings of the app itself, in pages. */

import { CircleAlert } from "lucide-react";
import type { Group } from "../json";
import { Button, Dialog } from "../ui";
import { useActions } from "./actions";
import { useForm } from "./forms/context";
import { Problems } from "./forms/frames";
import { Settings } from "./forms/setting";
import type { Palette } from "./model/palette";

/** A setting that is on no page and is not on the canvas gets a last page. */
export function pagesOf({ app, sections }: Palette): [title: string, keys: string[]][] {
  const pages = app.schema["x-pages"] ?? [];
  const placed = [...sections, ...pages.flatMap(([, keys]) => keys)];
  const others = [...app.properties.keys()].filter((key) => !placed.includes(key));
  return others.length ? [...pages, ["Other", others]] : pages;
}

interface AppSettingsProps {
  page: string;
  onPage(page: string): void;
  onChange(definition: Group): void;
  onClose(): void;
}

export function AppSettings({ page, onPage, onChange, onClose }: AppSettingsProps) {
  const { palette, definition, problems } = useForm();
  const { readOnly } = useActions();
  const pages = pagesOf(palette);
  const [title, keys] = pages.find(([each]) => each === page) ?? pages[0] ?? ["", []];
  const footer = (
    <>
      {!readOnly && <small className="grow">Changes take effect when you publish.</small>}
      <Button onClick={onClose}>Done</Button>
    </>
  );
  return (
    <Dialog wide title="App settings" onClose={onClose} footer={footer}>
      <div className="builder-pages">
        <nav aria-label="Pages of settings">
          {pages.map(([each, held]) => (
            <button key={each} type="button" aria-current={each === title || undefined} onClick={() => onPage(each)}>
              {each}
              {problems.some(({ path, grave }) => grave && held.includes(`${path[0]}`)) && (
                <CircleAlert aria-label="has errors" />
              )}
            </button>
          ))}
        </nav>
        <fieldset key={title} className="builder-form" disabled={readOnly} aria-label={title}>
          <h3>{title}</h3>
          <Problems path={[]} />
          <Settings shape={palette.app} path={[]} value={definition} only={keys} onChange={onChange} />
        </fieldset>
      </div>
    </Dialog>
  );
}
