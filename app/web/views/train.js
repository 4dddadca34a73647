// Train: start a job, follow it, and read the model's report.
import { Button, Dialog, Empty, Failure, Field, Form, NameInput, Notice } from "../components/controls.js";
import { FileButton } from "../components/drop.js";
import { JobStatus } from "../components/job.js";
import { useModelName } from "../components/naming.js";
import { path } from "../lib/api.js";
import { count } from "../lib/format.js";
import { isActive } from "../lib/jobs.js";
import { useAction, useQuestion } from "../lib/loading.js";
import { isDraft, modelsOf } from "../lib/models.js";
import { html, useState } from "../lib/preact.js";
import { goTo, link } from "../lib/route.js";
import { useWorkspace } from "../lib/workspace.js";
import { ModelPage } from "../report/model.js";
import { TrainForm } from "./train-form.js";

const ImportAs = ({ file, stem, answer }) => html`
  <${Dialog} title="Import ${file}" onClose=${() => answer(null)}>
    <${Form} onSubmit=${({ name }) => answer(name)}>
      <${Field} label="Name of the model"><${NameInput} name="name" defaultValue=${stem} /><//>
      <div class="row end"><${Button} kind="primary" type="submit">Import the model<//></div>
    <//>
  <//>`;

function ModelList({ current }) {
  const { api, models, set } = useWorkspace();
  const naming = useModelName();
  const question = useQuestion();
  const [known, setKnown] = useState(null);
  const importing = useAction(async ([{ file }]) => {
    const body = new FormData();
    body.append("file", file);
    const stem = file.name.replace(/([@-]v?\d+)?\.\w+$/, "").replace(/[^\p{L}\p{N}._-]+/gu, "-");
    const typed = await question.ask({ file: file.name, stem });
    const name = typed && (await naming.settle(typed));
    if (!name) return;
    const { version, versions } = await api.json(path`models/${name}/versions`, { method: "POST", body });
    setKnown(version < Math.max(...versions) && `${file.name} is version ${version} of ${name} already. To go back to it, promote it.`);
    models.reload();
    return { view: "train", set, model: name, version };
  }, goTo);
  return html`
    <div class="row">
      <h2 class="grow">Models</h2>
      <${FileButton} kind="quiet small" icon="upload" disabled=${importing.busy} onFiles=${importing.run}>Import<//>
    </div>
    <${Failure} error=${importing.error} />
    ${known && html`<${Notice}>${known}<//>`}
    ${question.open && html`<${ImportAs} ...${question.open} answer=${question.answer} />`}
    ${naming.dialog}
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
  const { dataset, jobs, models, route } = useWorkspace();
  const trainings = jobs.value?.filter(({ kind }) => kind === "landmarks" || kind === "context") ?? [];
  const reported = trainings.filter(
    (job, index) => isActive(job) || (index === 0 && job.status !== "succeeded"),
  );
  const running = trainings.some(isActive);
  const busy = trainings.some((job) => isActive(job) && !isDraft({ name: job.model }));
  const model = route.model
    ? models.value.find(({ name }) => name === route.model)
    : modelsOf(dataset, models.value)[0];
  return html`
    <div class="bench reversed">
      <aside class="panel">
        <section class="stack">
          <h2>Train a model</h2>
          <${TrainForm} open=${model} busy=${busy} />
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
