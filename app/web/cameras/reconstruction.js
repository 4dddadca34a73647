// A triangulation's result: play it, see what went wrong, correct a view, and download.
import { Button, Failure, Field, Notice, Pending, Select, Switch } from "../components/controls.js";
import { Editor } from "../editor/editor.js";
import { freeKeys } from "../editor/workbench.js";
import { path } from "../lib/api.js";
import { count, percent } from "../lib/format.js";
import { useAction, useLoaded } from "../lib/loading.js";
import { html, useRef, useState } from "../lib/preact.js";
import { amendRoute, link } from "../lib/route.js";
import { useWorkspace } from "../lib/workspace.js";
import { Disagreements, othersAnswer, useDisagreements, whyItDisagrees } from "./disagreements.js";
import { Player } from "./player.js";

const SMOOTHING = [1, 5, 9, 15, 31].map((frames) => [frames, frames > 1 ? `Over ${frames} frames` : "None: as measured"]);

function Downloads({ job, query }) {
  const { api, set } = useWorkspace();
  const { tracks, landmarks, measurements, cameras } = job.result;
  const menu = useRef(null);
  const ownSet = cameras.some(({ dataset }) => dataset === set);
  const plan = useLoaded(ownSet && ((signal) => api.json(path`datasets/${set}/measurements`, { signal })), [set]);
  const added = plan.value?.measurements.filter((each) => each.landmarks.every((name) => landmarks.includes(name))) ?? [];
  const download = useAction(async (name, more) => {
    await api.download(path`jobs/${job.id}/points`, { ...query, ...more }, `${name}.csv`);
    menu.current?.hidePopover();
  });
  const item = (title, use, name, more) => html`
    <button type="button" disabled=${download.busy} onClick=${() => download.run(name, more)}><b>${title}</b> <span class="muted">${use}</span></button>`;
  return html`
    <${Button} icon="download" popovertarget="downloads">Download<//>
    <div id="downloads" class="menu" popover="auto" ref=${menu}>
      ${item("CSV", "x, y, z and error", "points", { format: "csv" })}
      ${tracks.map((track) => item("Anipose", tracks.length > 1 ? `track ${track}` : "for movement", `points-anipose-${track}`, { format: "anipose", track }))}
      ${
        measurements.length + added.length > 0 &&
        item("Measurements", "lengths and angles in 3D", "measurements-3d", { format: "measurements", plan: JSON.stringify({ measurements: added }) })
      }
      <${Failure} error=${download.error} />
    </div>`;
}

/** The frame joins the data set's images. What is saved is a label, which the next triangulation uses. */
function Correction({ job, found, onClose }) {
  const { api, dataset, set, reloadData } = useWorkspace();
  const image = useLoaded(async (signal) => {
    let name = found.image;
    if (!name) {
      const videos = await api.json(path`datasets/${set}/videos`, { signal });
      const json = { video: videos.find(({ digest }) => digest === found.digest)?.name ?? found.video, frames: [found.frame] };
      [name] = (await api.json(path`datasets/${set}/frames`, { method: "POST", json })).images;
      reloadData();
    }
    return api.json(path`datasets/${set}/labels`, { query: { image: name }, signal });
  }, []);
  const back = html`<${Button} kind="small" icon="cameras" onClick=${onClose}>Back to the views<//>`;
  if (!image.value) return html`<section class="stage"><div class="toolbar">${back}</div><${Pending} of=${image} /></section>`;
  const names = dataset.landmarks.length ? dataset.landmarks : job.result.landmarks;
  return html`
    <${Editor} place=${{ items: [image.value], index: 0, next: onClose }} image=${image.value} names=${names} judging
      suggest=${() => othersAnswer(found, names)}>
      <section class="stack tight">
        <div class="row"><h2 class="grow">${found.camera}</h2>${back}</div>
        <${Notice}>${whyItDisagrees(found)}<//>
      </section>
    <//>`;
}

export function Reconstruction({ job }) {
  const { set, route } = useWorkspace();
  const { cameras, warnings, points, error, skeleton, first_frame, of_photos } = job.result;
  const [frame, setFrame] = useState(first_frame);
  const [picked, setPicked] = useState(null);
  const [correcting, setCorrecting] = useState(false);
  const disagreements = useDisagreements(job);
  const query = { smooth: route.smooth, steady: route.steady };
  const found = picked?.moment === frame ? picked : null;
  const view = cameras.find(({ name }) => name === found?.camera);
  if (correcting)
    return html`<div class="bench" onClick=${freeKeys}><${Correction} job=${job} found=${picked} onClose=${() => setCorrecting(false)} /></div>`;
  return html`
    <div class="bench" onClick=${freeKeys}>
      <${Player} job=${job} query=${query} frame=${frame} setFrame=${setFrame} />
      <aside class="panel">
        <section class="stack tight">
          <div class="row">
            <h2 class="grow">Points in space</h2>
            <${Button} kind="small" icon="plus" href=${link({ view: "cameras", set, rig: job.model || null })}>Another<//>
          </div>
          <p class="muted">${count(points, "point")}, median error ${error} px</p>
          <table aria-label="Views">
            <thead><tr><th>Camera</th><th>Error (px)</th><th>Dropped</th></tr></thead>
            <tbody>
              ${cameras.map((each) => html`<tr><th>${each.name}</th><td>${each.error?.toFixed(1)}</td><td>${each.left_out ? "all" : percent(each.dropped)}</td></tr>`)}
            </tbody>
          </table>
          ${
            !of_photos &&
            html`
            <${Field} label="Smoothing"><${Select} value=${route.smooth ?? 1} options=${SMOOTHING} onChange=${(smooth) => amendRoute({ smooth })} /><//>
            ${skeleton.length > 0 && html`<${Switch} label="Steady limb lengths" checked=${Boolean(route.steady)} onChange=${(on) => amendRoute({ steady: on || null })} />`}`
          }
        </section>
        <section class="fill stack tight">
          ${warnings.map((warning) => html`<${Notice} kind="warning">${warning}<//>`)}
          <${Disagreements} items=${disagreements.value} isOpen=${(each) => each === found} onOpen=${(each) => [setPicked(each), setFrame(each.moment)]} />
          <${Failure} error=${disagreements.error} />
        </section>
        <section class="row wrap even">
          ${view?.dataset && view.dataset === set && html`<${Button} kind="primary" icon="edit" onClick=${() => setCorrecting(true)}>Correct ${view.name}<//>`}
          <${Downloads} job=${job} query=${query} />
        </section>
      </aside>
    </div>`;
}
