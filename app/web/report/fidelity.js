// What a model's errors mean for the analyses that follow, and how to lower them.
import { Button } from "../components/controls.js";
import { percent } from "../lib/format.js";
import { isTrainedOn } from "../lib/models.js";
import { html } from "../lib/preact.js";
import { link } from "../lib/route.js";
import { useWorkspace } from "../lib/workspace.js";
import { quantity } from "../measure/list.js";
import { Section } from "./parts.js";

const signed = (value) => value.toLocaleString("en", { maximumSignificantDigits: 2, signDisplay: "exceptZero" });

export const Table = ({ titles, rows }) => html`
  <div class="scrolls">
    <table>
      <thead><tr>${titles.map((title) => html`<th>${title}</th>`)}</tr></thead>
      <tbody>${rows.map(([name, ...cells]) => html`<tr><th>${name}</th>${cells.map((cell) => html`<td>${cell}</td>`)}</tr>`)}</tbody>
    </table>
  </div>`;

export function Agreements({ measurements }) {
  const rows = measurements.map(({ name, unit, typical, bias, lower, upper, objects, empty }) => [
    name,
    quantity(typical, unit),
    bias === null ? "–" : `${signed(bias)} ${unit}`,
    bias === null ? "too few to compare" : `${signed(lower)} to ${signed(upper)} ${unit}`,
    empty ? `${objects}, and ${empty} empty` : objects,
  ]);
  return html`
    <${Section} title="Agreement with the labels" text="The model's value minus the labels', on held-out objects.">
      <${Table} titles=${["Measurement", "Typical", "Bias", "95% limits of agreement", "Objects"]} rows=${rows} />
    <//>`;
}

export function ShapeKept({ components, slope, variance_kept: kept }) {
  const rows = components.map((each, index) => [
    `PC${index + 1} (${percent(each.share)})`,
    `${each.slope.toFixed(2)} ± ${each.slope_error.toFixed(2)}`,
    percent(each.variance_kept),
  ]);
  return html`
    <${Section} title="Shape kept" text="A slope below 1 makes differences in shape too small. Noisy labels lower it too.">
      <${Table} titles=${["Component", "Slope", "Variance kept"]} rows=${[["All", slope.toFixed(2), percent(kept)], ...rows]} />
    <//>`;
}

export function MoreLabels({ model }) {
  const dataset = useWorkspace().datasets.value.find((each) => isTrainedOn(model, each));
  const { gain, mark_next: images } = model.report.more_labels;
  const worth = gain
    ? `Twice the marked images would probably lower the error by ${percent(gain[0])} to ${percent(gain[1])}.`
    : "Mark more images, so that the model can be validated.";
  return html`
    <${Section} title="More labels" text="${worth}${images.length ? " The model is least sure of these." : ""}">
      <ul class="suspects">
        ${images.map(
          ({ image, why }) => html`
            <li class="row">
              <b class="name">${image}</b><span class="muted name grow">${why}</span>
              ${dataset && html`<${Button} kind="small" icon="edit" label="Mark ${image}" href=${link({ view: "mark", set: dataset.name, image })}>Mark<//>`}
            </li>`,
        )}
      </ul>
    <//>`;
}
