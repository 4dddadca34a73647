import { useAction } from "../lib/loading.js";
import { isDraft, isTrainedOn } from "../lib/models.js";
import { html } from "../lib/preact.js";
import { goTo, link } from "../lib/route.js";
import { useWorkspace } from "../lib/workspace.js";
import { Button, Failure } from "./controls.js";

/** Only a model of this set is trained again: a few corrections here must not replace one that learned elsewhere. */
export function Retrain({ model }) {
  const { dataset, set, jobs, saver } = useWorkspace();
  const retrain = useAction(async () => {
    await saver.finish();
    await jobs.submit({ kind: "landmarks", model: model.name, options: model.options });
    goTo({ view: "train", set, model: model.name });
  });
  if (!isTrainedOn(model, dataset) || isDraft(model))
    return html`<${Button} icon="train" href=${link({ view: "train", set })}>Train on these<//>`;
  return html`
    <${Button} icon="train" disabled=${retrain.busy} onClick=${retrain.run}>Retrain<//>
    <${Failure} error=${retrain.error} />`;
}
