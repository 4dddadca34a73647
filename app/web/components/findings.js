import { grade } from "../lib/format.js";
import { html } from "../lib/preact.js";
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

/** The objects of a `detect` reply, as text. */
export function Findings({ objects, milliseconds, selected, onSelect }) {
  if (!objects.length)
    return html`<h2 role="status">Not found</h2><p class="muted">Nothing in this image looks enough like what the model learned.</p>`;
  return objects.map(
    ({ confidence, mirrored, box, landmarks }, index) => html`
      <div class="finding">
        <div class="row">
          <h2 class="grow">${objects.length > 1 ? `Object ${index + 1}` : "Found"}</h2>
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
        <ul class="landmarks" aria-label="Landmarks found">
          ${landmarks.map(
            ({ name, x, y, confidence }) => html`
              <${LandmarkRow} name=${name} point=${[x, y]} kind=${grade(confidence)} selected=${name === selected}
                onSelect=${() => onSelect?.(name)}><${Confidence} value=${confidence} /><//>`,
          )}
        </ul>
      </div>`,
  );
}
