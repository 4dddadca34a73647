// The landmark editor, for marking and for correcting.
import { Button, Failure, Notice } from "../components/controls.js";
import { Icon } from "../components/icon.js";
import { CROWD, Marks } from "../components/overlays.js";
import { usePicture } from "../components/thumbnail.js";
import { Viewer } from "../components/viewer.js";
import { useKeys } from "../lib/browser.js";
import { grade } from "../lib/format.js";
import { useAction, useLoaded } from "../lib/loading.js";
import { html, useState } from "../lib/preact.js";
import { isChecked, useWorkspace } from "../lib/workspace.js";
import { useLabels, useStoredLabels } from "./labels.js";
import { LandmarkList } from "./list.js";
import { useMarking } from "./marking.js";
import { markingKeys, Shortcuts } from "./shortcuts.js";
import { Stage } from "./workbench.js";

function SaveState({ image, labels }) {
  const { set, saver } = useWorkspace();
  const edit = saver.unsaved(set, image);
  const [, kind, text] = [
    [edit?.error, "doubtful", "Not saved"],
    [edit, "", "Saving…"],
    [labels.suggested, "accent", "Suggested"],
    [labels.objects.flat().some(Boolean), "sure", "Saved"],
    [labels.cleared, "sure", "No object"],
    [true, "", "Unmarked"],
  ].find(([holds]) => holds);
  return html`<span class="badge ${kind}" role="status" aria-label="Labels">${text}</span>`;
}

/**
 * `suggest(picture, signal)` may give points for the image (see asSuggestion); it is asked again when `suggester`
 * changes. `suspect` is { object, landmarks, why }, to draw attention to. `children` head the panel.
 */
export function Editor({ place, image, names, suggest, suggester, suspect, judging, footer, children }) {
  const { set, images } = useWorkspace();
  const picture = usePicture(set, image);
  const upcoming =
    picture.value && images.value.items.find(({ name, width }) => name === place.upcoming && width);
  usePicture(set, upcoming); // into the browser's cache
  const stored = useStoredLabels(image.name);
  const ready = stored.value && picture.value;
  const wanted = Boolean(suggest && ready && !isChecked(stored.value));
  const suggestion = useLoaded(wanted && (async (signal) => suggest(picture.value, signal)), [
    wanted,
    suggester,
  ]);
  const labels = useLabels({
    image: image.name,
    names,
    stored: stored.value,
    suggestion: suggestion.value,
    judging,
  });
  const flagged = suspect?.landmarks.map((name) => names.indexOf(name)).filter((index) => index >= 0) ?? [];
  const marking = useMarking(labels, names, image, { object: suspect?.object ?? 0, landmark: flagged[0] });
  const [named, setNamed] = useState(names.length <= CROWD);
  const { objects, landmark, placing } = marking;

  const replacement = useAction(async () => {
    const found = await suggest(picture.value);
    if (!found) throw new Error("The model found nothing here.");
    labels.change(found.objects);
  });
  function finish() {
    if (labels.suggested) labels.change(objects);
    place.next?.();
  }
  const toggleNames = () => setNamed(!named);
  useKeys(ready ? { ...markingKeys(marking), n: toggleNames, enter: finish } : {});

  // A point keeps the model's confidence, or the report's doubt, only until it is moved.
  const isFrom = (source, object, index) =>
    Boolean(objects[object][index]) && objects[object][index] === source?.objects[object]?.[index];
  const confidenceOf = (object, index) =>
    isFrom(suggestion.value, object, index) ? suggestion.value.confidences[object][index] : null;
  const isDoubted = (object, index) =>
    object === suspect?.object && flagged.includes(index) && isFrom(stored.value, object, index);
  function kindOf(object, index) {
    if (!objects[object][index]) return "absent";
    if (isDoubted(object, index)) return "doubtful";
    const confidence = confidenceOf(object, index);
    return confidence === null ? "label" : grade(confidence);
  }
  function markOf(point, object, index) {
    const current = object === marking.object;
    const selected = current && index === landmark;
    const labelled = selected || (current && named) || (isDoubted(object, index) && flagged.length <= CROWD);
    const kind = current ? kindOf(object, index) : "other";
    return { point, selected, kind, label: labelled ? names[index] : null, small: names.length > CROWD };
  }
  const marks = objects.flatMap((points, object) =>
    points.flatMap((point, index) => (point ? markOf(point, object, index) : [])),
  );

  const tools = html`
    ${stored.value && html`<${SaveState} image=${image.name} labels=${labels} />`}
    <${Button} kind="quiet" icon="undo" label="Undo" disabled=${!marking.undo} onClick=${marking.undo} />
    <${Button} kind="quiet" icon="redo" label="Redo" disabled=${!marking.redo} onClick=${marking.redo} />
    <${Button} kind="quiet" icon="tag" label="Show names" aria-pressed=${named} onClick=${toggleNames} />
    <${Shortcuts} />`;
  const hint =
    suggestion.loading || replacement.busy
      ? "Placing the points…"
      : placing
        ? html`Click <b class="name">${names[landmark]}</b>`
        : labels.suggested && "Drag any point that is off, or accept";
  const doubts = flagged.filter((index) => isDoubted(marking.object, index));

  return html`
    <${Stage} place=${place} name=${image.name} tools=${tools} needs=${[picture, stored]}>
      <${Viewer} picture=${picture.value} width=${image.width} height=${image.height} label=${image.name}
        draw=${(toScreen, frame) => html`<${Marks} toScreen=${toScreen} frame=${frame} marks=${marks} />`}
        cursor=${placing && "crosshair"} centre=${marking.centre} reveal=${marking.reveal}
        onTap=${marking.onTap} onGrab=${marking.onGrab}>
        ${hint && html`<div class="banner" role="status">${hint}</div>`}
      <//>
    <//>
    <aside class="panel">
      ${children}
      <section class="fill stack tight" inert=${!ready}>
        ${
          doubts.length > 0 &&
          html`
          <${Notice} kind="warning">
            <p>${suspect.why}</p>
            ${
              doubts.length === 2 &&
              html`<div><${Button} kind="small" icon="swap" onClick=${() => marking.exchange(...doubts)}>Exchange the two<//></div>`
            }
          <//>`
        }
        <${Failure} error=${suggestion.error ?? replacement.error} />
        <${LandmarkList} image=${image} names=${names} marking=${marking} kindOf=${kindOf} confidenceOf=${confidenceOf}>
          ${
            suggest &&
            html`<${Button} kind="quiet small" icon="train" label="Replace with the model's points"
            disabled=${labels.suggested || replacement.busy} onClick=${replacement.run} />`
          }
        <//>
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
