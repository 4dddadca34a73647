// Choosing what each camera saw, and the results so far.
import { Button, Failure, Form, Select } from "../components/controls.js";
import { FileButton } from "../components/drop.js";
import { JobStatus } from "../components/job.js";
import { path } from "../lib/api.js";
import { count, moment } from "../lib/format.js";
import { isActive } from "../lib/jobs.js";
import { useAction, useLoaded } from "../lib/loading.js";
import { html, useState } from "../lib/preact.js";
import { link } from "../lib/route.js";
import { useWorkspace } from "../lib/workspace.js";
import { useSending } from "./sending.js";

const words = (text) => ` ${text.toLowerCase().split(/[^\p{L}\p{N}]+/u).join(" ")} `;
const mentions = (text, camera) => words(text).includes(words(camera));

/** The set's newest tracks of each video, and its newest batch of photos for each camera's folder. */
function ownResults(tracked, videos, cameras, images) {
  const done = tracked.filter(({ kind, status }) => kind === "detect" && status === "succeeded");
  const ofVideos = videos.flatMap(({ name, digest }) => {
    const job = done.find((each) => each.video_digests.includes(digest));
    return job ? [{ text: `${name} (${job.model})`, about: name, view: { job: job.id, video: digest } }] : [];
  });
  const batch = done.find((each) => !each.videos.length);
  const folders = cameras.filter(({ name }) => batch && images.some((image) => `/${image.name}`.includes(`/${name}/`)));
  return [...ofVideos, ...folders.map(({ name }) => ({ text: `Photos in ${name} (${batch.model})`, about: name, view: { job: batch.id, folder: name } }))];
}

function Views({ rig, tracked, videos }) {
  const { set, images } = useWorkspace();
  const [files, setFiles] = useState([]);
  const [picks, setPicks] = useState({});
  const sending = useSending("triangulate", (job) => ({ job: job.id }));
  const uploads = files.map((each, index) => ({ ...each, name: files.some((other) => other !== each && other.name === each.name) ? `${index + 1}/${each.name}` : each.name }));
  const sources = [
    ...uploads.map((upload) => ({ text: upload.name, about: upload.name, view: { file: upload.name }, upload })).reverse(),
    ...ownResults(tracked, videos, rig.cameras, images.value?.items ?? []),
  ];
  const sourceOf = (camera) => sources.find((each) => (camera in picks ? each.text === picks[camera] : mentions(each.about, camera)));
  const chosen = rig.cameras.map(({ name }) => [name, sourceOf(name)]).filter(([, source]) => source);

  /** A file's tracks are played over the set's video, if just one is named for the camera. */
  function footageOf(camera) {
    const [video, another] = videos.filter(({ name }) => mentions(name, camera));
    return video && !another ? { dataset: set, video: video.name } : {};
  }
  function triangulate() {
    const views = chosen.map(([camera, { view, upload }]) => [camera, { ...view, ...(upload && footageOf(camera)) }]);
    const sent = new Set(chosen.flatMap(([, { upload }]) => upload ?? []));
    sending.run({ rig: `${rig.name}@${rig.version}`, views: Object.fromEntries(views) }, [...sent]);
  }
  return html`
    <${Form} onSubmit=${triangulate}>
      <p class="muted">Track each camera's video under Video, or add files of tracks from SLEAP, DeepLabCut or landmarkd.</p>
      ${rig.cameras.map(
        ({ name }) => html`
          <label class="view-choice">
            <span>${name}</span>
            <${Select} value=${sourceOf(name)?.text ?? ""} onChange=${(text) => setPicks({ ...picks, [name]: text })}
              options=${[["", "Not used"], ...sources.map(({ text }) => [text, text])]} />
          </label>`,
      )}
      <div class="row wrap even">
        <${FileButton} icon="upload" multiple onFiles=${(more) => setFiles([...files, ...more])}>Add files of tracks<//>
        <${Button} kind="primary" type="submit" disabled=${sending.busy || chosen.length < 2}>Triangulate<//>
      </div>
      ${sending.busy && html`<progress value=${sending.share} aria-label="Sending"></progress>`}
      <${Failure} error=${sending.error} />
    <//>`;
}

function Earlier({ runs }) {
  const { api, jobs, set } = useWorkspace();
  const remove = useAction((id) => api.request(path`jobs/${id}`, { method: "DELETE" }).finally(jobs.reload));
  return html`
    <h2>Results</h2>
    <ul class="runs" aria-label="Results">
      ${runs.map(
        ({ id, created_at, result }) => html`
          <li class="row" key=${id}>
            <a class="grow" href=${link({ view: "cameras", set, job: id })}>
              ${result.cameras.map(({ name }) => name).join(", ")} · ${count(result.frames, "frame")}
            </a>
            <span class="muted">${moment(created_at)}</span>
            <${Button} kind="quiet small" icon="trash" label="Delete this result" onClick=${() => remove.run(id)} />
          </li>`,
      )}
    </ul>
    <${Failure} error=${remove.error} />`;
}

export function Triangulate({ rig, runs, tracked }) {
  const { api, dataset, set, route } = useWorkspace();
  const videos = useLoaded(set && ((signal) => api.json(path`datasets/${set}/videos`, { signal })), [set, dataset?.videos]);
  const last = runs.find(({ id }) => id === route.job) ?? runs.find(isActive);
  const finished = runs.filter(({ status }) => status === "succeeded");
  return html`
    <section class="stack">
      <h2>2. Triangulate</h2>
      ${rig ? html`<${Views} rig=${rig} tracked=${tracked} videos=${videos.value ?? []} />` : html`<p class="muted">Calibrate first, or import a calibration.</p>`}
      ${last && html`<${JobStatus} job=${last} title="Triangulation" />`}
      ${finished.length > 0 && html`<${Earlier} runs=${finished} />`}
    </section>`;
}
