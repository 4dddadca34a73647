import { Button, Failure } from "../components/controls.js";
import { fetchPicture, Thumbnail } from "../components/thumbnail.js";
import { address, path } from "../lib/api.js";
import { curlFile, shellWord } from "../lib/format.js";
import { useAction, useLoaded } from "../lib/loading.js";
import { html, useState } from "../lib/preact.js";
import { useWorkspace } from "../lib/workspace.js";

const SAMPLES = 4;

/** A few images of the model's data set, for someone who has none at hand. Unmarked ones are a fairer test. */
export function Samples({ set, onFiles }) {
  const { api, datasets } = useWorkspace();
  const dataset = datasets.value?.find(({ name }) => name === set);
  const query = { limit: SAMPLES, annotated: dataset?.annotated < dataset?.images ? false : null };
  const page = useLoaded(dataset && ((signal) => api.json(path`datasets/${set}/images`, { query, signal })), [
    dataset?.name,
  ]);
  const open = useAction(async (image) =>
    onFiles([{ name: image.name, file: await fetchPicture(api, set, image) }]),
  );
  if (!page.value?.items.length) return null;
  return html`
    <p class="small">or take one from ${set}</p>
    <div class="samples">
      ${page.value.items.map(
        (image) => html`
          <button class="card" aria-label="Try ${image.name}" onClick=${() => open.run(image)}>
            <${Thumbnail} set=${set} image=${image} />
          </button>`,
      )}
    </div>
    <${Failure} error=${open.error} />`;
}

export function CurlLine({ route, query, file }) {
  const { access } = useWorkspace();
  const [copied, setCopied] = useState(null);
  const key = access.key_required && '-H "Authorization: Bearer $LANDMARKD_API_KEY"';
  const line = ["curl", key, "-F", curlFile("image", file), shellWord(address(route, query))]
    .filter(Boolean)
    .join(" ");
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
    </section>`;
}
