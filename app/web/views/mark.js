// Mark: landmarks, or a root box, on a set's images.
import { Button, Dialog, Field, Pending, Segments, Select } from "../components/controls.js";
import { Card, Tick, usePicture } from "../components/thumbnail.js";
import { Viewer } from "../components/viewer.js";
import { Editor } from "../editor/editor.js";
import { asSuggestion } from "../editor/labels.js";
import { NamesForm } from "../editor/names.js";
import { centred, RootEditor, useRoots } from "../editor/root.js";
import { placeAmong, Stage, Workbench } from "../editor/workbench.js";
import { path } from "../lib/api.js";
import { html, useState } from "../lib/preact.js";
import { amendRoute, link } from "../lib/route.js";
import { isMarked, useWorkspace } from "../lib/workspace.js";

const HelperPicker = ({ label, models, helper }) => html`
  <${Field} label=${label}>
    <${Select} value=${helper?.name ?? ""} onChange=${(name) => amendRoute({ helper: name })}
      options=${[["", "No model"], ...models.map(({ name, version }) => [name, `${name}, version ${version}`])]} />
  <//>`;

function Naming({ place, image, children }) {
  const { set, usableModels, route } = useWorkspace();
  const picture = usePicture(set, image);
  const models = usableModels.filter(({ kind }) => kind === "landmarks");
  const helper = models.find(({ name }) => name === route.helper);
  return html`
    <${Stage} place=${place} name=${image.name} needs=${[picture]}>
      <${Viewer} key=${image.name} picture=${picture.value} width=${image.width} height=${image.height} label=${image.name} />
    <//>
    <aside class="panel">
      ${children}
      <section class="fill stack">
        <h2>Name the landmarks</h2>
        <p class="muted">Choose points that you can find again on every image: tips, corners, crossings.</p>
        ${models.length > 0 && html`<${HelperPicker} label="Or take those of a model" models=${models} helper=${helper} />`}
        <${NamesForm} key=${helper?.name} initial=${helper?.landmarks ?? []} submitText="Start marking" />
      </section>
    </aside>`;
}

function Landmarks({ place, image, children }) {
  const { api, dataset, set, usableModels, marked, route } = useWorkspace();
  const [renaming, setRenaming] = useState(false);
  const names = dataset.landmarks;
  const helpers = usableModels.filter(
    ({ kind, landmarks }) => kind === "landmarks" && landmarks.some((name) => names.includes(name)),
  );
  // Another set's model may share nothing but names such as lm01, so it is offered and not assumed.
  const helper = helpers.find((model) =>
    route.helper === undefined ? model.dataset === set : model.name === route.helper,
  );

  async function suggest(picture, signal) {
    const request = { method: "POST", body: picture, query: { min_confidence: 0 }, signal };
    const { objects, image: sent } = await api.json(path`models/${helper.name}/detect`, request);
    return asSuggestion(objects, names, [image.width / sent.width, image.height / sent.height]);
  }

  const footer = html`
    <section class="stack tight">
      <div class="row compact">
        <span class="muted small grow">${marked} of ${dataset.images} marked</span>
        <${Button} kind="small" icon="edit" onClick=${() => setRenaming(true)}>Names<//>
        <${Button} kind="small" icon="train" href=${link({ view: "train", set })}>Train<//>
      </div>
      <progress value=${marked} max=${dataset.images} aria-label="Images marked"></progress>
    </section>`;
  const suspect =
    route.flag && route.image === image.name
      ? { object: Number(route.object), landmarks: route.flag.split("\n"), why: route.why }
      : null;
  return html`
    <${Editor} key=${JSON.stringify([image.name, names])} place=${place} image=${image} names=${names} footer=${footer}
      suggest=${helper && suggest} suggester=${helper?.name} suspect=${suspect}>
      ${children}
      ${helpers.length > 0 && html`<section><${HelperPicker} label="Suggest points with" models=${helpers} helper=${helper} /></section>`}
    <//>
    ${
      renaming &&
      html`
      <${Dialog} title="Edit the landmarks" onClose=${() => setRenaming(false)}>
        <p class="muted">Rename, reorder or add. Placed points are kept.</p>
        <${NamesForm} initial=${names} submitText="Save" onSaved=${() => setRenaming(false)} />
      <//>`
    }`;
}

export function MarkView() {
  const { dataset, set, images, route } = useWorkspace();
  const [roots, setRoots] = useRoots(set);
  const { items, complete } = images.value;
  // Chosen once: marking this image must not move the view on to the next unmarked one.
  const [first] = useState(() => items.find((image) => !isMarked(image))?.name);
  const place = placeAmong(items, route.image ?? first);
  const image = items[place.index];
  if (route.image && image.name !== route.image && !complete) return html`<${Pending} of=${images} />`;

  const drawing = route.tool === "box";
  const View = drawing ? RootEditor : dataset.landmarks.length ? Landmarks : Naming;
  const card = (item, rest) =>
    drawing
      ? html`<${Card} set=${set} image=${item} boxes=${roots.filter((root) => root.image === item.name).map(centred)} ...${rest} />`
      : html`<${Card} set=${set} image=${item} points=${item.objects.flat()} ...${rest}>${isMarked(item) && html`<${Tick} />`}<//>`;
  return html`
    <${Workbench} place=${place} label="Images" card=${card}>
      <${View} place=${place} image=${image} roots=${roots} setRoots=${setRoots}>
        <section>
          <${Segments} label="What to mark" value=${drawing ? "box" : null} onChange=${(tool) => amendRoute({ tool })}
            options=${[
              [null, "Landmarks"],
              ["box", "Root box"],
            ]} />
        </section>
      <//>
    <//>`;
}
