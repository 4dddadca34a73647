// The model and version that the address names. One that is missing is reported, never replaced by another.
import { modelsOf } from "../lib/models.js";
import { html } from "../lib/preact.js";
import { amendRoute } from "../lib/route.js";
import { useWorkspace } from "../lib/workspace.js";
import { Field, Notice, Select } from "./controls.js";

/** { model, version, reference } or, in place of the reference, what is `missing`. */
export function chosenModel({ route, dataset, usableModels: models }) {
  const model = route.model
    ? models.find(({ name }) => name === route.model)
    : (modelsOf(dataset, models)[0] ?? models[0]);
  if (!model) return { missing: `There is no usable model called ${route.model}.` };
  if (!route.version) return { model, reference: model.name };
  const version = model.versions.find((each) => `${each}` === route.version);
  if (!version) return { model, missing: `${model.name} has no version ${route.version}.` };
  return { model, version, reference: `${model.name}@${version}` };
}

export const MissingModel = ({ choice: { missing } }) =>
  missing && html`<${Notice} kind="error">${missing} Choose another.<//>`;

export function ModelPicker({ choice: { model, version, missing } }) {
  const { usableModels } = useWorkspace();
  const blank = [["?", "–"]];
  const models = [...(model ? [] : blank), ...usableModels.map(({ name }) => [name, name])];
  const versions = model
    ? [["", `Default (${model.version})`], ...model.versions.toReversed().map((each) => [`${each}`, each])]
    : [];
  return html`
    <div class="pair">
      <${Field} label="Model">
        <${Select} value=${model?.name ?? "?"} options=${models} onChange=${(name) => amendRoute({ model: name, version: null })} />
      <//>
      <${Field} label="Version">
        <${Select} value=${missing ? "?" : `${version ?? ""}`} options=${[...(missing ? blank : []), ...versions]} disabled=${!model}
          onChange=${(each) => amendRoute({ model: model.name, version: each || null })} />
      <//>
    </div>`;
}
