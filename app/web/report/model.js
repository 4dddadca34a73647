// One model: its versions side by side, and the report of the one that is open.
import { Button, Pending } from "../components/controls.js";
import { path } from "../lib/api.js";
import { moment } from "../lib/format.js";
import { useLoaded } from "../lib/loading.js";
import { html } from "../lib/preact.js";
import { link } from "../lib/route.js";
import { useWorkspace } from "../lib/workspace.js";
import { ContextReport } from "./context.js";
import { LandmarkReport } from "./landmarks.js";
import { Versions } from "./versions.js";

export function ModelPage({ model }) {
  const { api, set, route } = useWorkspace();
  // A version that cannot be read is still listed, so that it can be deleted.
  const loadVersion = (version, signal) =>
    api.json(path`models/${model.name}@${version}`, { signal }).catch((error) => {
      if (error.status === 0) throw error;
      return { name: model.name, version, error: error.message };
    });
  const versions = useLoaded(
    (signal) => Promise.all(model.versions.toReversed().map((version) => loadVersion(version, signal))),
    [model.versions.join()],
  );
  if (!versions.value) return html`<${Pending} of=${versions} />`;

  const open = versions.value.find(({ version }) => `${version}` === route.version) ?? versions.value[0];
  const Report = open.kind === "context" ? ContextReport : LandmarkReport;
  const facts = [
    `Version ${open.version}`,
    open.dataset && `trained on ${open.dataset}`,
    open.created_at && moment(open.created_at),
  ];
  return html`
    <div class="heading">
      <div class="grow">
        <h1 class="name">${model.name}</h1>
        <p class="muted">${facts.filter(Boolean).join(" · ")}</p>
      </div>
      <div class="row">
        <${Button} icon="try" href=${link({ view: "try", set, model: model.name, version: open.version })}>Try it<//>
        ${set && html`<${Button} icon="review" href=${link({ view: "review", set, new: 1, model: model.name, version: open.version })}>Run a batch<//>`}
      </div>
    </div>
    ${open.report && html`<${Report} key=${open.version} model=${open} versions=${versions.value} />`}
    <${Versions} model=${model} versions=${versions.value} open=${open} />`;
}
