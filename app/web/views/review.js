// Review: run a model over the whole set, then go through its results, least confident first.
import {
  Button,
  Confidence,
  Empty,
  Failure,
  Field,
  Form,
  Notice,
  Pending,
  Select,
  Switch,
} from "../components/controls.js";
import { Downloads } from "../components/downloads.js";
import { Findings } from "../components/findings.js";
import { JobStatus } from "../components/job.js";
import { Detection } from "../components/overlays.js";
import { Card, usePicture } from "../components/thumbnail.js";
import { Viewer } from "../components/viewer.js";
import { Editor } from "../editor/editor.js";
import { asSuggestion } from "../editor/labels.js";
import { placeAmong, Stage, Workbench } from "../editor/workbench.js";
import { path } from "../lib/api.js";
import { count, moment } from "../lib/format.js";
import { isActive } from "../lib/jobs.js";
import { useAction, usePaged } from "../lib/loading.js";
import { html, useMemo, useState } from "../lib/preact.js";
import { goTo, link } from "../lib/route.js";
import { isMarked, useWorkspace } from "../lib/workspace.js";
import { MarkedBadge } from "./data.js";

function NewBatch({ last }) {
  const { dataset, set, usableModels: models, jobs, route } = useWorkspace();
  const [chosen, choose] = useState(route.model);
  const model = chosen ?? (models.find((each) => each.dataset === set) ?? models[0])?.name;
  const run = useAction(async ({ max_objects }) => {
    const job = await jobs.submit({ kind: "detect", model, options: { max_objects: Number(max_objects) } });
    goTo({ view: "review", set, job: job.id });
  });
  if (!model)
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
          <div class="pair">
            <${Field} label="Model">
              <${Select} value=${model} onChange=${choose} options=${models.map(({ name, version }) => [name, `${name}, version ${version}`])} />
            <//>
            <${Field} label="Most objects in an image"><input name="max_objects" type="number" min="1" defaultValue="1" required /><//>
          </div>
          <${Failure} error=${run.error} />
          <${Button} kind="primary" type="submit" disabled=${run.busy}>Run the batch<//>`
        }
      <//>
    <//>`;
}

/** A result that cannot become a label: a context's box, or landmarks that the set does not have. */
function Inspector({ place, image, result, footer, children }) {
  const picture = usePicture(useWorkspace().set, image);
  const [selected, select] = useState(null);
  const draw = (toScreen) =>
    result.objects.map(
      (object) => html`<${Detection} toScreen=${toScreen} object=${object} selected=${selected} />`,
    );
  return html`
    <${Stage} place=${place} name=${image.name} needs=${[picture]}>
      <${Viewer} picture=${picture.value} width=${image.width} height=${image.height} label=${image.name} draw=${draw} />
    <//>
    <aside class="panel">
      ${children}
      <section class="fill"><${Findings} objects=${result.objects} selected=${selected} onSelect=${select} /></section>
      ${footer}
    </aside>`;
}

function Results({ job, batches }) {
  const { api, dataset, set, images, jobs, route, saver, usableModels } = useWorkspace();
  const [corrected, setCorrected] = useState(true);
  const resultsRoute = path`jobs/${job.id}/results`;
  const results = usePaged(api, resultsRoute, { format: "json", order: "confidence" });
  const byName = useMemo(
    () => new Map(images.value.items.map((image) => [image.name, image])),
    [images.value],
  );
  const present = useMemo(
    () => results.value?.items.filter(({ image }) => byName.has(image)),
    [results.value, byName],
  );
  const model = usableModels.find(({ name }) => name === job.model);
  const retrain = useAction(async () => {
    await saver.finish();
    await jobs.submit({ kind: "landmarks", model: job.model, options: model?.options ?? {} });
    goTo({ view: "train", set, model: job.model });
  });
  if (!present) return html`<${Pending} of=${results} />`;
  if (!images.value.complete) return html`<${Pending} of=${images} />`;
  if (!present.length) return html`<${NewBatch} />`;

  const place = placeAmong(present, route.image);
  const result = present[place.index];
  const image = byName.get(result.image);
  const found = results.value.landmarks;
  const names = dataset.landmarks.length ? dataset.landmarks : found;
  const editable = model?.kind !== "context" && found.some((name) => names.includes(name));

  const card = ({ image: name, objects, confidence, error }, rest) => {
    const image = byName.get(name);
    const labelled = editable && isMarked(image);
    const points = labelled
      ? image.objects.flat()
      : objects.flatMap(({ landmarks }) => landmarks.map(({ x, y }) => [x, y]));
    return html`
      <${Card} set=${set} image=${image} points=${points} boxes=${found.length === 1 ? objects.map(({ box }) => box) : []} ...${rest}>
        ${labelled && html`<${MarkedBadge} image=${image} />`}
        ${objects.length ? html`<${Confidence} value=${confidence} />` : html`<span class="badge doubtful">${error ? "failed" : "none"}</span>`}
      <//>`;
  };
  const footer = html`
    <section class="stack tight">
      <${Failure} error=${retrain.error} />
      <div class="pair">
        ${editable && html`<${Button} icon="train" disabled=${retrain.busy} onClick=${retrain.run}>Retrain<//>`}
        <${Downloads} label="Download" route=${resultsRoute} query=${{ corrected: editable && corrected }} stem="${set}-results">
          ${editable && html`<${Switch} label="With my labels and corrections" checked=${corrected} onChange=${setCorrected} />`}
        <//>
      </div>
    </section>`;
  return html`
    <${Workbench} place=${place} label="Results, least confident first" card=${card}>
      <${editable ? Editor : Inspector} key=${image.name} place=${place} image=${image} result=${result} names=${names}
        suggest=${() => asSuggestion(result.objects, names)} footer=${footer}>
        <section class="stack tight">
          <div class="row">
            <h2 class="grow">Least confident first</h2>
            <${Button} kind="small" icon="plus" href=${link({ view: "review", set, new: 1 })}>New batch<//>
          </div>
          <${Select} aria-label="Batch" value=${job.id} onChange=${(id) => goTo({ view: "review", set, job: id })}
            options=${batches.map((each) => [each.id, `${each.model}@${each.version} · ${moment(each.created_at)}`])} />
          ${result.error && html`<${Notice} kind="error">${result.error}<//>`}
          ${editable && !result.error && !result.objects.length && html`<${Notice} kind="warning">The model found nothing here.<//>`}
        </section>
      <//>
    <//>`;
}

export function ReviewView() {
  const { jobs, route } = useWorkspace();
  if (!jobs.value) return html`<${Pending} of=${jobs} />`;
  const batches = jobs.value.filter(({ kind }) => kind === "detect");
  const finished = batches.filter(({ status }) => status === "succeeded");
  const job = route.new
    ? null
    : (batches.find(({ id }) => id === route.job) ?? batches.find(isActive) ?? finished[0]);
  if (job?.status !== "succeeded") return html`<${NewBatch} last=${job} />`;
  return html`<${Results} key=${job.id} job=${job} batches=${finished} />`;
}
