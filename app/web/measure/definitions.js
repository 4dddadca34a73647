// The panel's part for measurements: their values on this image, and the form for a new one.
import { Button, Field, Form, Select } from "../components/controls.js";
import { html } from "../lib/preact.js";
import { KINDS } from "./kinds.js";
import { quantity } from "./list.js";
import { Picked } from "./picked.js";
import { FormButtons } from "./scale.js";

export function MeasurementForm({ draft, names, changes, onDraft, onCancel }) {
  const { kind, landmarks } = draft;
  const save = ({ name }) =>
    changes.plan((plan) => ({ measurements: [...plan.measurements, { name, kind, landmarks }] }));
  return html`
    <${Form} aria-label="New measurement" onSubmit=${save}>
      <h2>New measurement</h2>
      <${Field} label="Kind">
        <${Select} value=${kind} options=${Object.entries(KINDS).map(([key, { title }]) => [key, title])}
          onChange=${(key) => onDraft({ kind: key, landmarks: landmarks.slice(0, KINDS[key].most) })} />
      <//>
      <${Picked} draft=${draft} names=${names} onDraft=${onDraft} />
      <${Field} label="Name"><input name="name" required maxlength="100" autocomplete="off" /><//>
      <${FormButtons} ready=${landmarks.length >= KINDS[kind].least} busy=${changes.busy} onCancel=${onCancel} />
    <//>`;
}

/** `values` are those of the object on show, if there is one. */
export function Definitions({ plan, inherited, values, focus, changes, canAdd, onFocus, onDraft, children }) {
  function row({ name, kind, landmarks }) {
    const measured = values?.find((each) => each.name === name);
    return html`
      <li class="row">
        <button type="button" class="row grow" aria-pressed=${name === focus} onClick=${() => onFocus(name === focus ? null : name)}
          title="${KINDS[kind].title}: ${landmarks.join(", ") || "all landmarks"}">
          <span class="name grow">${name}</span>
          ${inherited(name) && html`<span class="badge" title="From ${inherited(name)}">model</span>`}
          <b class="figures">${quantity(measured?.value, measured?.unit)}</b>
        </button>
        <${Button} kind="quiet small" icon="close" label="Remove ${name}" onClick=${() => changes.remove(name)} />
      </li>`;
  }
  return html`
    <section class="fill stack tight">
      <div class="row">
        <h2 class="grow">Measurements</h2>
        <${Button} kind="small" icon="plus" label="Add a measurement" disabled=${!canAdd}
          onClick=${() => onDraft({ kind: "distance", landmarks: [] })}>Add<//>
      </div>
      ${children}
      <ul class="measured" aria-label="Measurements">${plan.measurements.map(row)}</ul>
      <p class="muted small">
        ${
          canAdd
            ? "Define a length, angle, ratio or area once. Models that you train afterwards measure it on every image."
            : "Measurements run between landmarks. Name and mark some first."
        }
      </p>
    </section>`;
}
