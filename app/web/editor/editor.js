// The landmark editor, for marking and for correcting.
import { Button, Confidence, Failure, Segments } from "../components/controls.js";
import { LandmarkRow } from "../components/findings.js";
import { Icon } from "../components/icon.js";
import { CROWD, Point } from "../components/overlays.js";
import { usePicture } from "../components/thumbnail.js";
import { Viewer } from "../components/viewer.js";
import { useKeys } from "../lib/browser.js";
import { grade } from "../lib/format.js";
import { useLoaded } from "../lib/loading.js";
import { html, useEffect, useRef, useState } from "../lib/preact.js";
import { useWorkspace } from "../lib/workspace.js";
import { useLabels, useStoredLabels } from "./labels.js";
import { useMarking } from "./marking.js";
import { Shortcuts } from "./shortcuts.js";
import { Stage } from "./workbench.js";

function SaveState({ image, labels }) {
  const { set, saver } = useWorkspace();
  const edit = saver.unsaved(set, image);
  const [kind, text] = edit?.error
    ? ["doubtful", "Not saved"]
    : edit
      ? ["", "Saving…"]
      : labels.suggested
        ? ["accent", "Suggested"]
        : labels.objects.flat().some(Boolean)
          ? ["sure", "Saved"]
          : ["", "Unmarked"];
  return html`<span class="badge ${kind}" role="status" aria-label="Labels">${text}</span>`;
}

/**
 * `suggest(picture, signal)` may give points for an unmarked image (see asSuggestion); it is asked again when
 * `suggester` changes. `flagged` names landmarks to draw attention to. `children` head the panel.
 */
export function Editor({
  place,
  image,
  names,
  suggest,
  suggester,
  object = 0,
  flagged = [],
  footer,
  children,
}) {
  const { set } = useWorkspace();
  const picture = usePicture(set, image);
  const stored = useStoredLabels(image.name);
  const wanted = suggest && picture.value && stored.value?.length === 0;
  const suggestion = useLoaded(wanted && (async (signal) => suggest(picture.value, signal)), [
    wanted,
    suggester,
  ]);
  const labels = useLabels(image.name, names, stored.value, suggestion.value);
  const opening = { object, landmark: flagged.length ? names.indexOf(flagged[0]) : null };
  const marking = useMarking(labels, names, image, opening);
  const [named, setNamed] = useState(names.length <= CROWD);
  const { objects, landmark, placing } = marking;

  const list = useRef(null);
  useEffect(() => {
    const [row, box] = [list.current.children[landmark], list.current];
    if (row)
      box.scrollTop = Math.min(
        row.offsetTop,
        Math.max(box.scrollTop, row.offsetTop + 2 * row.offsetHeight - box.clientHeight),
      );
  }, [landmark]);

  function finish() {
    if (labels.suggested) labels.change(objects);
    place.next?.();
  }
  const nudge = (dx, dy) => (event) => {
    const step = event.shiftKey ? 10 : event.altKey ? 0.1 : 1;
    marking.nudge(dx * step, dy * step);
  };
  const keys = {
    arrowleft: nudge(-1, 0),
    arrowright: nudge(1, 0),
    arrowup: nudge(0, -1),
    arrowdown: nudge(0, 1),
    q: () => marking.step(-1),
    e: () => marking.step(1),
    p: marking.placeAtCentre,
    s: marking.skip,
    n: () => setNamed(!named),
    delete: marking.removePoint,
    backspace: marking.removePoint,
    enter: finish,
    "mod+z": (event) => (event.shiftKey ? marking.redo : marking.undo)?.(),
    "mod+y": marking.redo,
  };
  const ready = stored.value && picture.value;
  useKeys(ready ? keys : {});

  /** A point that is still where the model put it keeps the model's confidence. */
  function confidenceOf(object, index) {
    const { objects: suggested, confidences } = suggestion.value ?? {};
    return objects[object][index] === suggested?.[object]?.[index] ? confidences[object][index] : null;
  }
  function kindOf(object, index) {
    if (!objects[object][index]) return "absent";
    if (object === opening.object && flagged.includes(names[index])) return "doubtful";
    const confidence = confidenceOf(object, index);
    return confidence === null ? "label" : grade(confidence);
  }
  const draw = (toScreen) =>
    objects.flatMap((points, object) =>
      points.map((point, index) => {
        const current = object === marking.object;
        const selected = current && index === landmark;
        const label =
          selected || (current && (named || flagged.includes(names[index]))) ? names[index] : null;
        return (
          point &&
          html`<${Point} toScreen=${toScreen} point=${point} selected=${selected} label=${label}
          kind=${current ? kindOf(object, index) : "other"} small=${names.length > CROWD} />`
        );
      }),
    );

  const tools = html`
    ${stored.value && html`<${SaveState} image=${image.name} labels=${labels} />`}
    <${Button} kind="quiet" icon="undo" label="Undo" disabled=${!marking.undo} onClick=${marking.undo} />
    <${Button} kind="quiet" icon="redo" label="Redo" disabled=${!marking.redo} onClick=${marking.redo} />
    <${Button} kind="quiet" icon="tag" label="Show names" aria-pressed=${named} onClick=${keys.n} />
    <${Shortcuts} />`;
  const hint = suggestion.loading
    ? "Placing the points…"
    : placing
      ? html`Click <b class="name">${names[landmark]}</b>`
      : labels.suggested && "Drag any point that is off, or accept";

  return html`
    <${Stage} place=${place} name=${image.name} tools=${tools} needs=${[picture, stored]}>
      <${Viewer} picture=${picture.value} width=${image.width} height=${image.height} label=${image.name} draw=${draw}
        cursor=${placing && "crosshair"} centre=${marking.centre} onTap=${marking.onTap} onGrab=${marking.onGrab}>
        ${hint && html`<div class="banner" role="status">${hint}</div>`}
      <//>
    <//>
    <aside class="panel">
      ${children}
      <section class="fill stack tight" inert=${!ready}>
        <div class="row">
          <h2 class="grow">Landmarks <span class="muted">${objects[marking.object].filter(Boolean).length} / ${names.length}</span></h2>
          <${Button} kind="quiet small" icon="plus" label="Add another object" onClick=${marking.addObject} />
          <${Button} kind="quiet small" icon="trash" label="Clear this object" onClick=${marking.removeObject} />
        </div>
        ${
          objects.length > 1 &&
          html`<${Segments} label="Object" value=${marking.object} onChange=${marking.selectObject}
          options=${objects.map((_, index) => [index, index + 1])} />`
        }
        <${Failure} error=${suggestion.error} />
        <ul class="landmarks" aria-label="Landmarks" ref=${list}>
          ${names.map((name, index) => {
            const confidence = confidenceOf(marking.object, index);
            return html`
              <${LandmarkRow} name=${name} point=${objects[marking.object][index]} kind=${kindOf(marking.object, index)}
                absent=${index === landmark ? "click to place" : "–"} selected=${index === landmark} onSelect=${() => marking.select(index)}>
                ${confidence !== null && html`<${Confidence} value=${confidence} />`}
              <//>`;
          })}
        </ul>
      </section>
      <section class="actions pair" inert=${!ready}>
        <${Button} disabled=${landmark < 0} title="This landmark cannot be seen (S)" onClick=${marking.skip}>Skip as hidden<//>
        <${Button} kind="primary" disabled=${!labels.suggested && !place.next} title="Enter" onClick=${finish}>
          ${labels.suggested ? "Accept" : "Next"}<${Icon} name=${labels.suggested ? "check" : "next"} />
        <//>
      </section>
      ${footer}
    </aside>`;
}
