import { path } from "../lib/api.js";
import { useAction, useLoaded } from "../lib/loading.js";
import { isDraft, isTrainedOn } from "../lib/models.js";
import { html } from "../lib/preact.js";
import { goTo, link } from "../lib/route.js";
import { useWorkspace } from "../lib/workspace.js";
import { Button, Failure } from "./controls.js";

/**
 * Trains the version that `job` ran again, with that version's options. Only a model of this set is: a few
 * corrections here must not replace one that learned elsewhere.
 */
export function Retrain({ job }) {
  const { api, dataset, set, jobs, saver, usableModels } = useWorkspace();
  const exists = usableModels.some(
    ({ name, versions }) => name === job.model && versions.includes(job.version),
  );
  const { value: model, loading } = useLoaded(
    exists && ((signal) => api.json(path`models/${job.model}@${job.version}`, { signal })),
    [job.id, exists],
  );
  const retrain = useAction(async () => {
    await saver.finish();
    await jobs.submit({ kind: "landmarks", model: model.name, options: model.options });
    return { view: "train", set, model: model.name };
  }, goTo);
  if (loading) return null;
  if (!isTrainedOn(model, dataset) || isDraft(model))
    return html`<${Button} icon="train" href=${link({ view: "train", set })}>Train on these<//>`;
  return html`
    <${Button} icon="train" disabled=${retrain.busy} onClick=${retrain.run}>Retrain<//>
    <${Failure} error=${retrain.error} />`;
}
