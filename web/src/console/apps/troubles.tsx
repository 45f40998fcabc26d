/** What is wrong with an app, in the words of the builder's forms. */

import { api, path, reload, useApi } from "../api";
import { paletteFrom, type ServedPalette } from "../builder/model/palette";
import { spelt, wordsOf } from "../builder/model/problems";
import type { Group, Path } from "../json";
import { useMe } from "../me";
import { Button, Card, Notice } from "../ui";
import type { App } from "./app";
import { ConflictTable, FILE_HAS_WON } from "./conflicts";

export function Troubles({ app }: { app: App }) {
  const builds = useMe().can("build");
  const { warnings, conflicts } = app;
  const served = useApi<ServedPalette>(warnings.length || conflicts.length ? "/palette" : null).data;
  const palette = served && paletteFrom(served);
  const definition = app.definition as Group;
  const spell = (place: Path) => (palette ? spelt(palette, definition, place) : place.join(" › "));
  async function dismiss() {
    await api.delete(path`/apps/${app.name}/conflicts`);
    await reload("/apps");
  }
  return (
    <>
      {app.error && (
        <Notice tone="bad" title="It could not start">
          {app.error}
        </Notice>
      )}
      {app.status === "stopped" && (
        <Notice title="The server was started without this app's file">
          Start the server with the file again, or publish the app from the builder to run it without.
        </Notice>
      )}
      {warnings.length > 0 && (
        <Notice tone="warning" title="Worth a look">
          {warnings.map((warning) => (
            <p key={`${warning.path} ${warning.message}`}>
              {palette ? wordsOf(palette, definition, warning) : warning.message}{" "}
              {!warning.message.includes(`\`${spell(warning.path)}\``) && <small>{spell(warning.path)}</small>}
            </p>
          ))}
        </Notice>
      )}
      {conflicts.length > 0 && (
        <Card
          flush
          title="Conflicts with its file"
          description={FILE_HAS_WON}
          actions={builds && <Button onClick={dismiss}>Mark as seen</Button>}
        >
          <ConflictTable conflicts={conflicts} spell={spell} />
        </Card>
      )}
    </>
  );
}
