// What the animals did: their paths on a frame, the figures, and the zones and bouts that these come from.
import { Button, Failure, Field, Notice, Pending, Select, Spinner } from "../components/controls.js";
import { Marks } from "../components/overlays.js";
import { Viewer } from "../components/viewer.js";
import { path } from "../lib/api.js";
import { useAction, useLoaded } from "../lib/loading.js";
import { html, useState } from "../lib/preact.js";
import { amendRoute, goTo } from "../lib/route.js";
import { useWorkspace } from "../lib/workspace.js";
import { MeasurementForm } from "../measure/definitions.js";
import { DownloadMenu, Smoothing } from "../video/downloads.js";
import { BoutForm, unitOf, without, ZoneForm } from "./forms.js";
import { Bouts, hueOf, Summary } from "./tables.js";

const FORMATS = [
  ["summary", "Summary", "summary.csv", "a row for each video and individual"],
  ["bouts", "Bouts", "bouts.csv", "and visits to zones"],
  ["distances", "Distances", "distances.csv", "between each two"],
  ["frames", "Frames", "frames.csv", "place, speed and heading"],
  ["paths", "Paths", "paths.svg", "a plot"],
];

function Drawing({ toScreen, size, paths = {}, zones = [], corners = [] }) {
  const line = (points) => `M${points.map(toScreen).join("L")}h0`;
  const middle = (points) => toScreen([0, 1].map((axis) => points.reduce((sum, each) => sum + each[axis], 0) / points.length));
  return html`
    ${[...zones, ...(corners.length ? [{ corners }] : [])].map(
      (zone) => html`<g class="zone"><path d="${line(zone.corners)}Z" /><text transform="translate(${middle(zone.corners)})">${zone.name}</text></g>`,
    )}
    ${Object.entries(paths).map(([track, runs]) => html`<path class="trail" style=${hueOf(track)} d=${runs.map(line).join("")} />`)}
    <${Marks} toScreen=${toScreen} frame=${size} marks=${corners.map((point) => ({ point, kind: "accent" }))} />`;
}

function Defined({ title, one, items, describe, onAdd, onRemove }) {
  return html`
    <section class="stack tight">
      <div class="row">
        <h2 class="grow">${title}</h2>
        <${Button} kind="small" icon="plus" label="Add a ${one}" onClick=${onAdd}>Add<//>
      </div>
      ${items.map(
        (item) => html`
          <div class="row small">
            <span class="grow"><b>${item.name}</b> <span class="muted">${describe(item)}</span></span>
            <${Button} kind="quiet small" icon="close" label="Remove ${item.name}" onClick=${() => onRemove(item)} />
          </div>`,
      )}
    </section>`;
}

