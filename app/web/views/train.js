// Train: start a job, follow it, and read the model's report.
import { Button, Empty, Failure, Field, Form, NameInput, Notice, Select } from "../components/controls.js";
import { FileButton } from "../components/drop.js";
import { JobStatus } from "../components/job.js";
import { path } from "../lib/api.js";
import { count } from "../lib/format.js";
import { isActive } from "../lib/jobs.js";
import { useAction } from "../lib/loading.js";
import { html } from "../lib/preact.js";
import { goTo, link } from "../lib/route.js";
import { useWorkspace } from "../lib/workspace.js";
import { ModelPage } from "../report/model.js";

const OPTIONS = {
  features: [
    "Features",
    [
      ["", "Choose for me"],
      ["gradient", "Gradients: fast, precise"],
      ["dinov2", "DINOv2: varied objects"],
    ],
  ],
  transform: [
    "Canonical space",
    [
      ["", "Similarity"],
      ["isometry", "Isometry"],
      ["affinity", "Affinity"],
      ["homography", "Homography"],
      ["none", "None"],
    ],
  ],
  gabor: [
    "Gabor bank",
    [
      ["", "Default"],
      ["search", "Search by cross-validation"],
    ],
  ],
};

function TrainForm({ suggestedName, busy }) {
  const { set, marked, jobs, saver } = useWorkspace();
  const train = useAction(async ({ model, ...chosen }) => {
    const options = Object.fromEntries(Object.entries(chosen).filter(([, value]) => value));
    await saver.finish();
    await jobs.submit({ kind: "landmarks", model, options });
    goTo({ view: "train", set, model });
  });
  if (!marked)
    return html`
      <p class="muted">${set ? `No image of ${set} is marked yet.` : "There are no images yet."}</p>
      <${Button} href=${link({ view: set ? "mark" : "data", set })}>${set ? "Start marking" : "Add images"}<//>
      ${set && html`<${Button} kind="quiet" href=${link({ view: "mark", set, tool: "box" })}>Or draw one box<//>`}`;
  return html`
    <${Form} onSubmit=${train.run}>
      <p class="muted">From ${count(marked, "marked image")} of ${set}. ${marked < 5 && "Five or more work far better."}</p>
      <${Field} label="Model name"><${NameInput} key=${suggestedName} name="model" defaultValue=${suggestedName} /><//>
      <details>
        <summary>Options</summary>
        <div class="stack">
          ${Object.entries(OPTIONS).map(
            ([name, [label, options]]) =>
              html`<${Field} label=${label}><${Select} name=${name} options=${options} /><//>`,
          )}
        </div>
      </details>
      <${Failure} error=${train.error} />
      <${Button} kind="primary" type="submit" icon="train" disabled=${train.busy || busy}>Train<//>
    <//>`;
}

function ModelList({ current }) {
  const { api, models, set } = useWorkspace();
  const importing = useAction(async ([{ file }]) => {
    const body = new FormData();
    body.append("file", file);
    const name = file.name.replace(/([@-]v?\d+)?\.\w+$/, "").replace(/[^\p{L}\p{N}._-]+/gu, "-");
    await api.request(path`models/${name}/versions`, { method: "POST", body });
    models.reload();
    goTo({ view: "train", set, model: name });
  });
  return html`
    <div class="row">
      <h2 class="grow">Models</h2>
      <${FileButton} kind="quiet small" icon="upload" disabled=${importing.busy} onFiles=${importing.run}>Import<//>
    </div>
    <${Failure} error=${importing.error} />
    ${!models.value.length && html`<p class="muted">None yet.</p>`}
    <ul class="models" aria-label="Models">
      ${models.value.map(
        ({ name, kind, versions, error }) => html`
          <li>
            <a href=${link({ view: "train", set, model: name })} aria-current=${name === current || null}>
              <b class="name">${name}</b>
              <span class="muted small">${error ? "damaged" : kind} · ${count(versions.length, "version")}</span>
            </a>
          </li>`,
      )}
    </ul>`;
}

export function TrainView() {
  const { set, jobs, models, route } = useWorkspace();
  const trainings = jobs.value?.filter(({ kind }) => kind === "landmarks" || kind === "context") ?? [];
  const reported = trainings.filter(
    (job, index) => isActive(job) || (index === 0 && job.status !== "succeeded"),
  );
  const running = trainings.some(isActive);
  const own = models.value.filter(({ dataset }) => dataset === set);
  const model = route.model ? models.value.find(({ name }) => name === route.model) : own[0];
  const retrainable = [model, ...own].find((each) => own.includes(each) && each.kind === "landmarks");
  return html`
    <div class="bench reversed">
      <aside class="panel">
        <section class="stack">
          <h2>Train a model</h2>
          <${TrainForm} suggestedName=${retrainable?.name ?? set} busy=${running} />
        </section>
        <section class="fill stack tight"><${ModelList} current=${model?.name} /></section>
      </aside>
      <div class="page">
        ${reported.map((job) => html`<${JobStatus} key=${job.id} job=${job} title="Training ${job.model}" />`)}
        ${model?.error && html`<${Notice} kind="error">${model.error}<//>`}
        ${
          model
            ? html`<${ModelPage} key=${model.name} model=${model} />`
            : html`<${Empty} icon="train" title=${running ? "Learning" : "No report yet"}
              text="Each model comes with a report: how far off it is on images that it has not seen, and which labels look wrong." />`
        }
      </div>
    </div>`;
}
