// Shapes: a set's labels or a batch's results after Procrustes alignment, and the objects that stand out.
import { Button, Empty, Failure, Pending, Select } from "../components/controls.js";
import { path } from "../lib/api.js";
import { count, moment, percent } from "../lib/format.js";
import { useAction, useLoaded } from "../lib/loading.js";
import { html, useMemo } from "../lib/preact.js";
import { amendRoute, goTo, link } from "../lib/route.js";
import { useWorkspace } from "../lib/workspace.js";
import { useBatches } from "../measure/downloads.js";
import { Notes, Section } from "../report/parts.js";
import { colourClasses, colourings, MOST_COLOURS } from "../shapes/colours.js";
import { AxisEnds, magnificationFor, MAGNIFICATIONS } from "../shapes/ends.js";
import { Scatter } from "../shapes/scatter.js";

const REFLECTIONS = [
  ["", "Reflect if two hands"],
  ["true", "Reflect the rarer hand"],
  ["false", "Reflect none"],
];

const notesOn = ({ incomplete, mirrored, landmarks_left_out: leftOut, without_scale: unscaled }) =>
  [
    incomplete && `Left out for a missing point: ${count(incomplete, "object")}.`,
    leftOut.length && `Landmarks left out, as a ruler's or as missing in most objects: ${leftOut.join(", ")}.`,
    unscaled.length && `Without a scale, so with no size in the download: ${unscaled.slice(0, 20).join(", ")}${unscaled.length > 20 ? " and more" : ""}.`,
    mirrored && `Reflected to face like the others: ${count(mirrored, "object")}.`,
  ].filter(Boolean);

function Outliers({ shapes: { outliers, outlier_count: total, images }, routeTo }) {
  const listed = total > outliers.length ? `The ${outliers.length} farthest of ${total.toLocaleString("en")}. ` : "";
  return html`
    <${Section} title="Outliers" text=${total ? `${listed}A misplaced point is the usual cause.` : "No shape lies unusually far from the mean."}>
      <ul class="suspects">
        ${outliers.map(
          ({ index, distance, landmark }) => html`
            <li class="row">
              <b class="name grow">${images[index]}</b>
              <span class="muted name">mostly ${landmark}</span>
              <span class="figures" title="Procrustes distance from the mean">${distance.toFixed(3)}</span>
              <${Button} kind="small" icon="edit" label="Open ${images[index]} in the editor" href=${link(routeTo(index))}>Open<//>
            </li>`,
        )}
      </ul>
    <//>`;
}

function Overview({ shapes, job }) {
  const { set, dataset, route } = useWorkspace();
  const { components, images, objects, outliers } = shapes;
  const ways = useMemo(() => colourings(shapes), [shapes]);
  const colour = route.colour ?? Object.keys(ways).find((way) => new Set(ways[way]).size <= MOST_COLOURS) ?? "none";
  const classes = useMemo(() => colourClasses(ways[colour] ?? images.map(() => "")), [ways, colour]);
  const titled = components.map((each, index) => ({ ...each, name: `PC${index + 1}`, title: `PC${index + 1} (${percent(each.share)})` }));
  const axes = [titled[route.x] ?? titled[0], titled[route.y] ?? titled[1]];
  const times = Number(route.times ?? magnificationFor(axes[0]));

  function routeTo(index) {
    const outlier = outliers.find((each) => each.index === index);
    const why = outlier && `This shape is unusual, mostly at ${outlier.landmark}.`;
    return { view: job ? "review" : "mark", set, job, image: images[index], object: objects[index], why };
  }
  const axisPicker = (key, label, axis) => html`
    <${Select} class="small" aria-label=${label} value=${titled.indexOf(axis)} onChange=${(value) => amendRoute({ [key]: value })}
      options=${titled.map(({ name }, index) => [index, name])} />`;
  const tools = html`
    ${axisPicker("x", "Across", axes[0])}${axisPicker("y", "Up", axes[1])}
    ${
      Object.keys(ways).length > 0 &&
      html`<${Select} class="small" aria-label="Colour" value=${colour} onChange=${(value) => amendRoute({ colour: value })}
      options=${[...Object.keys(ways).map((way) => [way, `By ${way}`]), ["none", "One colour"]]} />`
    }`;
  const magnifier = html`
    <${Select} class="small" aria-label="Magnify the differences" value=${times} onChange=${(value) => amendRoute({ times: value })}
      options=${MAGNIFICATIONS.map((each) => [each, each > 1 ? `Differences × ${each}` : "As they are"])} />`;
  return html`
    <${Notes} notes=${notesOn(shapes)} />
    <div class="shapes">
      <${Section} title="Principal components" text="Each dot is an object. Click one to open it." tools=${tools}>
        <${Scatter} axes=${axes} classes=${classes} ringed=${outliers.map(({ index }) => index)}
          nameOf=${(index) => images[index]} onOpen=${(index) => goTo(routeTo(index))} />
      <//>
      <${Section} title="The ends of each axis" text="Grey is the mean shape." tools=${magnifier}>
        ${axes.map(
          ({ name, axis, scores }) =>
            html`<${AxisEnds} title=${name} axis=${axis} scores=${scores} times=${times} mean=${shapes.mean} landmarks=${shapes.landmarks} skeleton=${dataset.skeleton} />`,
        )}
      <//>
    </div>
    <${Outliers} shapes=${shapes} routeTo=${routeTo} />`;
}

export function ShapesView() {
  const { api, set, route, saver } = useWorkspace();
  const batches = useBatches();
  const { job, reflect } = route;
  const source = job ? path`jobs/${job}/shapes` : path`datasets/${set}/shapes`;
  const query = { reflect, corrected: job && true };
  const shapes = useLoaded(
    (signal) => saver.finish().then(() => api.json(source, { query, signal })),
    [source, reflect],
  );
  const download = useAction(() => api.download(source, { ...query, format: "csv" }, `${set}-shapes.csv`));
  const sources = [["", "Labels"], ...batches.map(({ id, model, created_at }) => [id, `Batch of ${model}, ${moment(created_at)}`])];
  const facts = shapes.value && [count(shapes.value.images.length, "object"), count(shapes.value.landmarks.length, "landmark")];
  return html`
    <div class="page">
      <div class="heading">
        <div class="grow">
          <h1>Shapes</h1>
          <p class="muted">${facts ? `${facts.join(" · ")} · position, size and rotation removed` : "After Procrustes alignment"}</p>
        </div>
        <div class="row wrap shape-options">
          <${Select} aria-label="Shapes of" value=${job ?? ""} options=${sources} onChange=${(id) => amendRoute({ job: id || null })} />
          <${Select} aria-label="Mirror images" value=${reflect ?? ""} options=${REFLECTIONS} onChange=${(value) => amendRoute({ reflect: value || null })} />
          <${Button} icon="download" disabled=${!shapes.value || download.busy} onClick=${() => download.run()}>Coordinates and scores<//>
        </div>
      </div>
      <${Failure} error=${download.error} />
      ${
        shapes.value
          ? html`<${Overview} shapes=${shapes.value} job=${job} />`
          : shapes.error?.code === "too_few_shapes"
            ? html`<${Empty} icon="shapes" title="Too few shapes" text=${shapes.error.message} />`
            : html`<${Pending} of=${shapes} />`
      }
    </div>`;
}
