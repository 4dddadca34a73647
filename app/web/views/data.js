// Data: a set's images and labels, in and out.
import { ConfirmDelete } from "../components/confirm.js";
import { Button, Empty, Pending, Segments } from "../components/controls.js";
import { Downloads } from "../components/downloads.js";
import { Grid } from "../components/grid.js";
import { History } from "../components/history.js";
import { Icon } from "../components/icon.js";
import { Card, Progress } from "../components/thumbnail.js";
import { path } from "../lib/api.js";
import { count } from "../lib/format.js";
import { html, useMemo, useState } from "../lib/preact.js";
import { link } from "../lib/route.js";
import { isHalfMarked, isMarked, useWorkspace } from "../lib/workspace.js";
import { AddFiles, NewSet } from "./upload.js";
import { UploadStatus, Warnings } from "./upload-status.js";

const FILTERS = {
  All: () => true,
  Marked: isMarked,
  "Half marked": isHalfMarked,
  Unmarked: (image) => !isMarked(image),
};
const DELETING_AN_IMAGE = "The image goes with its labels. You can bring it back under History.";
const DELETING_A_SET =
  "All of its images and labels go, and trained models stay. A set that was marked here can be restored for 30 days, under New set.";

function Gallery({ onDelete }) {
  const { set, images } = useWorkspace();
  const [filter, setFilter] = useState("All");
  const [search, setSearch] = useState("");
  const items = images.value?.items;
  const shown = useMemo(
    () =>
      items?.filter(
        (image) => FILTERS[filter](image) && image.name.toLowerCase().includes(search.toLowerCase()),
      ),
    [items, filter, search],
  );
  if (!shown) return html`<${Pending} of=${images} />`;
  const card = (image) => html`
    <${Card} set=${set} image=${image} points=${image.objects.flat()} href=${link({ view: "mark", set, image: image.name })}>
      <${Progress} image=${image} />
    <//>
    <${Button} kind="small remove" icon="trash" label="Delete ${image.name}" onClick=${() => onDelete(image.name)} />`;
  return html`
    <div class="row wrap">
      <${Segments} label="Show" value=${filter} onChange=${setFilter} options=${Object.keys(FILTERS).map((name) => [name, name])} />
      <input class="search" type="search" aria-label="Find by name" placeholder="Find" value=${search}
        onInput=${({ target }) => setSearch(target.value)} />
    </div>
    ${
      shown.length
        ? html`<${Grid} label="Images" items=${shown} cardWidth=${innerWidth < 600 ? 140 : 176} card=${card} />`
        : html`<${Empty} icon="image" title="No images here" text=${items.length ? "None matches this filter." : "Drop some anywhere on this page."} />`
    }`;
}

export function DataView() {
  const { api, datasets, dataset, set, marked, route, reloadData, saver, upload } = useWorkspace();
  const [doomed, setDoomed] = useState(null);
  const [recalling, setRecalling] = useState(false);
  if (!dataset || route.new) return html`<${NewSet} />`;

  async function remove() {
    const route = doomed.image ? path`datasets/${set}/image` : path`datasets/${set}`;
    await saver.send();
    await api.request(route, { method: "DELETE", query: doomed });
    if (doomed.image) return reloadData();
    upload.forget(set);
    datasets.update((known) => known.filter(({ name }) => name !== set));
    datasets.reload();
  }
  const facts = [
    count(dataset.images, "image"),
    `${marked.toLocaleString("en")} marked`,
    count(dataset.landmarks.length, "landmark"),
  ];
  return html`
    <div class="page full">
      <div class="heading">
        <div class="grow">
          <h1 class="name">${set}</h1>
          <p class="muted">${facts.join(" · ")}</p>
        </div>
        <div class="row wrap compact">
          <${AddFiles} />
          ${marked > 0 && html`<${Downloads} label="Labels" route=${path`datasets/${set}/annotations`} stem=${set} />`}
          <${Button} icon="history" onClick=${() => setRecalling(true)}>History<//>
          <${Button} icon="plus" href=${link({ view: "data", set, new: 1 })}>New set<//>
          <${Button} icon="trash" label="Delete this data set" onClick=${() => setDoomed({})} />
          <${Button} kind="primary roomy-only" href=${link({ view: marked ? "train" : "mark", set })}>
            ${marked ? "Go to training" : "Start marking"}<${Icon} name="next" />
          <//>
        </div>
      </div>
      <${UploadStatus} set=${set} />
      <${Warnings} />
      <${Gallery} onDelete=${(image) => setDoomed({ image })} />
      ${
        doomed &&
        html`
        <${ConfirmDelete} title="Delete ${doomed.image ?? set}?" onDelete=${remove} onClose=${() => setDoomed(null)}
          text=${doomed.image ? DELETING_AN_IMAGE : DELETING_A_SET} />`
      }
      ${recalling && html`<${History} onClose=${() => setRecalling(false)} />`}
    </div>`;
}
