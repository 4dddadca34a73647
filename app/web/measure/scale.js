// The panel's part for scales: what this image has, and the ways to give it one.
import { Button, Field, Form, Segments } from "../components/controls.js";
import { html, useState } from "../lib/preact.js";
import { quantity } from "./list.js";
import { Picked } from "./picked.js";

const SOURCES = {
  hand: "set for this image",
  video: "set for this video",
  labels: "from the label file",
  ruler: "from the ruler",
  image: "from the image file",
  set: "set for all images",
};

const UnitField = ({ unit, label = "Unit", ...rest }) => html`
  <${Field} label=${label}>
    <input name="unit" list="units" maxlength="20" autocomplete="off" placeholder="such as mm" defaultValue=${unit} ...${rest} />
    <datalist id="units">${["mm", "cm", "µm", "m", "in"].map((each) => html`<option value=${each} />`)}</datalist>
  <//>`;

const LengthFields = ({ unit }) => html`
  <div class="pair">
    <${Field} label="Distance"><input name="length" type="number" min="0" step="any" required /><//>
    <${UnitField} unit=${unit && unit !== "px" ? unit : "mm"} required />
  </div>`;

export const FormButtons = ({ ready, busy, onCancel }) => html`
  <div class="row even">
    <${Button} onClick=${onCancel}>Cancel<//>
    <${Button} kind="primary" type="submit" disabled=${!ready || busy}>Save<//>
  </div>`;

export function TwoPointsForm({ plan, image, aspect, draft, changes, onCancel }) {
  const [reach, setReach] = useState("image");
  const [from, to] = draft.points;
  const pixels = to ? Math.hypot((to[0] - from[0]) * aspect, to[1] - from[1]) : 0;
  const save = ({ length, unit }) =>
    reach === "set" ? changes.plan((now) => ({ unit: now.unit ?? unit, scale: length / pixels, scale_unit: unit, scale_image_size: null })) : changes.imageScale(length / pixels, unit, draft.points);
  return html`
    <${Form} aria-label="Scale from two points" onSubmit=${save}>
      <h2>Scale from two points</h2>
      <p class="muted">${to ? `They are ${pixels.toFixed(1)} px apart.` : "Click two points in the picture, such as marks on a ruler."}</p>
      <${LengthFields} unit=${plan.unit} />
      <${Segments} label="Use it for" value=${reach} onChange=${setReach}
        options=${[["image", image.video ? "This video" : "This image"], ["set", "All without one"]]} />
      <p class="muted small">Do this on the same ruler in three photos or more, and a model finds it in the others.</p>
      <${FormButtons} ready=${pixels > 0} busy=${changes.busy} onCancel=${onCancel} />
    <//>`;
}

export const RulerForm = ({ plan, draft, changes, onCancel, ...picking }) => html`
  <${Form} aria-label="Ruler"
    onSubmit=${({ length, unit }) => changes.plan((now) => ({ unit: now.unit ?? unit, ruler: { landmarks: draft.landmarks, length: Number(length), unit } }))}>
    <h2>Ruler</h2>
    <p class="muted">A model finds these two landmarks like any others, so each new image gets its own scale.</p>
    <${Picked} draft=${draft} ...${picking} />
    <${LengthFields} unit=${plan.unit} />
    <${FormButtons} ready=${draft.landmarks.length === 2} busy=${changes.busy} onCancel=${onCancel} />
  <//>`;

const Removable = ({ label, onRemove, children }) => html`
  <div class="row small">
    <span class="muted grow">${children}</span>
    <${Button} kind="quiet small" icon="close" label=${label} onClick=${onRemove} />
  </div>`;

export function Scales({ plan, inherited, scale, lacksRuler, changes, canUseRuler, onDraft }) {
  const unit = plan.unit ?? "units";
  const whose = (part) => (inherited(part) ? `, from ${inherited(part)}` : "");
  const set = (field) => (event) => changes.plan({ [field]: event.target.value.trim() || null });
  return html`
    <section class="stack tight" aria-label="Scale">
      <h2>Scale</h2>
      <div class="row">
        <p class="grow" role="status">
          ${
            scale
              ? html`<b>1 px = ${quantity(scale.per_pixel, scale.unit)}</b>, ${SOURCES[scale.source]}${whose({ set: "scale", ruler: "ruler" }[scale.source])}`
              : lacksRuler
                ? "The ruler was not found here, so lengths are empty."
                : "This image has none, so its lengths are in pixels."
          }
        </p>
        ${
          ["hand", "video"].includes(scale?.source) &&
          html`<${Button} kind="quiet small" icon="close" label="Remove this ${scale.source === "video" ? "video" : "image"}'s scale" onClick=${() => changes.imageScale(null)} />`
        }
      </div>
      ${
        plan.ruler &&
        html`<${Removable} label="Remove the ruler" onRemove=${() => changes.remove("ruler")}>
          Ruler: ${plan.ruler.landmarks.join(" to ")} is ${quantity(plan.ruler.length, plan.ruler.unit ?? unit)}${whose("ruler")}<//>`
      }
      ${
        plan.scale &&
        html`<${Removable} label="Remove the set's scale" onRemove=${() => changes.remove("scale")}>
          Images${plan.scale_image_size && ` of ${plan.scale_image_size.join(" × ")}`} without one: 1 px = ${quantity(plan.scale, plan.scale_unit ?? unit)}${whose("scale")}<//>`
      }
      <${UnitField} key=${plan.unit} unit=${plan.unit} onChange=${set("unit")} />
      ${plan.file_unit && html`<${UnitField} key="file ${plan.file_unit}" label="Unit of label files that state none" unit=${plan.file_unit} onChange=${set("file_unit")} />`}
      ${scale?.unit === "units" && html`<p class="muted small">The file does not say in which unit its scale is. Type it here.</p>`}
      <div class="row even">
        <${Button} icon="ruler" onClick=${() => onDraft({ kind: "scale", points: [] })}>Two points<//>
        <${Button} disabled=${!canUseRuler} onClick=${() => onDraft({ kind: "ruler", landmarks: [] })}>Ruler landmarks<//>
      </div>
    </section>`;
}
