import { isVisible } from "../lib/doubt.js";
import { grade } from "../lib/format.js";
import { html } from "../lib/preact.js";
import { MeasuredList } from "../measure/list.js";
import { Confidence } from "./controls.js";

/** A line of a list of landmarks. `point` is [x, y] or null. */
export const LandmarkRow = ({ name, point, kind, selected, onSelect, absent, children }) => html`
  <li>
    <button type="button" aria-pressed=${selected} onClick=${onSelect}>
      <i class="dot ${kind}"></i>
      <span class="name grow" title=${name}>${name}</span>
      <span class="muted figures">${point ? point.map((value) => value.toFixed(1)).join(", ") : absent}</span>
      ${children}
    </button>
  </li>`;

function headingOf(confidence, index, objects) {
  const guessed = grade(confidence) === "doubtful";
  if (objects.length > 1) return `${guessed ? "Guess" : "Object"} ${index + 1}`;
  return guessed ? "Only a guess" : "Found";
}

function FoundLandmark({ landmark, ...row }) {
  const { name, x, y, confidence } = landmark;
  if (!isVisible(landmark))
    return html`<${LandmarkRow} name=${name} kind="absent" absent="hidden" ...${row} />`;
  return html`<${LandmarkRow} name=${name} point=${[x, y]} kind=${grade(confidence)} ...${row}><${Confidence} value=${confidence} /><//>`;
}

/** The objects of a `detect` reply, as text. */
export function Findings({ objects, milliseconds, selected, onSelect }) {
  if (!objects.length)
    return html`<h2 role="status">Not found</h2><p class="muted">Nothing in this image looks enough like what the model learned.</p>`;
  return objects.map(
    ({ confidence, mirrored, box, landmarks, measurements }, index) => html`
      <div class="finding">
        <div class="row">
          <h2 class="grow">${headingOf(confidence, index, objects)}</h2>
          ${mirrored && html`<span class="badge accent">mirrored</span>`}
          <${Confidence} value=${confidence} />
        </div>
        <p class="muted small">
          ${[
            `${Math.round(box.width)} × ${Math.round(box.height)} px`,
            `turned ${Math.round(box.rotation)}°`,
            milliseconds != null && index === 0 && `in ${milliseconds} ms`,
          ]
            .filter(Boolean)
            .join(" · ")}
        </p>
        <${MeasuredList} measurements=${measurements} />
        <ul class="landmarks" aria-label="Landmarks found">
          ${landmarks.map(
            (landmark) =>
              html`<${FoundLandmark} landmark=${landmark} selected=${landmark.name === selected} onSelect=${() => onSelect?.(landmark.name)} />`,
          )}
        </ul>
      </div>`,
  );
}
