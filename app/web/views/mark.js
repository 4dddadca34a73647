// Mark: landmarks, or a root box, on a set's images.
import { Button, Dialog, Pending, Segments } from "../components/controls.js";
import { Card, Progress, usePicture } from "../components/thumbnail.js";
import { Viewer } from "../components/viewer.js";
import { EditCurves, useCurvesOf } from "../editor/curves.js";
import { Editor } from "../editor/editor.js";
import { HelperPicker, HelperSection, useHelper } from "../editor/helper.js";
import { EditNames, FirstNames } from "../editor/names.js";
import { centred, RootEditor, useRoots } from "../editor/root.js";
import { EditPairs } from "../editor/pairs.js";
import { suspectIn } from "../editor/suspicion.js";
import { MissingImage, placeAmong, Stage, Workbench } from "../editor/workbench.js";
import { count } from "../lib/format.js";
import { html, useEffect, useState } from "../lib/preact.js";
import { amendRoute, link } from "../lib/route.js";
import { isHalfMarked, isMarked, useWorkspace } from "../lib/workspace.js";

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
        <${FirstNames} key=${helper?.name} initial=${helper?.landmarks ?? []} />
      </section>
    </aside>`;
}

const DIALOGS = {
  Names: { icon: "edit", title: "Edit the landmarks", Edit: EditNames },
  Lines: { icon: "lines", title: "Lines, and left and right", Edit: EditPairs },
  Curves: { icon: "curve", title: "Curves", Edit: EditCurves },
};

function Landmarks({ place, image, children }) {
  const { dataset, set, marked, route } = useWorkspace();
  const [dialog, setDialog] = useState(null);
  const { helper, models, suggest } = useHelper(image);
  const close = () => setDialog(null);
  const halves = place.items.filter((each) => each !== image && isHalfMarked(each));
  const nextHalf = place.items.slice(place.index + 1).find(isHalfMarked) ?? halves[0];
  const footer = html`
    <section class="stack tight">
      <div class="pair">
        ${Object.entries(DIALOGS).map(
          ([text, each]) =>
            html`<${Button} kind="small" icon=${each.icon} onClick=${() => setDialog(each)}>${text}<//>`,
        )}
        <${Button} kind="small" icon="train" href=${link({ view: "train", set })}>Train<//>
      </div>
      <div class="row">
        <span class="muted small figures">${marked} of ${dataset.images} marked</span>
        <progress value=${marked} max=${dataset.images} aria-label="Images marked"></progress>
      </div>
      ${
        halves.length > 0 &&
        html`<${Button} kind="small quiet" onClick=${place.opener(nextHalf)}>Go on with ${count(halves.length, "half-marked image")}<//>`
      }
    </section>`;
  return html`
    <${Editor} place=${place} image=${image} names=${dataset.landmarks} footer=${footer}
      suggest=${suggest} suggester=${helper?.name} suspect=${route.image === image.name ? suspectIn(route) : null}>
      ${children}
      <${HelperSection} image=${image} helper=${helper} models=${models} />
    <//>
    ${dialog && html`<${Dialog} title=${dialog.title} onClose=${close}><${dialog.Edit} onSaved=${close} /><//>`}`;
}

export function MarkView() {
  const { dataset, set, images, route, usableModels } = useWorkspace();
  const boxes = useRoots(dataset);
  useCurvesOf(usableModels.find(({ name }) => name === route.helper));
  const { items, complete } = images.value;
  // Chosen once: marking this image must not move the view on to the next unmarked one.
  const [first] = useState(() => items.find((image) => !isMarked(image))?.name);
  const place = placeAmong(items, route.image ?? first);
  const image = items[place.index];
  // So that a reload comes back to it, though it is no longer unmarked.
  useEffect(() => void (route.image || amendRoute({ image: image.name })), [route.image]);
  if (route.image && image.name !== route.image)
    return complete
      ? html`<${MissingImage} key=${route.image} name=${route.image} />`
      : html`<${Pending} of=${images} />`;

  const drawing = route.tool === "box";
  const View = drawing ? RootEditor : dataset.landmarks.length ? Landmarks : Naming;
  const card = (item, rest) =>
    drawing
      ? html`<${Card} set=${set} image=${item} boxes=${boxes.roots.filter((root) => root.image === item.name).map(centred)} ...${rest} />`
      : html`<${Card} set=${set} image=${item} points=${item.objects.flat()} ...${rest}><${Progress} image=${item} /><//>`;
  return html`
    <${Workbench} place=${place} label="Images" card=${card}>
      <${View} place=${place} image=${image} boxes=${boxes}>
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
