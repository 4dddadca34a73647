import { Button, Failure } from "../components/controls.js";
import { path } from "../lib/api.js";
import { useAction } from "../lib/loading.js";
import { html } from "../lib/preact.js";
import { useWorkspace } from "../lib/workspace.js";

/** The open set's finished batches of images, newest first. */
export const useBatches = () =>
  useWorkspace().jobs.value?.filter(({ kind, status, result }) => kind === "detect" && status === "succeeded" && !result?.videos) ?? [];

/** The spreadsheet of the labels, and that of the latest batch, in which labels stand for predictions. */
export function MeasurementDownloads() {
  const { api, set, marked } = useWorkspace();
  const [batch] = useBatches();
  const download = useAction((route, query, stem) =>
    api.download(route, { ...query, format: "measurements" }, `${stem}-measurements.csv`),
  );
  const button = (text, kind, ...request) =>
    html`<${Button} kind=${kind} icon="download" disabled=${download.busy} onClick=${() => download.run(...request)}>${text}<//>`;
  return html`
    <section class="stack tight">
      <${Failure} error=${download.error} />
      ${batch && button("Spreadsheet of the last batch", "primary", path`jobs/${batch.id}/results`, { corrected: true }, `${set}-${batch.model}`)}
      ${marked > 0 && button("Spreadsheet of the labels", !batch && "primary", path`datasets/${set}/annotations`, {}, set)}
    </section>`;
}
