// Lists of frames to go to: the least confident, and those worth marking next.
import { Button, Failure, Spinner } from "../components/controls.js";
import { path } from "../lib/api.js";
import { useAction, useLoaded } from "../lib/loading.js";
import { html } from "../lib/preact.js";
import { goTo } from "../lib/route.js";
import { useWorkspace } from "../lib/workspace.js";
import { clock } from "./strip.js";

const REASONS = { new_pose: "New pose", disagreement: "Points jump", unsure: "Unsure" };

/** `describe(moment)` gives the end of its line. */
export const Moments = ({ label, moments, frame, describe, onOpen }) => html`
  <ol class="moments" aria-label=${label}>
    ${moments?.map(
      (each) => html`
        <li>
          <button type="button" aria-current=${each.frame === frame} onClick=${() => onOpen(each.frame, each)}>
            <span class="grow">Frame ${each.frame}</span>
            <span class="muted figures">${clock(each.time)}</span>
            ${describe(each)}
          </button>
        </li>`,
    )}
  </ol>`;

export function FramesToMark({ job, video, frame, onOpen }) {
  const { api, set, saver, reloadData } = useWorkspace();
  const query = { video: video.digest };
  const { value, error, loading } = useLoaded(
    (signal) => saver.finish().then(() => api.json(path`jobs/${job.id}/tracks/suggestions`, { query, signal })),
    [],
  );
  const add = useAction(async () => {
    const json = { video: video.name, frames: value.map((each) => each.frame) };
    const { images } = await api.json(path`datasets/${set}/frames`, { method: "POST", json });
    reloadData();
    return { view: "mark", set, image: images[0] };
  }, goTo);
  return html`
    <p class="muted small">
      ${value?.length === 0 ? "No frame stands out from those that are marked." : "Correct these, then retrain. They would teach the model most."}
    </p>
    ${loading && html`<${Spinner} />`}
    <${Moments} label="Frames to mark" moments=${value} frame=${frame} onOpen=${onOpen}
      describe=${({ reason }) => html`<span class="badge">${REASONS[reason]}</span>`} />
    ${value?.length > 0 && html`<${Button} kind="small" icon="mark" disabled=${add.busy} onClick=${add.run}>Add all, and mark them<//>`}
    <${Failure} error=${error ?? add.error} />`;
}
