// A landmark model's report.
import { Button, Select } from "../components/controls.js";
import { count, percent } from "../lib/format.js";
import { html, useState } from "../lib/preact.js";
import { link } from "../lib/route.js";
import { useWorkspace } from "../lib/workspace.js";
import { CanonicalSpace } from "./canonical.js";
import { Figures, Notes, Section } from "./parts.js";

const SUSPICIONS = { exchanged: "exchanged", flipped_y: "upside down", misplaced: "misplaced" };

function Errors({ model, versions, focus, onFocus }) {
  const rivals = versions.filter((each) => each !== model && each.report?.validated);
  const [against, compare] = useState(
    () => `${rivals.find(({ version }) => version < model.version)?.version ?? ""}`,
  );
  const rival = rivals.find(({ version }) => `${version}` === against);
  const errors = model.report.landmarks;
  const theirs = new Map(rival?.report.landmarks.map(({ name, percent_of_span }) => [name, percent_of_span]));
  const longest = Math.max(...errors.map((error) => error.percent_of_span), ...theirs.values());
  const bar = (value, kind) => html`<i class=${kind} style=${{ width: `${(100 * value) / longest}%` }}></i>`;
  const tools =
    rivals.length > 0 &&
    html`
    <${Select} class="small" aria-label="Compare with" value=${against} onChange=${compare}
      options=${[["", "No comparison"], ...rivals.map(({ version }) => [`${version}`, `Against version ${version}`])]} />`;
  return html`
    <${Section} title="Error per landmark" tools=${tools}
      text=${rival ? `The grey bars are version ${rival.version}.` : "In pixels, and as a share of the object's span."}>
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

function Suspects({ suspects, set }) {
  const exists = useWorkspace().datasets.value.some(({ name }) => name === set);
  return html`
    <${Section} title="Labels to check" text="These disagree with the other labels. Mend them and train again.">
      <ul class="suspects">
        ${suspects.map(
          ({ image, object, kind, landmarks, detail }) => html`
            <li class="row">
              <div class="grow">
                <div class="row"><b class="name">${image}</b><span class="badge unsure">${SUSPICIONS[kind] ?? kind}</span></div>
                <p class="muted">${detail}</p>
              </div>
              ${
                exists &&
                html`<${Button} kind="small" icon="edit" label="Open ${image} in the editor"
                href=${link({ view: "mark", set, image, object, flag: landmarks.join("\n"), why: detail })}>Open<//>`
              }
            </li>`,
        )}
      </ul>
    <//>`;
}

export function LandmarkReport({ model, versions }) {
  const [focus, setFocus] = useState(null);
  const { error, found, images, groups, suspects, notes, canonical, validated, features } = model.report;
  const figures = [
    error
      ? [
          "Mean error",
          `${error.pixels.toFixed(2)} px`,
          `${error.percent_of_span.toFixed(2)}% of the span, cross-validated`,
        ]
      : ["Mean error", "–", "not validated: too few images"],
    ["Found", found == null ? "–" : percent(found), "of the objects held out"],
    ["Trained on", count(images, "image"), `${count(groups, "group")}, ${features} features`],
    ["Labels to check", suspects.length, suspects.length ? "listed below" : "none looks wrong"],
  ];
  return html`
    <${Figures} figures=${figures} />
    <${Notes} notes=${notes} />
    <div class="columns">
      ${validated && html`<${Errors} model=${model} versions=${versions} focus=${focus} onFocus=${setFocus} />`}
      <${Section} title="Canonical space" text="Every example laid over the mean shape. A tight cloud is a steady landmark.">
        <${CanonicalSpace} ...${canonical} names=${model.landmarks} focus=${focus} onFocus=${setFocus} />
      <//>
    </div>
    ${suspects.length > 0 && html`<${Suspects} suspects=${suspects} set=${model.dataset} />`}`;
}
