// A new version of a model is what its callers get from then on, so a taken name needs a yes.
import { useQuestion } from "../lib/loading.js";
import { freshName } from "../lib/models.js";
import { html } from "../lib/preact.js";
import { isActive } from "../lib/jobs.js";
import { useWorkspace } from "../lib/workspace.js";
import { Button, Dialog } from "./controls.js";

function originOf({ kind, dataset, version }) {
  if (!version) return "is being trained";
  return `${dataset ? `was trained on ${dataset}` : "was imported"}${kind === "context" ? " from a box" : ""}`;
}

const NameTaken = ({ model, fresh, answer }) => html`
  <${Dialog} title="There is a model called ${model.name}" onClose=${() => answer(null)}>
    <p>
      It ${originOf(model)}. The new one would be its next version, and
      ${model.aliases?.production ? " replace it once promoted" : " replace it for all who use that name"}.
    </p>
    <div class="row wrap end">
      <${Button} onClick=${() => answer(model.name)}>Add a version<//>
      <${Button} kind="primary" autofocus onClick=${() => answer(fresh)}><span class="name">Name it ${fresh}</span><//>
    </div>
  <//>`;

/**
 * `settle(name, isMeant)` gives the name to publish under, or null if the user backs out. It asks unless the name
 * is free or `isMeant(model)` holds for the model that has it. `dialog` is to be rendered.
 */
export function useModelName() {
  const { api } = useWorkspace();
  const question = useQuestion();
  async function settle(name, isMeant = () => false) {
    const [models, jobs] = await Promise.all([
      api.json("models"),
      api.json("jobs", { query: { model: name } }),
    ]);
    const coming = jobs.some((job) => isActive(job) && (job.kind === "landmarks" || job.kind === "context"));
    const model = models.find((each) => each.name === name) ?? (coming && { name });
    if (!model || isMeant(model)) return name;
    return question.ask({ model, fresh: freshName(name, [...models, model]) });
  }
  return {
    settle,
    dialog: question.open && html`<${NameTaken} ...${question.open} answer=${question.answer} />`,
  };
}
