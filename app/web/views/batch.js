import { Button, Empty, Failure, Field, Form } from "../components/controls.js";
import { JobStatus } from "../components/job.js";
import { chosenModel, MissingModel, ModelPicker } from "../components/model-picker.js";
import { count } from "../lib/format.js";
import { isActive } from "../lib/jobs.js";
import { useAction } from "../lib/loading.js";
import { html } from "../lib/preact.js";
import { goTo, link } from "../lib/route.js";
import { useWorkspace } from "../lib/workspace.js";

/** Starts a model on the whole set. `last` is a batch that is under way, or has come to nothing. */
export function NewBatch({ last }) {
  const workspace = useWorkspace();
  const { dataset, set, usableModels, jobs } = workspace;
  const choice = chosenModel(workspace);
  const run = useAction(async ({ max_objects }) => {
    const options = max_objects ? { max_objects: Number(max_objects) } : {};
    const job = await jobs.submit({ kind: "detect", model: choice.reference, options, videos: [] });
    return { view: "review", set, job: job.id };
  }, goTo);
  if (!usableModels.length)
    return html`
      <${Empty} icon="review" title="No model to run yet" text="Train one first. It then marks the other images for you to check.">
        <${Button} kind="primary" href=${link({ view: "train", set })}>Go to training<//>
      <//>`;
  return html`
    <${Empty} icon="review" title="Run a model on ${count(dataset.images, "image")}"
      text="Then check the results, least confident first, and download them. Your labels are not changed.">
      <${Form} class="stack narrow" onSubmit=${run.run}>
        ${last && html`<${JobStatus} job=${last} title="The batch" />`}
        ${
          !(last && isActive(last)) &&
          html`
          <${ModelPicker} choice=${choice} />
          <${MissingModel} choice=${choice} />
          <${Field} label="Most objects in an image"><input name="max_objects" type="number" min="1" placeholder="As the model was trained" /><//>
          <${Failure} error=${run.error} />
          <${Button} kind="primary" type="submit" disabled=${run.busy || !choice.reference}>Run the batch<//>`
        }
      <//>
    <//>`;
}
