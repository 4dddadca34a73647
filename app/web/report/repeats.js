// What repeated markings show: the model's error beside a person's own, and the repeatability of shape.
import { Notice } from "../components/controls.js";
import { count } from "../lib/format.js";
import { html } from "../lib/preact.js";
import { Table } from "./fidelity.js";
import { Section } from "./parts.js";

const distance = (error) => (error ? `${error.pixels.toFixed(2)} px (${error.percent_of_span.toFixed(2)}%)` : "–");
const errorRow = (title, errors, specimens) => [title, distance(errors.median), distance(errors.mean), specimens];
const effectRow = (title, { squares, df, mean_square }, f) => [title, df, squares.toPrecision(3), mean_square.toPrecision(3), f];

export function Repeats({ specimens, markings, person, model, model_specimens, anova, at_odds }) {
  const errors = [errorRow("Person to person", person, specimens)];
  if (model) errors.push(errorRow("Model to person", model, model_specimens));
  const text = anova
    ? `${anova.repeatability.toFixed(3)} of the variance in shape lies between specimens, by Procrustes ANOVA.`
    : "This takes three specimens that are each marked twice in full.";
  const effects = anova && [effectRow("Specimens", anova.among, anova.f.toFixed(1)), effectRow("Markings", anova.within, "")];
  return html`
    <div class="columns">
      <${Section} title="Model and person"
        text="Distances to a single marking. ${count(markings, "marking")} of ${count(specimens, "specimen")}, learned as their means.">
        <${Table} titles=${["From", "Median", "Mean", "n"]} rows=${errors} />
        ${at_odds.length > 0 && html`<${Notice} kind="warning">Markings disagree widely in ${at_odds.join(", ")}.<//>`}
      <//>
      <${Section} title="Repeatability of shape" text=${text}>
        ${anova && html`<${Table} titles=${["Between", "df", "SS", "MS", "F"]} rows=${effects} />`}
      <//>
    </div>`;
}
