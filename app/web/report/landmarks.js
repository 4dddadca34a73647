// A landmark model's report.
import { Notice, Select } from "../components/controls.js";
import { count, percent } from "../lib/format.js";
import { html, useState } from "../lib/preact.js";
import { CanonicalSpace } from "./canonical.js";
import { Agreements, MoreLabels, ShapeKept } from "./fidelity.js";
import { Figures, Notes, Section } from "./parts.js";
import { Repeats } from "./repeats.js";
import { Suspects } from "./suspects.js";

function Errors({ model, versions, focus, onFocus }) {
  const rivals = versions.filter((each) => each !== model && each.report?.validated);
  const [against, compare] = useState(
    () => `${rivals.find(({ version }) => version < model.version)?.version ?? ""}`,
  );
  const rival = rivals.find(({ version }) => `${version}` === against);
  const errors = model.report.landmarks;
  const theirs = new Map(
    rival?.report.landmarks.flatMap(({ name, percent_of_span }) => {
      const ours =
        model.landmarks[model.landmark_ids.indexOf(rival.landmark_ids[rival.landmarks.indexOf(name)])];
      return ours === undefined ? [] : [[ours, percent_of_span]];
    }),
  );
  const longest = Math.max(...errors.map((error) => error.percent_of_span), ...theirs.values());
  const bar = (value, kind) => html`<i class=${kind} style=${{ width: `${(100 * value) / longest}%` }}></i>`;
  const tools =
    rivals.length > 0 &&
    html`
    <${Select} class="small" aria-label="Compare with" value=${against} onChange=${compare}
      options=${[["", "No comparison"], ...rivals.map(({ version }) => [`${version}`, `Against version ${version}`])]} />`;
  return html`
    <${Section} title="Error per landmark" tools=${tools}
      text="Means, with each point capped at 25% of the span.${rival ? ` The grey bars are version ${rival.version}.` : ""}">
      <ul class="bars" tabindex="0" aria-label="Errors" onPointerLeave=${() => onFocus(null)}>
        ${errors.map(
          ({ name, pixels, percent_of_span }) => html`
            <li class=${name === focus ? "focus" : null} onPointerEnter=${() => onFocus(name)}>
              <span class="name" title=${name}>${name}</span>
              <span class="bar">${bar(percent_of_span, "ours")}${theirs.has(name) && bar(theirs.get(name), "theirs")}</span>
              <span class="figures">${pixels.toFixed(2)} px</span>
              <span class="figures muted">${percent_of_span.toFixed(2)}%</span>
            </li>`,
        )}
      </ul>
    <//>`;
}

const inPixels = (error) => (error ? `${error.pixels.toFixed(2)} px` : "–");
const ofSpan = (error) => `${error.percent_of_span.toFixed(2)}% of the span`;

/** A report of release 0.1.0 has only the capped mean. */
function errorFigures({ error, errors }) {
  if (!error) return [["Mean error", "–", "not validated: too few images"]];
  if (!errors?.mean)
    return [["Mean error, capped", inPixels(error), `${ofSpan(error)}, at most 25% a point`]];
  return [
    ["Median error", inPixels(errors.median), ofSpan(errors.median)],
    ["Mean error", inPixels(errors.mean), `95% are within ${inPixels(errors.p95)}`],
  ];
}

export function LandmarkReport({ model, versions }) {
  const [focus, setFocus] = useState(null);
  const { report } = model;
  const { errors, found, images, groups, suspects, notes, canonical, validated, features, problem } = report;
  const lost = errors?.lost
    ? `of the objects; ${(100 * errors.lost).toPrecision(2)}% of points lost`
    : "of the objects";
  const figures = [
    ...errorFigures(report),
    ["Found", found == null ? "–" : percent(found), lost],
    ["Trained on", count(images, "image"), `${count(groups, "group")}, ${features} features`],
    [
      "Labels to check",
      suspects.length,
      suspects.length ? "listed below" : validated && !problem ? "none looks wrong" : "not checked",
    ],
  ];
  return html`
    ${problem && html`<${Notice} kind="error"><p>${problem}</p><p>It is kept as a version, but is not used by default.</p><//>`}
    <${Figures} figures=${figures} />
    ${report.held_out && html`<p class="muted small">${report.summary[0]}</p>`}
    <${Notes} notes=${notes.filter((note) => note !== problem)} />
    <div class="columns">
      ${validated && html`<${Errors} model=${model} versions=${versions} focus=${focus} onFocus=${setFocus} />`}
      <${Section} title="Canonical space" text="Every example laid over the mean shape. A tight cloud is a steady landmark.">
        <${CanonicalSpace} ...${canonical} names=${model.landmarks} focus=${focus} onFocus=${setFocus} />
      <//>
    </div>
    ${report.repeats && html`<${Repeats} ...${report.repeats} />`}
    ${report.measurements?.length > 0 && html`<${Agreements} measurements=${report.measurements} />`}
    <div class="columns">
      ${report.shape && html`<${ShapeKept} ...${report.shape} />`}
      ${report.more_labels && html`<${MoreLabels} model=${model} />`}
    </div>
    ${suspects.length > 0 && html`<${Suspects} model=${model} />`}`;
}
