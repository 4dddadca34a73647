// Shapes: a set's labels or a batch's results after Procrustes alignment, and the objects that stand out.
import { Button, Empty, Failure, Pending, Select, Switch } from "../components/controls.js";
import { Downloads } from "../components/downloads.js";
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
import { useSpecimenTable } from "../shapes/specimens.js";

const REFLECTIONS = [
  ["", "Reflect if two hands"],
  ["true", "Reflect the rarer hand"],
  ["false", "Reflect none"],
];

const SLIDING = [
  ["", "Curves as spaced"],
  ["true", "Slide by bending energy"],
];

const inBrief = (names) => `${names.slice(0, 20).join(", ")}${names.length > 20 ? " and more" : ""}`;

/** An outlier's fault, as the editor takes it. It holds only while the points stay where they are. */
function suspectOf({ landmark, exchanged_with: other, points }, object) {
  if (!other) return { object, points, landmarks: [landmark], why: `This shape is unusual, mostly at ${landmark}.` };
  return { object, points, kind: "exchanged", landmarks: [landmark, other], why: `${landmark} and ${other} seem to have changed places.` };
}

const notesOn = ({ incomplete, mirrored, landmarks_left_out: leftOut, without_scale: unscaled, without_row: rowless }) =>
  [
    incomplete && `Left out for a missing point: ${count(incomplete, "object")}.`,
    leftOut.length && `Landmarks left out, as a ruler's or as missing in most objects: ${leftOut.join(", ")}.`,
    unscaled.length && `Without a scale, so with no size in the download: ${inBrief(unscaled)}.`,
    rowless.length && `Not in the specimen table: ${inBrief(rowless)}.`,
    mirrored && `Reflected to face like the others: ${count(mirrored, "object")}.`,
  ].filter(Boolean);

function Outliers({ shapes: { outliers, outlier_count: total, images }, routeTo }) {
  const listed = total > outliers.length ? `The ${outliers.length} farthest of ${total.toLocaleString("en")}. ` : "";
  return html`
    <${Section} title="Outliers" text=${total ? `${listed}A misplaced point is the usual cause.` : "No shape lies unusually far from the mean."}>
      <ul class="suspects">
        ${outliers.map(
          ({ index, distance, landmark, exchanged_with: other }) => html`
            <li class="row">
              <b class="name grow">${images[index]}</b>
              <span class="muted name">${other ? `${landmark} and ${other} exchanged?` : `mostly ${landmark}`}</span>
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
  const chosen = [...Object.keys(ways), "none"].find((way) => way === route.colour);
  const colour = chosen ?? Object.keys(ways).find((way) => new Set(ways[way]).size <= MOST_COLOURS) ?? "none";
  const classes = useMemo(() => colourClasses(ways[colour] ?? images.map(() => "")), [ways, colour]);
  const titled = components.map((each, index) => ({ ...each, name: `PC${index + 1}`, title: `PC${index + 1} (${percent(each.share)})` }));
  const axes = [titled[route.x] ?? titled[0], titled[route.y] ?? titled[1]];
  const times = Number(route.times ?? magnificationFor(axes[0]));

  function routeTo(index) {
    const outlier = outliers.find((each) => each.index === index);
    const suspect = outlier && JSON.stringify(suspectOf(outlier, objects[index]));
    return { view: job ? "review" : "mark", set, job, image: images[index], object: objects[index], suspect };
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
    <${Switch} label="Grid" checked=${!route.plain} onChange=${(on) => amendRoute({ plain: on ? null : 1 })} />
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
          (component) =>
            html`<${AxisEnds} shapes=${shapes} component=${component} times=${times} skeleton=${dataset.skeleton} gridded=${!route.plain} />`,
        )}
      <//>
    </div>
    <${Outliers} shapes=${shapes} routeTo=${routeTo} />`;
}

export function ShapesView() {
  const { api, set, route, saver } = useWorkspace();
  const batches = useBatches();
  const { job, reflect, slide } = route;
  const source = job ? path`jobs/${job}/shapes` : path`datasets/${set}/shapes`;
  const query = { reflect, slide, corrected: job && true };
  const shapes = useLoaded(
    (signal) => saver.finish().then(() => api.json(source, { query, signal })),
    [source, reflect, slide],
  );
  const table = useSpecimenTable(shapes.value && Object.keys(shapes.value.columns).length + shapes.value.without_row.length > 0, shapes.reload);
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
          ${
            shapes.value?.curves.length > 0 &&
            html`<${Select} aria-label="Semilandmarks" value=${slide ?? ""} options=${SLIDING} onChange=${(value) => amendRoute({ slide: value || null })} />`
          }
          ${table.tools}
          <${Downloads} label="Download" route=${job ? path`jobs/${job}/results` : path`datasets/${set}/annotations`}
            query=${{ ...query, slide: slide ?? false }} stem=${job ? `${set}-results` : set} ofResults=${job} />
          <${Button} icon="download" disabled=${!shapes.value || download.busy} onClick=${() => download.run()}>Coordinates and scores<//>
        </div>
      </div>
      <${Failure} error=${download.error} />
      ${table.notice}
      ${
        shapes.value
          ? html`<${Overview} shapes=${shapes.value} job=${job} />`
          : shapes.error?.code === "too_few_shapes"
            ? html`<${Empty} icon="shapes" title="Too few shapes" text=${shapes.error.message} />`
            : html`<${Pending} of=${shapes} />`
      }
    </div>`;
}
