// The user's table of specimens, whose columns colour the scatter and go into the geomorph download.
import { Button, Failure, Notice } from "../components/controls.js";
import { DropAnywhere, FileButton } from "../components/drop.js";
import { path } from "../lib/api.js";
import { count } from "../lib/format.js";
import { useAction } from "../lib/loading.js";
import { html, useState } from "../lib/preact.js";
import { useWorkspace } from "../lib/workspace.js";

/** { tools, notice }: the buttons, and what came of the last use of them. */
export function useSpecimenTable(present, onChanged) {
  const { api, set } = useWorkspace();
  const [joined, setJoined] = useState(null);
  const route = path`datasets/${set}/specimens`;
  const change = useAction(async (file) => {
    setJoined(null);
    if (file) setJoined(await api.json(route, { method: "PUT", body: file }));
    else await api.request(route, { method: "DELETE" });
    onChanged();
  });
  const onFiles = ([{ file }]) => change.run(file);
  const unused = joined?.unused_rows ?? [];
  const tools = html`
    <${DropAnywhere} text="Drop a CSV file with a row for each specimen" onFiles=${onFiles} />
    <${FileButton} icon="upload" title="A CSV file with a row for each specimen" disabled=${change.busy} onFiles=${onFiles}>Specimen table<//>
    ${present && html`<${Button} kind="quiet" icon="trash" label="Remove the specimen table" onClick=${() => change.run(null)} />`}`;
  const notice = html`
    <${Failure} error=${change.error} />
    ${
      joined &&
      html`<${Notice} kind="success" onClose=${() => setJoined(null)}>
        Joined by the column <b>${joined.key}</b>.
        ${unused.length > 0 && ` Naming nothing in this set: ${count(unused.length, "row")}, such as ${unused[0]}.`}
      <//>`
    }`;
  return { tools, notice };
}
