import { path } from "../lib/api.js";
import { percent } from "../lib/format.js";
import { isActive } from "../lib/jobs.js";
import { useAction } from "../lib/loading.js";
import { html } from "../lib/preact.js";
import { useWorkspace } from "../lib/workspace.js";
import { Button, Failure, Notice } from "./controls.js";

/** A job's live progress, or why it did not succeed. */
export function JobStatus({ job, title }) {
  const { api, jobs } = useWorkspace();
  const cancel = useAction(() =>
    api.request(path`jobs/${job.id}/cancel`, { method: "POST" }).finally(jobs.reload),
  );
  if (job.status === "failed")
    return html`<${Notice} kind="error"><b>${title} failed.</b> ${job.error.detail}<//>`;
  if (job.status === "cancelled") return html`<${Notice}>${title} was cancelled.<//>`;
  if (!isActive(job)) return null;
  const queued = job.status === "queued";
  return html`
    <div class="job stack tight">
      <div class="row">
        <b class="grow">${title}</b>
        <${Button} kind="small" disabled=${cancel.busy} onClick=${cancel.run}>Cancel<//>
      </div>
      <progress value=${job.progress} aria-label=${title}></progress>
      <div class="row muted">
        <span class="grow sentence" role="status">${queued ? "waiting for a worker" : job.stage}</span>
        ${percent(job.progress)}
      </div>
      <${Failure} error=${cancel.error ?? jobs.error} />
    </div>`;
}
