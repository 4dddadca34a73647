import { Button, Failure, Field, Form, NameInput, Select } from "../components/controls.js";
import { useModelName } from "../components/naming.js";
import { draftRequest } from "../editor/helper.js";
import { count } from "../lib/format.js";
import { useAction } from "../lib/loading.js";
import { freshName, isDraft, isTrainedOn, modelsOf } from "../lib/models.js";
import { html } from "../lib/preact.js";
import { goTo, link } from "../lib/route.js";
import { useWorkspace } from "../lib/workspace.js";

const OPTIONS = {
  features: [
    "Features",
    {
      "": "Choose for me",
      gradient: "Gradients: seconds, rigid objects",
      network: "Network: minutes, moving parts",
      dinov2: "DINOv2: varied objects",
    },
  ],
  hands: ["Mirror images", { "": "As my images show", one: "One hand only", both: "Both hands occur" }],
  upright: ["Rotation", { "": "As my images show", true: "Always the same way up", false: "Any way up" }],
  afresh: ["Start from", { "": "The last version, if it suits", true: "Nothing" }],
  transform: [
    "Canonical space",
    { "": "Similarity", isometry: "Isometry", affinity: "Affinity", homography: "Homography", none: "None" },
  ],
  gabor: ["Gabor bank", { "": "Default", search: "Search by cross-validation" }],
};

const optionsOf = (fields) =>
  Object.fromEntries(
    Object.entries(fields)
      .filter(([, value]) => value)
      .map(([name, value]) => [name, ["upright", "afresh"].includes(name) ? value === "true" : value]),
  );

/** `open` is the model whose report is on screen. */
export function TrainForm({ open, busy }) {
  const { dataset, set, marked, models, jobs, saver } = useWorkspace();
  const naming = useModelName();
  const own = modelsOf(dataset, models.value).filter(({ kind }) => kind === "landmarks");
  // Training again is the next step for a model of this set, unless the set has since lost labels.
  const isSuccessor = (model) =>
    isTrainedOn(model, dataset) && model.kind === "landmarks" && model.report.images <= marked;

  const train = useAction(async ({ model: typed, ...fields }) => {
    await saver.finish();
    const model = await naming.settle(typed, isSuccessor);
    if (!model) return;
    // The training may take minutes, in which a draft lets the marking go on with suggestions.
    if (!own.length && marked < dataset.images && fields.features !== "gradient")
      await jobs.submit(draftRequest(dataset, [...models.value, { name: model }]));
    await jobs.submit({ kind: "landmarks", model, options: optionsOf(fields) });
    return { view: "train", set, model };
  }, goTo);
  if (!marked)
    return html`
      <p class="muted">${set ? `No image of ${set} is marked yet.` : "There are no images yet."}</p>
      <${Button} href=${link({ view: set ? "mark" : "data", set })}>${set ? "Start marking" : "Add images"}<//>
      ${set && html`<${Button} kind="quiet" href=${link({ view: "mark", set, tool: "box" })}>Or draw one box<//>`}`;

  const name =
    [open, ...own].find((each) => own.includes(each) && !isDraft(each))?.name ?? freshName(set, models.value);
  return html`
    <${Form} onSubmit=${train.run}>
      <p class="muted">From ${count(marked, "marked image")} of ${set}. ${marked < 5 && "Five or more work far better."}</p>
      <${Field} label="Model name"><${NameInput} key=${name} name="model" defaultValue=${name} /><//>
      <details>
        <summary>Options</summary>
        <div class="stack">
          ${Object.entries(OPTIONS).map(
            ([name, [label, choices]]) =>
              html`<${Field} label=${label}><${Select} name=${name} options=${Object.entries(choices)} /><//>`,
          )}
        </div>
      </details>
      <${Failure} error=${train.error} />
      <${Button} kind="primary" type="submit" icon="train" disabled=${train.busy || busy}>Train<//>
    <//>
    ${naming.dialog}`;
}
