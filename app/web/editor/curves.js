// Defining curves: a name, a number of points, and the landmarks that each runs between.
import { Button, Failure, Field, Form, Notice, Select, Switch } from "../components/controls.js";
import { path } from "../lib/api.js";
import { indexedCurves } from "../lib/curves.js";
import { count } from "../lib/format.js";
import { useAction } from "../lib/loading.js";
import { html, useEffect, useRef, useState } from "../lib/preact.js";
import { useWorkspace } from "../lib/workspace.js";

const NEW = { name: "", points: Array.from({ length: 10 }), closed: false };

const replacing = (summary) => (known) => known.map((each) => (each.name === summary.name ? summary : each));

const described = ({ points, start, end, closed }) =>
  [count(points.length, "point"), start && `from ${start}`, end && `to ${end}`, closed && "closed"].filter(Boolean).join(", ");

/** A set without landmarks may take a model's names. It then gets the model's curves too. */
export function useCurvesOf(model) {
  const { api, dataset, set, datasets } = useWorkspace();
  const offered = useRef([]);
  if (!dataset.landmarks.length) offered.current = model?.curves ?? [];
  const adopt = useAction(async () => {
    const fitting = indexedCurves(offered.current, dataset.landmarks).map(({ name }) => name);
    const curves = offered.current.filter(({ name }) => fitting.includes(name));
    for (const { name, ...json } of curves) await api.request(path`datasets/${set}/curves`, { method: "PUT", query: { curve: name }, json });
    const summary = await api.json(path`datasets/${set}`);
    offered.current = [];
    datasets.update(replacing(summary));
  });
  useEffect(() => void (dataset.landmarks.length && offered.current.length && adopt.run()), [dataset.landmarks.length > 0]);
  return offered.current.length && !adopt.error ? offered.current : dataset.curves;
}

function CurveForm({ curve, onSaved }) {
  const { api, dataset, set, saver, datasets, reloadData } = useWorkspace();
  const [ends, setEnds] = useState({ start: curve.start ?? "", end: curve.end ?? "" });
  const [closed, setClosed] = useState(curve.closed);
  const send = useAction(async (request) => {
    await saver.finish();
    const summary = await api.json(path`datasets/${set}/curves`, request);
    datasets.update(replacing(summary));
    reloadData();
    onSaved();
  });
  function save({ name, points }) {
    const json = { ...ends, closed, name: name.trim(), points: Number(points) };
    send.run({ method: "PUT", query: { curve: curve.name || json.name }, json });
  }
  const remove = (how) => send.run({ method: "DELETE", query: { curve: curve.name, ...how } });
  const checkName = ({ target }) => {
    const taken = dataset.curves.some(({ name }) => name !== curve.name && name === target.value.trim());
    target.setCustomValidity(taken ? "Another curve has this name." : "");
  };

  const onCurves = new Set(dataset.curves.flatMap(({ points }) => points));
  const options = [["", "No landmark"], ...dataset.landmarks.filter((name) => !onCurves.has(name)).map((name) => [name, name])];
  const picker = (side, label) => html`
    <${Field} label=${label}>
      <${Select} aria-label=${label} options=${options} value=${ends[side]} onChange=${(name) => setEnds({ ...ends, [side]: name })} />
    <//>`;
  const inUse = html`
    <${Notice} kind="warning">
      <p>This curve has been drawn in some images.</p>
      <div class="row wrap">
        <${Button} kind="small" onClick=${() => remove({ discard: true })}>Delete its points<//>
        <${Button} kind="small" onClick=${() => remove({ keep_points: true })}>Keep them as fixed landmarks<//>
      </div>
    <//>`;
  return html`
    <${Form} onSubmit=${save}>
      <div class="pair">
        <${Field} label="Name"><input name="name" required pattern=".*\\S.*" spellcheck=${false} defaultValue=${curve.name} onInput=${checkName} /><//>
        <${Field} label="Points"><input name="points" type="number" required min="1" max="200" defaultValue=${curve.points.length} /><//>
      </div>
      <div class="pair">${picker("start", "From")}${picker("end", "To")}</div>
      <${Switch} label="Closed, as an outline" checked=${closed} onChange=${setClosed} />
      ${curve.name && html`<p class="muted small">With another number of points, the curves that are drawn are spaced anew. History can undo that.</p>`}
      ${send.error?.code === "landmark_in_use" ? inUse : html`<${Failure} error=${send.error} />`}
      <div class="row">
        ${curve.name && html`<${Button} icon="trash" disabled=${send.busy} onClick=${() => remove({})}>Remove<//>`}
        <span class="grow"></span>
        <${Button} kind="primary" type="submit" disabled=${send.busy}>Save<//>
      </div>
    <//>`;
}

export function EditCurves({ onSaved }) {
  const { curves } = useWorkspace().dataset;
  const [edited, edit] = useState(curves.length ? null : NEW);
  if (edited) return html`<${CurveForm} curve=${edited} onSaved=${onSaved} />`;
  const row = (curve) => html`
    <li class="row compact">
      <b class="name">${curve.name}</b>
      <span class="muted name grow">${described(curve)}</span>
      <${Button} kind="quiet small" icon="edit" label="Change ${curve.name}" onClick=${() => edit(curve)} />
    </li>`;
  return html`
    <div class="stack">
      <ul class="rows" aria-label="Curves">${curves.map(row)}</ul>
      <div><${Button} icon="plus" onClick=${() => edit(NEW)}>Add a curve<//></div>
    </div>`;
}
