import { Button, Failure, Notice } from "../components/controls.js";
import { fetchPicture, Thumbnail } from "../components/thumbnail.js";
import { address, path } from "../lib/api.js";
import { curlFile, shellWord } from "../lib/format.js";
import { useAction, useLoaded } from "../lib/loading.js";
import { isTrainedOn, modelsOf, useNamesInSet } from "../lib/models.js";
import { html, useState } from "../lib/preact.js";
import { useWorkspace } from "../lib/workspace.js";

const SAMPLES = 4;

/**
 * Images that the model has not learned from, which are the fair test: those of a set on which a model of its set was
 * run, or its own set's unmarked ones. Failing both, training images, which are called so.
 */
async function findSamples({ api, datasets, models }, model, signal) {
  const home = datasets.value.find((dataset) => isTrainedOn(model, dataset));
  if (!home) return null;
  const siblings = modelsOf(home, models.value).map(({ name }) => name);
  const batches = await api.json("jobs", { query: { kind: "detect" }, signal });
  const ranOn = (dataset) => batches.some((job) => siblings.includes(job.model) && isTrainedOn(job, dataset));
  const other = datasets.value.find((dataset) => dataset !== home && dataset.images > 0 && ranOn(dataset));
  const unmarked = model.kind === "landmarks" && home.annotated < home.images;
  const set = (unmarked ? home : (other ?? home)).name;
  const query = { limit: SAMPLES, annotated: unmarked ? false : null };
  const { items } = await api.json(path`datasets/${set}/images`, { query, signal });
  return { set, items, learned: !unmarked && !other };
}

/** A few images for someone who has none at hand. */
export function Samples({ model, onFiles }) {
  const workspace = useWorkspace();
  const { api, full } = workspace;
  const samples = useLoaded(full && ((signal) => findSamples(workspace, model, signal)), [model.name]);
  const { set, items, learned } = samples.value ?? {};
  const open = useAction(async (image) =>
    onFiles([{ name: image.name, set, file: await fetchPicture(api, set, image) }]),
  );
  if (!items?.length) return null;
  return html`
    <p class="small">or take one from ${set}${learned && ", whose images the model has learned"}</p>
    <div class="samples">
      ${items.map(
        (image) => html`
          <button class="card" aria-label="Try ${image.name}" onClick=${() => open.run(image)}>
            <${Thumbnail} set=${set} image=${image} />
          </button>`,
      )}
    </div>
    <${Failure} error=${open.error} />`;
}

/** A model keeps the names that it was trained with. */
export function Renames({ model }) {
  const { api, datasets } = useWorkspace();
  const dataset = datasets.value?.find((each) => isTrainedOn(model, each));
  const inSet = useNamesInSet(api, dataset, model).value ?? [];
  const renames = [...inSet]
    .filter(([was, name]) => name && name !== was)
    .map(([was, name]) => `${was} is ${name}`);
  return (
    renames.length > 0 &&
    html`<${Notice}>This version keeps its own names. In ${dataset.name}, ${renames.join(", ")}.<//>`
  );
}

/** The same request for a shell. A sample is on no disk of the user's, so it is fetched first. */
export function CurlLine({ route, query, upload }) {
  const { access } = useWorkspace();
  const [copied, setCopied] = useState(null);
  const key = access.key_required && '-H "Authorization: Bearer $LANDMARKD_API_KEY"';
  const curl = (...words) => ["curl", key, ...words].filter(Boolean).join(" ");
  const post = (file) => curl("-F", curlFile("image", file), shellWord(address(route, query)));
  const fetchSample = ({ set, name }) =>
    curl("-s", shellWord(address(path`datasets/${set}/image`, { image: name })));
  const line = upload?.set ? `${fetchSample(upload)} | ${post("-")}` : post(upload?.name ?? "photo.jpg");
  const copy = () => navigator.clipboard.writeText(line).then(() => setCopied(line));
  return html`
    <section class="stack tight">
      <div class="row">
        <h2 class="grow">From a terminal</h2>
        ${
          navigator.clipboard &&
          html`<${Button} kind="quiet small" icon=${copied === line ? "check" : "copy"}
          label="Copy the command" onClick=${copy} />`
        }
      </div>
      <code class="command">${line}</code>
      ${!upload && html`<p class="muted small">Put your own file in place of photo.jpg.</p>`}
    </section>`;
}
