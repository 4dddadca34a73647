// A context model's report: where the root was placed in each training image, and the fragments round it.
import { Button, Notice } from "../components/controls.js";
import { Grid } from "../components/grid.js";
import { Outline } from "../components/overlays.js";
import { Card, usePicture } from "../components/thumbnail.js";
import { Viewer } from "../components/viewer.js";
import { asRoot, useRoots } from "../editor/root.js";
import { path } from "../lib/api.js";
import { count, percent } from "../lib/format.js";
import { usePaged } from "../lib/loading.js";
import { isTrainedOn } from "../lib/models.js";
import { html, useState } from "../lib/preact.js";
import { goTo } from "../lib/route.js";
import { useWorkspace } from "../lib/workspace.js";
import { Figures, Notes, Section } from "./parts.js";

function Closeup({ set, image, box, fragments }) {
  const picture = usePicture(set, image);
  const draw = (toScreen) => html`
    ${fragments.map((fragment) => html`<${Outline} toScreen=${toScreen} box=${fragment.box} kind="fragment" />`)}
    ${box && html`<${Outline} toScreen=${toScreen} box=${box} kind="sure" />`}`;
  return html`<${Viewer} picture=${picture.value} width=${image.width} height=${image.height} label=${image.name} draw=${draw} />`;
}

function Placements({ dataset, model, report: { placements, fragments } }) {
  const set = dataset.name;
  const images = usePaged(useWorkspace().api, path`datasets/${set}/images`);
  const first = placements.find(({ status }) => status === "drawn");
  const [open, setOpen] = useState(first);
  const byName = new Map(images.value?.items.map((image) => [image.name, image]));
  const items = placements
    .filter(({ image }) => byName.has(image))
    .toSorted((a, b) => a.agreement - b.agreement);
  const { setRoots } = useRoots(dataset);
  function redraw() {
    const drawn = placements.filter(({ status, image }) => status === "drawn" && byName.has(image));
    setRoots(drawn.map(({ image, box }) => asRoot(image, box)));
    goTo({ view: "mark", set, tool: "box", image: open.image, model });
  }
  const card = (placement) => html`
    <${Card} set=${set} image=${byName.get(placement.image)} boxes=${placement.box ? [placement.box] : []}
      current=${placement === open} onClick=${() => setOpen(placement)}>
      <span class="badge ${placement.status === "drawn" ? "accent" : ""}">
        ${placement.status === "placed" ? percent(placement.agreement) : placement.status}
      </span>
    <//>`;
  return html`
    <div class="columns tall">
      <${Section} title="Where the root was placed" text="Least agreement first. Open one that is off, and draw its box.">
        <${Grid} label="Placements" items=${items} cardWidth=${130} card=${card} />
      <//>
      <${Section} title=${open === first ? "The context" : open.image}
        tools=${html`<${Button} kind="small" icon="box" onClick=${redraw}>${open.status === "drawn" ? "Change the box" : "Draw the box here"}<//>`}
        text=${open === first ? "Your box, and the fragments that point to it." : "The root in this image."}>
        ${
          byName.has(open.image) &&
          html`<${Closeup} key=${open.image} set=${set} image=${byName.get(open.image)} box=${open.box}
          fragments=${open === first ? fragments : []} />`
        }
      <//>
    </div>`;
}

export function ContextReport({ model }) {
  const { report } = model;
  const dataset = useWorkspace().datasets.value.find((each) => isTrainedOn(model, each));
  const figures = [
    ["Root placed in", `${report.used} of ${report.images}`, "training images"],
    ["Context", count(report.fragments.length, "fragment"), "that point to the root"],
    ["Pipeline", report.pipeline, `${report.features} features`],
  ];
  return html`
    <${Figures} figures=${figures} />
    <${Notes} notes=${report.notes} />
    ${
      dataset
        ? html`<${Placements} dataset=${dataset} model=${model.name} report=${report} />`
        : html`<${Notice}>The training images are not on this service, so the placements cannot be shown.<//>`
    }`;
}
