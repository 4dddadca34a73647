// The landmark editor, for marking and for correcting.
import { Button, Failure, Notice } from "../components/controls.js";
import { History } from "../components/history.js";
import { Icon } from "../components/icon.js";
import { CROWD, linksOf, Marks, Skeleton } from "../components/overlays.js";
import { usePicture } from "../components/thumbnail.js";
import { Viewer } from "../components/viewer.js";
import { useKeys } from "../lib/browser.js";
import { indexedCurves } from "../lib/curves.js";
import { grade, percent } from "../lib/format.js";
import { useAction, useLoaded } from "../lib/loading.js";
import { markingKey } from "../lib/marks.js";
import { html, useRef, useState } from "../lib/preact.js";
import { isChecked, useWorkspace } from "../lib/workspace.js";
import { useLabels, useStoredLabels } from "./labels.js";
import { LandmarkList } from "./list.js";
import { Repeats, suspectAmong } from "./repeats.js";
import { markingKeys, Shortcuts } from "./shortcuts.js";
import { withFound } from "./suggestions.js";
import { doubtedIn, isStanding, Suspicion } from "./suspicion.js";
import { Curves, useMarkingWithCurves } from "./tracing.js";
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

function OpenEditor({
  place,
  image,
  names,
  curves,
  suggest,
  suggester,
  suspect: doubt,
  judging,
  chosen,
  onChoose,
  footer,
  onHistory,
  children,
}) {
  const { dataset, set, images } = useWorkspace();
  const picture = usePicture(set, image);
  const upcoming =
    picture.value && images.value.items.find(({ name, width }) => name === place.upcoming && width);
  usePicture(set, upcoming); // into the browser's cache
  const stored = useStoredLabels(image.name, names);
  const ready = stored.value && picture.value;
  const broken = picture.error || stored.error;
  const wanted = Boolean(suggest && ready && !isChecked(stored.value));
  const suggestion = useLoaded(wanted && (async (signal) => suggest(picture.value, { signal })), [
    wanted,
    suggester,
  ]);
  const labels = useLabels({
    image: image.name,
    names,
    stored: stored.value,
    suggestion: suggestion.value,
    judging,
    chosen,
  });
  const suspect = suspectAmong(doubt, stored.value, labels.marking, names);
  const latest = useRef(labels); // for edits that are made while the model answers
  latest.current = labels;
  const opening = {
    object: suspect?.object ?? 0,
    landmark: suspect?.landmarks.length ? names.indexOf(suspect.landmarks[0]) : null,
  };
  const marking = useMarkingWithCurves(labels, names, image, opening, indexedCurves(curves ?? dataset.curves, names));
  const crowded = marking.rows.length > CROWD;
  const [named, setNamed] = useState(!crowded);
  const { objects, landmark, placing } = marking;

  const replacement = useAction(async () => {
    const found = await suggest(picture.value, { marked: objects.flat().some(Boolean) ? objects.length : 0 });
    const replaced = found && withFound(latest.current.objects, marking.object, found.objects);
    if (!replaced) throw new Error("The model found nothing for this object.");
    latest.current.change(replaced);
  });
  // The second half of a double click, or a held key, would accept an image that nobody has seen.
  function finish({ detail, repeat }) {
    if (detail > 1 || repeat) return;
    if (marking.finishCurve) return marking.finishCurve();
    if (ready && labels.suggested) labels.change(labels.objects);
    place.next?.();
  }
  const toggleNames = () => setNamed(!named);
  useKeys(ready ? { ...markingKeys(marking), n: toggleNames, enter: finish } : { enter: broken && finish });

  // A point keeps the model's confidence, or the report's doubt, only until it is moved.
  const isSuggested = (object, index) =>
    Boolean(objects[object][index]) && objects[object][index] === suggestion.value?.objects[object]?.[index];
  const confidenceOf = (object, index) =>
    isSuggested(object, index) ? suggestion.value.confidences[object][index] : null;
  const isHidden = (object, index) => labels.fromModel(object) && suggestion.value.hidden[object][index];
  const doubted = suspect ? doubtedIn(suspect, objects, names) : [];
  const isDoubted = (object, index) => object === suspect?.object && doubted.includes(index);
  function kindOf(object, index) {
    if (!objects[object][index]) return "absent";
    if (isDoubted(object, index)) return "doubtful";
    const confidence = confidenceOf(object, index);
    return confidence === null ? "label" : grade(confidence);
  }
  function markOf(point, object, index) {
    const current = object === marking.object;
    const selected = current && index === landmark;
    const labelled = selected || (current && named) || (isDoubted(object, index) && doubted.length <= CROWD);
    const kind = current ? kindOf(object, index) : "other";
    return { point, selected, kind, label: labelled ? names[index] : null, small: crowded };
  }
  const isShown = (object, index) => !marking.curveAt(index, object) || isDoubted(object, index);
  const marks = objects.flatMap((points, object) =>
    points.flatMap((point, index) => (point && isShown(object, index) ? markOf(point, object, index) : [])),
  );

  const links = linksOf(dataset.skeleton, names);
  const draw = (toScreen, frame) => html`
    ${objects.map((points) => html`<${Skeleton} toScreen=${toScreen} points=${points} links=${links} />`)}
    <${Curves} toScreen=${toScreen} marking=${marking} />
    <${Marks} toScreen=${toScreen} frame=${frame} marks=${marks} />`;

  const tools = html`
    ${stored.value && html`<${SaveState} image=${image.name} labels=${labels} />`}
    <${Button} kind="quiet" icon="undo" label="Undo" disabled=${!marking.undo} onClick=${marking.undo} />
    <${Button} kind="quiet" icon="redo" label="Redo" disabled=${!marking.redo} onClick=${marking.redo} />
    <${Button} kind="quiet roomy-only" icon="history" label="History of this image" onClick=${onHistory} />
    <${Button} kind="quiet" icon="tag" label="Show names" aria-pressed=${named} onClick=${toggleNames} />
    <${Shortcuts} />`;
  const hint =
    suggestion.loading || replacement.busy
      ? "Placing the points…"
      : (marking.hint ??
        (placing
          ? html`Click <b class="name">${names[landmark]}</b>`
          : labels.suggested && "Drag any point that is off, or accept"));
  const suspected =
    ready && suspect?.why && marking.object === suspect.object && isStanding(suspect, objects, names);
  const repeatable = !judging || new Set(labels.markings.map(markingKey)).size > 1;
  const guessed = labels.suggested && grade(suggestion.value.confidence) === "doubtful";

  return html`
    <${Stage} place=${place} name=${image.name} tools=${tools} needs=${[picture, stored]}>
      <${Viewer} picture=${picture.value} width=${image.width} height=${image.height} label=${image.name}
        draw=${draw} cursor=${placing && "crosshair"} centre=${marking.centre} reveal=${marking.reveal}
        onTap=${marking.onTap} onGrab=${marking.onGrab}>
        ${hint && html`<div class="banner" role="status">${hint}</div>`}
      <//>
    <//>
    <aside class="panel">
      ${children}
      <section class="fill stack tight" inert=${!ready}>
        ${suspected && html`<${Suspicion} suspect=${suspect} doubted=${doubted} onExchange=${marking.exchange} />`}
        ${guessed && html`<${Notice} kind="warning">Only a guess: the model gives it ${percent(suggestion.value.confidence)}.<//>`}
        <${Failure} error=${suggestion.error ?? replacement.error} />
        <${LandmarkList} image=${image} names=${names} marking=${marking} kindOf=${kindOf} confidenceOf=${confidenceOf} isHidden=${isHidden}>
          ${
            suggest &&
            html`<${Button} kind="quiet small" icon="train" label="Replace with the model's points"
            disabled=${labels.suggested || replacement.busy} onClick=${replacement.run} />`
          }
        <//>
        ${repeatable && html`<${Repeats} labels=${labels} onChoose=${onChoose} />`}
      </section>
      <section class="actions pair" inert=${!ready && !broken}>
        <${Button} disabled=${!ready || landmark < 0} title="This landmark cannot be seen (S)" onClick=${marking.skip}>Skip as hidden<//>
        <${Button} kind="primary" disabled=${!labels.suggested && !place.next && !marking.finishCurve} title="Enter" onClick=${finish}>
          ${marking.finishCurve ? "Finish curve" : labels.suggested ? "Accept" : "Next"}<${Icon} name=${labels.suggested ? "check" : "next"} />
        <//>
      </section>
      ${footer}
    </aside>`;
}

/**
 * `suggest(picture, { marked, signal })` may give points for the image (see asSuggestion), in which `marked` objects
 * have points already; it is asked again when `suggester` changes. `suspect` is a doubt to draw attention to (see
 * suspicion.js). `children` head the panel.
 */
export function Editor(props) {
  const { saver } = useWorkspace();
  const [recalling, setRecalling] = useState(false);
  const { image, names } = props;
  const [choice, choose] = useState({ visits: 0 });
  const onChoose = (marking) => choose({ marking, visits: choice.visits + 1 });
  return html`
    <${OpenEditor} key=${JSON.stringify([image.name, image.digest, names, saver.revision(), choice.visits])} ...${props}
      chosen=${choice.marking} onChoose=${onChoose} onHistory=${() => setRecalling(true)} />
    ${recalling && html`<${History} image=${image.name} onClose=${() => setRecalling(false)} />`}`;
}
