// Drawing the box round a part, from which a context model is learned.
import { Button, Failure, Field, Form, NameInput } from "../components/controls.js";
import { useModelName } from "../components/naming.js";
import { boxOutline, Outline } from "../components/overlays.js";
import { usePicture } from "../components/thumbnail.js";
import { Viewer } from "../components/viewer.js";
import { useStored } from "../lib/browser.js";
import { isActive } from "../lib/jobs.js";
import { useAction } from "../lib/loading.js";
import { freshName, isTrainedOn } from "../lib/models.js";
import { html, useState } from "../lib/preact.js";
import { amendRoute, goTo } from "../lib/route.js";
import { useWorkspace } from "../lib/workspace.js";
import { Stage } from "./workbench.js";

const REACH = 12; // screen pixels round a corner that take hold of it
const SMALLEST = 4;
const SIDES = { x: "Left", y: "Top", width: "Width", height: "Height" };

export const centred = ({ x, y, width, height }) => ({
  cx: x + width / 2,
  cy: y + height / 2,
  width,
  height,
});

export const asRoot = (image, { cx, cy, width, height }) => ({
  image,
  x: cx - width / 2,
  y: cy - height / 2,
  width,
  height,
});

/**
 * The open set's drawn boxes, each with its image, kept in the browser. `handOver(job)` puts them aside, as the next
 * box may be of another part; they come back, with the `model`'s name, if the job comes to nothing.
 */
export function useRoots(dataset) {
  const { jobs } = useWorkspace();
  const [{ drawn = [], sent, model }, store] = useStored(
    localStorage,
    `boxes.${dataset.name}.${dataset.id}`,
    {},
  );
  const job = jobs.value?.find(({ id }) => id === sent?.job);
  const returned = !drawn.length && ["failed", "cancelled"].includes(job?.status);
  const roots = returned ? sent.roots : drawn;
  return {
    roots,
    model: returned ? job.model : drawn.length ? model : undefined,
    setRoots: (drawn) =>
      store(
        returned ? { drawn, model: job.model } : { drawn, sent, model: drawn.length ? model : undefined },
      ),
    handOver: (job) => store({ sent: { job: job.id, roots } }),
  };
}

function spanning(corners, image) {
  const range = (axis, size) =>
    corners.map((corner) => Math.round(Math.min(Math.max(corner[axis], 0), size - 1)));
  const [xs, ys] = [range(0, image.width), range(1, image.height)];
  return {
    x: Math.min(...xs),
    y: Math.min(...ys),
    width: Math.abs(xs[0] - xs[1]),
    height: Math.abs(ys[0] - ys[1]),
  };
}

/** Gives the box for each position of a drag: from a corner it resizes, from inside it moves, elsewhere it draws. */
function dragOf(box, start, reach, image) {
  const corners = box ? boxOutline(centred(box)) : [];
  const corner = corners.findIndex(([x, y]) => Math.hypot(x - start[0], y - start[1]) <= reach);
  if (corner >= 0) return (to) => spanning([corners[(corner + 2) % 4], to], image);
  const within = box && start.every((value, axis) => corners[0][axis] < value && value < corners[2][axis]);
  if (!within) return (to) => spanning([start, to], image);
  const shifted = (point, to) => point.map((value, axis) => value + to[axis] - start[axis]);
  return (to) => spanning([shifted(corners[0], to), shifted(corners[2], to)], image);
}

export function RootEditor({ place, image, boxes, children }) {
  const { dataset, set, jobs, models, route } = useWorkspace();
  const { roots, setRoots } = boxes;
  const naming = useModelName();
  const picture = usePicture(set, image);
  const [dragged, setDragged] = useState(null);
  const others = (name) => roots.filter((root) => root.image !== name);
  const kept = roots.find((root) => root.image === image.name);
  const box = dragged ?? kept;
  function keep(box) {
    const root = { ...box, image: image.name };
    setRoots(kept ? roots.with(roots.indexOf(kept), root) : [...roots, root]);
  }

  function onGrab(start, scale, event) {
    if (event.shiftKey) return null;
    const boxAt = dragOf(kept, start, REACH / scale, image);
    let last;
    return {
      move: (to) => setDragged((last = boxAt(to))),
      cancel: () => setDragged(null),
      drop() {
        if (Math.min(last.width, last.height) >= SMALLEST) keep(last);
        setDragged(null);
      },
    };
  }
  const draw = (toScreen) =>
    box &&
    html`
      <${Outline} toScreen=${toScreen} box=${centred(box)} kind="label" />
      ${boxOutline(centred(box))
        .map(toScreen)
        .map(([x, y]) => html`<rect class="handle" x=${x - 4} y=${y - 4} width="8" height="8" />`)}`;

  const train = useAction(async (fields) => {
    // A report's "Draw the box here" names the model that is to be improved.
    const model = await naming.settle(
      fields.model,
      (taken) => taken.name === route.model && isTrainedOn(taken, dataset),
    );
    if (!model) return;
    const [root, ...further] = roots;
    boxes.handOver(await jobs.submit({ kind: "context", model, root, roots: further }));
    return { view: "train", set, model };
  }, goTo);
  const training = jobs.value?.filter(isActive).map(({ model }) => ({ name: model })) ?? [];
  const typed = (side) => (event) =>
    keep({ x: 0, y: 0, width: 50, height: 50, ...kept, [side]: Number(event.target.value) });

  return html`
    <${Stage} place=${place} name=${image.name} needs=${[picture]}>
      <${Viewer} key=${image.name} picture=${picture.value} width=${image.width} height=${image.height} label=${image.name}
        cursor="crosshair" draw=${draw} onGrab=${onGrab}>
        ${!box && html`<div class="banner">Drag a box round the part</div>`}
      <//>
    <//>
    <aside class="panel">
      ${children}
      <section class="fill stack">
        <h2>Root box</h2>
        <p class="muted">
          Draw one box round a part, such as a mouth. The model learns what surrounds it from the other images, which
          need no marks. Hold Shift to pan.
        </p>
        <div class="pair">
          ${Object.entries(SIDES).map(
            ([side, label]) =>
              html`<${Field} label=${label}><input type="number" min="0" step="any" value=${box?.[side] ?? ""} onChange=${typed(side)} /><//>`,
          )}
        </div>
        <ul aria-label="Boxes">
          ${roots.map(
            ({ image: name }) => html`
              <li class="row">
                <button class="text-link name grow" onClick=${() => amendRoute({ image: name })}>${name}</button>
                <${Button} kind="quiet small" icon="close" label="Remove the box on ${name}" onClick=${() => setRoots(others(name))} />
              </li>`,
          )}
        </ul>
      </section>
      <section>
        <${Form} onSubmit=${train.run}>
          <${Field} label="Model name"><${NameInput} name="model" defaultValue=${route.model ?? boxes.model ?? freshName(set, [...models.value, ...training], "-part")} /><//>
          <${Failure} error=${train.error} />
          <${Button} kind="primary" type="submit" icon="train" disabled=${!roots.length || train.busy}>Train a context<//>
        <//>
        ${naming.dialog}
      </section>
    </aside>`;
}
