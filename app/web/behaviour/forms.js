// Defining a zone or a bout.
import { Button, Field, Form, Segments, Select } from "../components/controls.js";
import { html, useState } from "../lib/preact.js";
import { FormButtons } from "../measure/scale.js";

const NameField = () => html`<${Field} label="Name"><input name="name" required maxlength="100" autocomplete="off" /><//>`;

/** Zones of one name are different ones if they are for other videos, or for other sizes of video. */
export const without = (items, item) =>
  items.filter(({ name, video, size }) => name !== item.name || video !== item.video || (!video && `${size}` !== `${item.size}`));

const replacing = (items, item) => [...without(items, item), item];

export function ZoneForm({ video, corners, changes, onCorners, onCancel }) {
  const [reach, setReach] = useState("video");
  const where = reach === "video" ? { video: video.digest } : { video: null, size: [video.width, video.height] };
  const save = ({ name }) => changes.plan((plan) => ({ zones: replacing(plan.zones, { name: name.trim(), corners, ...where }) }));
  return html`
    <${Form} aria-label="New zone" onSubmit=${save}>
      <h2>New zone</h2>
      <div class="row">
        <p class="muted grow">Click its corners in the picture, in order.</p>
        <${Button} kind="quiet" icon="undo" label="Take back the last corner" disabled=${!corners.length} onClick=${() => onCorners(corners.slice(0, -1))} />
      </div>
      <${NameField} />
      <${Segments} label="Use it for" value=${reach} onChange=${setReach} options=${[["video", "This video"], ["set", "All of this size"]]} />
      <${FormButtons} ready=${corners.length > 2} busy=${changes.busy} onCancel=${onCancel} />
    <//>`;
}

const kindsOf = (measurements) => new Map([["speed", "speed"], ["nearest", "distance"], ...measurements.map(({ name, kind }) => [name, kind])]);

/** Of a threshold on `name`, where lengths are in `unit`. */
export const unitOf = (name, measurements, unit) =>
  ({ angle: "degrees", ratio: "", area: `${unit}²`, speed: `${unit}/s` })[kindsOf(measurements).get(name)] ?? unit;

/** `unit` is that of the lengths on show. */
export function BoutForm({ measurements, unit, changes, onMeasure, onCancel }) {
  const [of, setOf] = useState([]);
  const stated = unitOf(of[0], measurements, unit);
  const toggle = (name) => setOf(of.includes(name) ? of.filter((each) => each !== name) : [...of, name]);
  const save = ({ name, side, threshold, shortest, bridge }) =>
    changes.plan((plan) => ({
      bouts: replacing(plan.bouts, { name: name.trim(), of, [side]: Number(threshold), unit, shortest: Number(shortest), bridge: Number(bridge) }),
    }));
  const seconds = (name) => html`<input name=${name} type="number" min="0" step="any" placeholder="0" />`;
  return html`
    <${Form} aria-label="New bout" onSubmit=${save}>
      <h2>New bout</h2>
      <${NameField} />
      <div class="stack tight" role="group" aria-label="While any of">
        <span class="muted small">While any of</span>
        ${[...kindsOf(measurements).keys()].map(
          (name) => html`
            <label class="switch">
              <span>${name === "nearest" ? "distance to the nearest other" : name}</span>
              <input type="checkbox" role="switch" checked=${of.includes(name)} onChange=${() => toggle(name)} />
            </label>`,
        )}
        <${Button} kind="small" icon="plus" onClick=${onMeasure}>An angle or a length<//>
      </div>
      <div class="pair">
        <${Field} label="Is"><${Select} name="side" options=${[["above", "above"], ["below", "below"]]} /><//>
        <${Field} label="Threshold${of.length && stated ? ` (${stated})` : ""}"><input name="threshold" type="number" step="any" required /><//>
      </div>
      <div class="pair">
        <${Field} label="Shortest (s)">${seconds("shortest")}<//>
        <${Field} label="Join breaks up to (s)">${seconds("bridge")}<//>
      </div>
      <${FormButtons} ready=${of.length > 0} busy=${changes.busy} onCancel=${onCancel} />
    <//>`;
}
