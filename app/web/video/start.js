// From no video to a job that tracks one.
import { ConfirmDelete } from "../components/confirm.js";
import { Button, Empty, Failure, Field, Form, Notice, Select } from "../components/controls.js";
import { JobStatus } from "../components/job.js";
import { chosenModel, MissingModel, ModelPicker } from "../components/model-picker.js";
import { path } from "../lib/api.js";
import { count } from "../lib/format.js";
import { isActive } from "../lib/jobs.js";
import { useAction } from "../lib/loading.js";
import { html, useState } from "../lib/preact.js";
import { goTo, link } from "../lib/route.js";
import { useWorkspace } from "../lib/workspace.js";
import { UploadStatus } from "../views/upload-status.js";
import { AddVideo } from "./add.js";
import { clock } from "./strip.js";

export const NoVideo = () => html`
  <${Empty} icon="video" title="Track through a video"
    text="Add a video as your camera saved it. Twenty varied frames are picked for you to mark, and a model trained on those does the rest.">
    <div class="stack narrow"><${AddVideo} kind="primary" /><${UploadStatus} /></div>
  <//>`;

export function VideoPicker({ videos, video }) {
  const { set } = useWorkspace();
  if (videos.length < 2) return null;
  return html`
    <${Select} aria-label="Video" value=${video.name} options=${videos.map(({ name }) => [name, name])}
      onChange=${(name) => goTo({ view: "video", set, video: name })} />`;
}

function TrackForm({ videos, video, last }) {
  const workspace = useWorkspace();
  const { set, jobs } = workspace;
  const choice = chosenModel(workspace);
  const run = useAction(async ({ max_objects, all }) => {
    const job = await jobs.submit({
      kind: "detect",
      model: choice.reference,
      videos: (all ? videos.filter(({ deleted }) => !deleted) : [video]).map(({ name }) => name),
      options: max_objects ? { max_objects: Number(max_objects) } : {},
    });
    return { view: "video", set, video: video.name, job: job.id };
  }, goTo);
  return html`
    <${Form} onSubmit=${run.run}>
      ${last && html`<${JobStatus} job=${last} title="Tracking" />`}
      ${
        !(last && isActive(last)) &&
        html`
        <${ModelPicker} choice=${choice} />
        <${MissingModel} choice=${choice} />
        <${Field} label="Most objects in a frame"><input name="max_objects" type="number" min="1" placeholder="As the model was trained" /><//>
        ${videos.length > 1 && html`<label class="switch"><span>All ${videos.length} videos</span><input type="checkbox" role="switch" name="all" /></label>`}
        <${Failure} error=${run.error} />
        <${Button} kind="primary" type="submit" disabled=${run.busy || !choice.reference}>Track<//>`
      }
    <//>`;
}

/** `last` is a job that is under way, or has come to nothing. */
export function NewTracking({ videos, video, last }) {
  const { api, dataset, set, marked, usableModels, reloadData } = useWorkspace();
  const [doomed, setDoomed] = useState(false);
  const pick = useAction(async () => {
    const json = { video: video.name };
    const { images } = await api.json(path`datasets/${set}/frames`, { method: "POST", json });
    reloadData();
    return { view: "mark", set, image: images[0] };
  }, goTo);
  async function remove() {
    await api.request(path`datasets/${set}/video`, { method: "DELETE", query: { video: video.name } });
    reloadData();
  }
  const facts = [
    count(video.frames, "frame"),
    clock(video.frames / video.rate),
    `${video.width} × ${video.height}`,
  ];
  const toMark = marked < dataset.images;
  return html`
    <${Empty} icon="video" title=${video.name} text=${facts.join(" · ")}>
      <div class="stack narrow">
        <${VideoPicker} videos=${videos} video=${video} />
        ${video.warning && html`<${Notice} kind="warning">${video.warning}<//>`}
        ${
          usableModels.length
            ? html`<${TrackForm} videos=${videos} video=${video} last=${last} />`
            : html`<p class="muted">Mark its frames and train a model. Then come back here to track.</p>`
        }
        <div class="row even">
          ${toMark && html`<${Button} kind=${!usableModels.length && "primary"} icon="mark" href=${link({ view: "mark", set })}>Mark the frames<//>`}
          ${marked > 0 && html`<${Button} kind=${!usableModels.length && !toMark && "primary"} icon="train" href=${link({ view: "train", set })}>Go to training<//>`}
        </div>
        <div class="row wrap">
          <${Button} kind="small grow" icon="plus" disabled=${pick.busy} onClick=${pick.run}>Pick more frames<//>
          <${AddVideo} kind="small grow" />
          <${Button} kind="small" icon="trash" label="Delete this video" onClick=${() => setDoomed(true)} />
        </div>
        <${Failure} error=${pick.error} />
        <${UploadStatus} set=${set} />
      </div>
      ${
        doomed &&
        html`<${ConfirmDelete} title="Delete ${video.name}?" onDelete=${remove} onClose=${() => setDoomed(false)}
        text="The video will be deleted for good. Frames that were taken from it stay, with their labels." />`
      }
    <//>`;
}
