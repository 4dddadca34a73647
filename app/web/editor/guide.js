import { Thumbnail } from "../components/thumbnail.js";
import { html } from "../lib/preact.js";
import { useWorkspace } from "../lib/workspace.js";

/** Where a landmark lies in an image that is marked already: a name such as lm07 does not say. */
export function Guide({ landmark, name, except }) {
  const { set, images } = useWorkspace();
  const example = images.value.items.find((image) => image.name !== except && image.objects[0]?.[landmark]);
  if (!example) return null;
  const [points] = example.objects;
  return html`
    <figure class="guide">
      <${Thumbnail} key=${example.name} set=${set} image=${example} points=${points} focus=${points[landmark]} />
      <figcaption class="name muted small">${name} in ${example.name}</figcaption>
    </figure>`;
}
