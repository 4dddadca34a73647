// Measure: give images a scale, and define measurements by clicking landmarks.
import { Button, Failure, Pending, Segments } from "../components/controls.js";
import { History } from "../components/history.js";
import { CROWD, Marks } from "../components/overlays.js";
import { Card, usePicture } from "../components/thumbnail.js";
import { Viewer } from "../components/viewer.js";
import { placeAmong, Stage, Workbench } from "../editor/workbench.js";
import { useKeys } from "../lib/browser.js";
import { html, useRef, useState } from "../lib/preact.js";
import { isMarked, useWorkspace } from "../lib/workspace.js";
import { Definitions, MeasurementForm } from "../measure/definitions.js";
import { MeasurementDownload, SourcePicker, useSources } from "../measure/downloads.js";
import { canAdd, KINDS, MeasuredLines, RULER } from "../measure/kinds.js";
import { usePlan } from "../measure/plan.js";
import { RulerForm, Scales, TwoPointsForm } from "../measure/scale.js";

const REACH = 24; // screen pixels round a landmark that choose it
const FORMS = { scale: TwoPointsForm, ruler: RulerForm };

const apart = (from, to) => Math.hypot(to[0] - from[0], to[1] - from[1]);

/** `draft` is what is being defined: { kind: "scale", points }, or { kind, landmarks }. */
function Picture({ image, picture, names, points, shown, draft, onDraft }) {
  const onScreen = useRef(null);
  function onTap(at) {
    if (draft.points) return onDraft({ ...draft, points: draft.points.length === 1 ? [...draft.points, at] : [at] });
    const away = points.map((point) => (point ? apart(onScreen.current(point), onScreen.current(at)) : Infinity));
    const name = names[away.indexOf(Math.min(...away))];
    if (Math.min(...away) < REACH && canAdd(draft.kind, draft.landmarks, name))
      onDraft({ ...draft, landmarks: [...draft.landmarks, name] });
  }
  function draw(toScreen, frame) {
    onScreen.current = toScreen;
    if (draft?.points)
      return html`
        <${MeasuredLines} toScreen=${toScreen} landmarks=${[0, 1]} names=${[0, 1]} points=${draft.points} />
        <${Marks} toScreen=${toScreen} frame=${frame} marks=${draft.points.map((point) => ({ point, kind: "unsure" }))} />`;
    const used = new Set(shown.flatMap(({ landmarks }) => landmarks));
    const marks = names.map((name, index) => ({
      point: points[index],
      kind: used.has(name) ? "unsure" : "label",
      small: names.length > CROWD && !used.has(name),
      label: names.length <= CROWD || used.has(name) ? name : null,
    }));
    return html`
      ${shown.map((each) => html`<${MeasuredLines} toScreen=${toScreen} kind=${each.kind} landmarks=${each.landmarks} names=${names} points=${points} />`)}
      <${Marks} toScreen=${toScreen} frame=${frame} marks=${marks.filter(({ point }) => point)} />`;
  }
  const ask = draft?.points ? "Click two points a known distance apart" : (KINDS[draft?.kind] ?? RULER).ask;
  return html`
    <${Viewer} key=${image.name} picture=${picture} width=${image.width} height=${image.height} label=${image.name}
      cursor=${draft && "crosshair"} draw=${draw} onTap=${draft && onTap}>
      ${draft && html`<div class="banner">${ask}</div>`}
    <//>`;
}

function Measuring({ place, image }) {
  const { set } = useWorkspace();
  const picture = usePicture(set, image);
  const [drafted, setDraft] = useState(null);
  const [focus, setFocus] = useState(null);
  const [chosen, chooseObject] = useState(0);
  const [recalling, recall] = useState(false);
  const sources = useSources(image);
  const { used, measured, reload, changes } = usePlan(image, sources.job, () => setDraft(null));
  useKeys({ escape: () => setDraft(null) });
  if (!used.value) return html`<${Pending} of=${used} />`;

  // Two points belong to the picture that they were clicked in.
  const draft = drafted?.points && drafted.image !== image.name ? { ...drafted, points: [] } : drafted;
  const onDraft = (next) => setDraft({ ...next, image: image.name });
  const { plan, landmarks: names, from_model: fromModel } = used.value;
  const objects = measured.value?.points ?? (sources.job ? [] : image.objects);
  const object = chosen < objects.length ? chosen : 0;
  const inherited = (part) => fromModel.includes(part) && `the model ${sources.job.model}, version ${sources.job.version}`;
  const shown = draft ? [draft] : plan.measurements.filter(({ name }) => !focus || name === focus);
  const Form = FORMS[draft?.kind] ?? MeasurementForm;
  const shared = { plan, inherited, image, aspect: measured.value?.pixel_aspect ?? 1, changes, names, draft, onDraft };
  const failure = changes.error ?? measured.error;
  return html`
    <${Stage} place=${place} name=${image.name} needs=${[picture]}>
      <${Picture} picture=${picture.value} points=${objects[object] ?? []} shown=${shown} ...${shared} />
    <//>
    <aside class="panel">
      ${failure && html`<section><${Failure} error=${failure} /></section>`}
      ${
        draft
          ? html`<section><${Form} ...${shared} onCancel=${() => setDraft(null)} /></section>`
          : html`
            <${SourcePicker} ...${sources} />
            <${Scales} ...${shared} scale=${measured.value?.scale} lacksRuler=${measured.value?.lacks_ruler} canUseRuler=${names.length > 1} />
            <${Definitions} ...${shared} values=${measured.value?.objects[object]} canAdd=${names.length > 1} focus=${focus} onFocus=${setFocus}>
              ${
                objects.length > 1 &&
                html`<${Segments} label="Object" value=${object} onChange=${chooseObject} options=${objects.map((_, index) => [index, index + 1])} />`
              }
              ${measured.value?.origin === "model" && html`<p class="muted small">These are the model's points. Correct them in Review.</p>`}
              <div><${Button} kind="quiet small" icon="undo" onClick=${() => recall(true)}>History and undo<//></div>
            <//>
            <${MeasurementDownload} ...${sources} />`
      }
      ${recalling && html`<${History} onClose=${() => [recall(false), reload()]} />`}
    </aside>`;
}

export function MeasureView() {
  const { set, images, jobs, route } = useWorkspace();
  const { items, complete } = images.value;
  const [first] = useState(() => items.find(isMarked)?.name);
  const place = placeAmong(items, route.image ?? first);
  const image = items[place.index];
  if (!jobs.value) return html`<${Pending} of=${jobs} />`;
  if (route.image && image.name !== route.image && !complete) return html`<${Pending} of=${images} />`;
  const card = (item, rest) => html`<${Card} set=${set} image=${item} points=${item.objects.flat()} ...${rest} />`;
  return html`<${Workbench} place=${place} label="Images" card=${card}><${Measuring} place=${place} image=${image} /><//>`;
}