function Body({ plan, landmarks, changes }) {
  const options = (none) => [["", none], ...landmarks.map((name) => [name, name])];
  const [ends, setEnds] = useState(plan.heading ?? ["", ""]);
  function setEnd(index, name) {
    const next = ends.with(index, name);
    setEnds(next);
    const heading = next.every(Boolean) ? next : null;
    if (heading || plan.heading) changes.plan(() => ({ heading }));
  }
  const centre = plan.centre.join(", ");
  return html`
    <${Field} label="An animal's place">
      <${Select} value=${centre} onChange=${(name) => changes.plan(() => ({ centre: name ? [name] : [] }))}
        options=${[...options("The mean of its landmarks"), ...(centre && !landmarks.includes(centre) ? [[centre, centre]] : [])]} />
    <//>
    <div class="pair">
      ${["Heading from", "Heading to"].map(
        (label, index) => html`<${Field} label=${label}><${Select} value=${ends[index]} options=${options("None")} onChange=${(name) => setEnd(index, name)} /><//>`,
      )}
    </div>`;
}

export function BehaviourView({ video, job }) {
  const { api, set, route, saver, reloadData } = useWorkspace();
  const [draft, setDraft] = useState(null);
  const [planRoute, resultsRoute] = [path`datasets/${set}/behaviour/plan`, path`datasets/${set}/behaviour`];
  const query = { smooth: route.smooth, corrected: job.model_kind !== "context" };
  const defined = useLoaded(
    (signal) => Promise.all([planRoute, path`jobs/${job.id}/measurements`].map((each) => api.json(each, { signal }))),
    [],
  );
  const results = useLoaded((signal) => saver.finish().then(() => api.json(resultsRoute, { query, signal })), [route.smooth]);
  const picture = useLoaded(async (signal) => {
    const reply = await api.request(path`datasets/${set}/frames`, { query: { video: video.name, offset: route.frame, limit: 1 }, signal });
    return [...(await reply.formData()).values()][0];
  }, []);

  // Read again first, so that what another tab has added is not written over.
  const action = useAction(async (target, change, next) => {
    const now = await api.json(target);
    await api.json(target, { method: "PUT", json: { ...now, ...change(now) } });
    setDraft(next);
    [defined, results].forEach((each) => each.reload());
  });
  const changesOf = (target, next = null) => ({ busy: action.busy, plan: (change) => action.run(target, change, next) });
  const changes = changesOf(planRoute);
  // A scale is clicked on an image, and the set may hold no frame of this video yet.
  const measure = useAction(async () => {
    const json = { video: video.name, frames: [Number(route.frame) || 0] };
    const [image] = (await api.json(path`datasets/${set}/frames`, { method: "POST", json })).images;
    reloadData();
    return { view: "measure", set, image };
  }, goTo);
  if (!defined.value) return html`<${Pending} of=${defined} />`;

  const [plan, { plan: measuring, landmarks }] = defined.value;
  const { summary = [], bouts = [], videos = [], warnings = [] } = results.value ?? {};
  const own = videos.find((each) => each.digest === video.digest);
  const player = { view: "video", set, video: video.name, job: own?.job, smooth: route.smooth };
  const unit = summary.find((row) => row.video === own?.video)?.unit ?? measuring.unit ?? "px";
  const remove = (key) => (item) => changes.plan((now) => ({ [key]: without(now[key], item) }));
  const threshold = ({ of, above, below, unit }) =>
    [of.join(" or "), above !== null && `above ${above}`, below !== null && `below ${below}`, unitOf(of[0], measuring.measurements, unit)]
      .filter(Boolean)
      .join(" ");
  const isHere = (zone) => (zone.video ? zone.video === video.digest : !zone.size || `${zone.size}` === `${[video.width, video.height]}`);
  const cancel = () => setDraft(null);
  const onCorners = (corners) => setDraft({ corners });
  const form = () =>
    draft.corners
      ? html`<${ZoneForm} video=${video} corners=${draft.corners} changes=${changes} onCorners=${onCorners} onCancel=${cancel} />`
      : html`
        ${
          draft.kind &&
          html`<${MeasurementForm} draft=${draft} names=${landmarks} changes=${changesOf(path`datasets/${set}/measurements`, {})}
            onDraft=${setDraft} onCancel=${() => setDraft({})} />`
        }
        <div hidden=${Boolean(draft.kind)}>
          <${BoutForm} measurements=${measuring.measurements} unit=${unit} changes=${changes} onCancel=${cancel}
            onMeasure=${() => setDraft({ kind: "angle", landmarks: [] })} />
        </div>`;
  return html`
    <section class="stage">
      <div class="toolbar">
        <${Button} kind="small" icon="video" onClick=${() => amendRoute({ behaviour: null })}>Back to the video<//>
        <h1 class="name grow" title=${video.name}>${video.name}</h1>
      </div>
      <${Viewer} picture=${picture.value} width=${video.width} height=${video.height} label=${video.name} cursor=${draft?.corners && "crosshair"}
        onTap=${(point) => draft?.corners && onCorners([...draft.corners, point.map((each) => Math.round(each * 10) / 10)])}
        draw=${(toScreen, size) => html`<${Drawing} toScreen=${toScreen} size=${size} ...${own} corners=${draft?.corners} />`} />
      <div class="behaviour stack tight">
        <${Failure} error=${results.error ?? picture.error} />
        ${results.loading && html`<${Spinner} />`}
        ${
          results.value &&
          !results.error &&
          html`
          <${Summary} rows=${summary} heading=${Boolean(plan.heading)} behaviours=${[...new Set([...plan.zones, ...plan.bouts].map(({ name }) => name))]} />
          ${warnings.map((warning) => html`<${Notice} kind="warning">${warning}<//>`)}
          <${Bouts} rows=${bouts.filter((row) => row.video === own?.video)} player=${player} />`
        }
      </div>
    </section>
    <aside class="panel">
      ${
        draft
          ? html`<section class="stack">${form()}<${Failure} error=${action.error} /></section>`
          : html`
          <${Defined} title="Bouts" one="bout" items=${plan.bouts} describe=${threshold} onAdd=${() => setDraft({})} onRemove=${remove("bouts")} />
          <${Defined} title="Zones" one="zone" items=${plan.zones.filter(isHere)}
            describe=${(zone) => (zone.video ? "this video" : zone.size ? "all of this size" : "all videos")} onAdd=${() => onCorners([])} onRemove=${remove("zones")} />
          <section class="fill stack tight">
            <${Body} key="${plan.heading}" plan=${plan} landmarks=${landmarks} changes=${changes} />
            <${Smoothing} />
            <${Failure} error=${action.error} />
            <p class="muted small">
              Each video counts by its last tracking. This one's lengths are in ${unit}.
            </p>
            <div><${Button} kind="small" icon="ruler" disabled=${measure.busy} onClick=${measure.run}>Set a scale<//></div>
            <${Failure} error=${measure.error} />
          </section>
          <section class="stack"><${DownloadMenu} route=${resultsRoute} query=${query} stem=${set} formats=${FORMATS} /></section>`
      }
    </aside>`;
}
