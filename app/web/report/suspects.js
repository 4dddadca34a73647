// The labels that a model's training doubted, as they stand now.
import { Button } from "../components/controls.js";
import { isTrainedOn, useNamesInSet } from "../lib/models.js";
import { html, useMemo } from "../lib/preact.js";
import { link } from "../lib/route.js";
import { useWorkspace } from "../lib/workspace.js";
import { isStanding } from "../editor/suspicion.js";
import { Section } from "./parts.js";

const SUSPICIONS = { flipped_y: "upside down" };

export function Suspects({ model }) {
  const { api, datasets, dataset: open, images } = useWorkspace();
  const dataset = datasets.value.find((each) => isTrainedOn(model, each));
  const inSet = useNamesInSet(api, dataset, model).value;
  const items = dataset === open && images.value?.complete && images.value.items;
  const labels = useMemo(() => items && new Map(items.map(({ name, objects }) => [name, objects])), [items]);

  function row({ image, object, kind, landmarks, points, detail }) {
    const suspect = inSet && {
      object,
      kind,
      points,
      why: detail,
      landmarks: landmarks.map((name) => inSet.get(name)),
    };
    const changed = suspect && labels && !isStanding(suspect, labels.get(image) ?? [], dataset.landmarks);
    return html`
      <li class="row">
        <div class="grow">
          <div class="row">
            <b class="name">${image}</b>
            <span class="badge ${changed ? "sure" : "unsure"}">${changed ? "changed since" : (SUSPICIONS[kind] ?? kind.replaceAll("_", " "))}</span>
          </div>
          ${!changed && html`<p class="muted">${detail}</p>`}
        </div>
        ${
          suspect &&
          html`<${Button} kind="small" icon="edit" label="Open ${image} in the editor"
          href=${link({ view: "mark", set: dataset.name, image, suspect: JSON.stringify(suspect) })}>Open<//>`
        }
      </li>`;
  }
  return html`
    <${Section} title="Labels to check" text="These disagree with the other labels. Mend them and train again.">
      <ul class="suspects">${model.report.suspects.map(row)}</ul>
    <//>`;
}
