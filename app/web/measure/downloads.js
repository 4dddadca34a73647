import { Button, Failure, Select } from "../components/controls.js";
import { path } from "../lib/api.js";
import { moment } from "../lib/format.js";
import { useAction } from "../lib/loading.js";
import { html } from "../lib/preact.js";
import { amendRoute } from "../lib/route.js";
import { useWorkspace } from "../lib/workspace.js";

const useFinished = () => useWorkspace().jobs.value?.filter(({ kind, status }) => kind === "detect" && status === "succeeded") ?? [];

/** The open set's finished batches of images, newest first. */
export const useBatches = () => useFinished().filter(({ videos }) => !videos.length);

/** The jobs that may have results for `image`, and the one that is shown: the newest, unless another or the labels were chosen. */
export function useSources(image) {
  const { route } = useWorkspace();
  const jobs = useFinished().filter((job) => job.model_kind !== "context" && (!job.videos.length || job.video_digests.includes(image.video)));
  return { jobs, job: route.job === "labels" ? null : (jobs.find(({ id }) => id === route.job) ?? jobs[0]) };
}

const titleOf = (job) => `${job.videos.length ? "Tracks" : "Batch"} of ${job.model}, version ${job.version} · ${moment(job.created_at)}`;

export const SourcePicker = ({ jobs, job }) =>
  jobs.length > 0 &&
  html`
    <section class="stack">
      <${Select} aria-label="Points to measure" value=${job?.id ?? "labels"} onChange=${(id) => amendRoute({ job: id })}
        options=${[...jobs.map((each) => [each.id, titleOf(each)]), ["labels", "The labels alone"]]} />
    </section>`;

/** The spreadsheet of what is shown. In that of a job, labels stand for predictions. */
export function MeasurementDownload({ jobs, job }) {
  const { api, set, marked } = useWorkspace();
  const download = useAction(() =>
    job
      ? api.download(path`jobs/${job.id}/results`, { corrected: true, format: "measurements" }, `${set}-${job.model}-v${job.version}-measurements.csv`)
      : api.download(path`datasets/${set}/annotations`, { format: "measurements" }, `${set}-measurements.csv`),
  );
  const what = !job ? "the labels" : job.videos.length ? "the tracks" : job === jobs[0] ? "the last batch" : "this batch";
  return html`
    <section class="stack tight">
      <${Failure} error=${download.error} />
      ${(job || marked > 0) && html`<${Button} kind="primary" icon="download" disabled=${download.busy} onClick=${download.run}>Spreadsheet of ${what}<//>`}
    </section>`;
}
