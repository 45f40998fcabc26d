/** The builder's page. It loads the app and the palette, and leaves the rest to the editor. */

import "./builder.css";
import "./forms/forms.css";
import { ReactFlowProvider } from "@xyflow/react";
import { useEffect, useMemo, useState } from "react";
import { api, path, useApi } from "../api";
import { Failure, Loading, useTitle } from "../ui";
import { Editor } from "./editor";
import { paletteFrom, type ServedPalette } from "./model/palette";
import type { App } from "./published";

export default function Builder({ name }: { name: string }) {
  useTitle(`Build ${name}`);
  const served = useApi<ServedPalette>("/palette");
  const palette = useMemo(() => served.data && paletteFrom(served.data), [served.data]);
  // Not `useApi`, which would begin with a stale copy and change it under the user's hands.
  const [app, setApp] = useState<App | Error>();
  useEffect(() => {
    if (!app) api.get<App>(path`/apps/${name}`).then(setApp, setApp);
  }, [name, app]);

  if (app instanceof Error) return <Failure error={app} retry={() => setApp(undefined)} />;
  if (!palette && served.error) return <Failure error={served.error} retry={served.reload} />;
  if (!app || !palette) return <Loading />;
  return (
    <ReactFlowProvider>
      <Editor first={app} palette={palette} />
    </ReactFlowProvider>
  );
}
