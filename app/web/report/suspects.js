// The labels that a model's training doubted, as they stand now.
import { Button } from "../components/controls.js";
import { path } from "../lib/api.js";
import { usePaged } from "../lib/loading.js";
import { meansOf } from "../lib/marks.js";
import { isTrainedOn, useNamesInSet } from "../lib/models.js";
import { html, useMemo } from "../lib/preact.js";
import { link } from "../lib/route.js";
import { useWorkspace } from "../lib/workspace.js";
import { isStanding } from "../editor/suspicion.js";
import { Section } from "./parts.js";

const SUSPICIONS = { flipped_y: "upside down" };

export function Suspects({ model }) {
  const { api, datasets, saver } = useWorkspace();
  const dataset = datasets.value.find((each) => isTrainedOn(model, each));
  const inSet = useNamesInSet(api, dataset, model).value;
  // The model's set need not be the open one.
  const images = usePaged(
    api,
    dataset && path`datasets/${dataset.name}/images`,
    {},
    { identity: saver.isIdle() },
  );
  const items = images.value?.complete && images.value.items;
  const labels = useMemo(() => items && new Map(items.map((image) => [image.name, meansOf(image)])), [items]);

  function row({ image, object, kind, landmarks, points, witnesses = {}, detail }) {
    const suspect = inSet && {
      object,
      kind,
      points,
      why: detail,
      landmarks: landmarks.map((name) => inSet.get(name)),
      witnesses: Object.entries(witnesses).map(([name, point]) => [inSet.get(name), point]),
    };
    const gone = labels && !labels.has(image);
    const changed = gone || (suspect && labels && !isStanding(suspect, labels.get(image), dataset.landmarks));
    const verdict = gone ? "deleted" : changed ? "changed since" : SUSPICIONS[kind];
    return html`
      <li class="row">
        <div class="grow">
          <div class="row">
            <b class="name">${image}</b>
            <span class="badge ${changed ? "sure" : "unsure"}">${verdict ?? kind.replaceAll("_", " ")}</span>
          </div>
          ${!changed && html`<p class="muted">${detail}</p>`}
        </div>
        ${
          suspect &&
          !gone &&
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
