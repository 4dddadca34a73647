// The frame round every view: navigation, the data set picker, and word of edits that are not saved.
import { Button, Empty, Notice, Pending, Select } from "../components/controls.js";
import { Icon } from "../components/icon.js";
import { freeKeys } from "../editor/workbench.js";
import { useStored, useWindowEvent } from "../lib/browser.js";
import { hasFiles } from "../lib/files.js";
import { count } from "../lib/format.js";
import { isActive } from "../lib/jobs.js";
import { html, useLayoutEffect } from "../lib/preact.js";
import { amendRoute, goTo, link, useRoute } from "../lib/route.js";
import { isClash } from "../lib/saver.js";
import { useLoadedWorkspace, useWorkspace, Workspace } from "../lib/workspace.js";
import { CamerasView } from "./cameras.js";
import { DataView } from "./data.js";
import { MarkView } from "./mark.js";
import { MeasureView } from "./measure.js";
import { ReviewView } from "./review.js";
import { ShapesView } from "./shapes.js";
import { TrainView } from "./train.js";
import { TryView } from "./try.js";
import { VideoView } from "./video.js";

const VIEWS = {
  try: { title: "Try", View: TryView },
  data: { title: "Data", View: DataView },
  mark: { title: "Mark", View: MarkView, needsImages: true },
  train: { title: "Train", View: TrainView },
  review: { title: "Review", View: ReviewView, needsImages: true },
  video: { title: "Video", View: VideoView },
  cameras: { title: "Cameras", View: CamerasView },
  measure: { title: "Measure", View: MeasureView, needsImages: true, icon: "ruler" },
  shapes: { title: "Shapes", View: ShapesView, needsImages: true },
};

const viewOf = ({ kind, videos }) => (kind !== "detect" ? "train" : videos?.length ? "video" : "review");

function ThemeButton() {
  const [theme, setTheme] = useStored(localStorage, "theme", "");
  useLayoutEffect(() => void (document.documentElement.style.colorScheme = theme), [theme]);
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const other = (theme || system) === "dark" ? "light" : "dark";
  return html`<${Button} kind="quiet" icon="theme" label="Switch between light and dark"
    onClick=${() => setTheme(other === system ? "" : other)} />`;
}

function Header({ view, onSignOut }) {
  const { access, full, datasets, set, jobs, route, saver, upload } = useWorkspace();
  const busy = (name) =>
    name === "data" ? upload.busy : jobs.value?.some((job) => isActive(job) && viewOf(job) === name);
  return html`
    <header class="top" onClick=${freeKeys}>
      <a class="brand" href=${link({ view: "try", set })}><img src="web/icon.svg" alt="" /><span>landmarkd</span></a>
      ${
        full &&
        html`
        <nav aria-label="Steps">
          ${Object.entries(VIEWS).map(
            ([name, { title, icon = name }]) => html`
              <a href=${link({ view: name, set: set ?? route.set })} aria-current=${name === view ? "page" : null}>
                <${Icon} name=${icon} /><span>${title}</span>${busy(name) && html`<i class="pulse"></i>`}
              </a>`,
          )}
        </nav>`
      }
      <div class="row grow end">
        ${
          set &&
          view !== "try" &&
          html`
          <label class="picker">
            <span>Data set</span>
            <${Select} aria-label="Data set" value=${set} options=${datasets.value.map(({ name }) => [name, name])}
              onChange=${(name) => goTo({ view: route.view, set: name })} />
          </label>`
        }
        <${Button} kind="quiet" href="docs">API<//>
        <${ThemeButton} />
        ${
          access.key_required &&
          html`<${Button} kind="quiet" icon="key" label="Forget the key"
          disabled=${!saver.isIdle()} onClick=${onSignOut} />`
        }
      </div>
    </header>`;
}

/** The first edit that could not be saved. The others come up in turn. */
function SaveFailures() {
  const { saver } = useWorkspace();
  const [edit, ...others] = saver.failures();
  if (!edit) return null;
  const alike = isClash(edit)
    ? [edit]
    : [edit, ...others.filter((each) => each.error.status === edit.error.status)];
  return html`
    <div class="toast" onClick=${freeKeys}>
      <${Notice} kind="error">
        <p><b>Your edits to ${alike.length > 1 ? count(alike.length, "image") : edit.image} are not saved.</b> ${edit.error.message}</p>
        <div class="row">
          ${
            isClash(edit)
              ? html`<${Button} kind="small" onClick=${() => saver.insist(edit)}>Keep my changes<//>`
              : html`<${Button} kind="small" onClick=${saver.send}>Retry<//>`
          }
          <${Button} kind="small quiet" onClick=${() => alike.forEach(saver.discard)}>Discard edits<//>
        </div>
      <//>
    </div>`;
}

function Content({ view }) {
  const { datasets, models, images, dataset, set, full } = useWorkspace();
  const { View, needsImages } = VIEWS[view];
  const waiting = [models, full && datasets, needsImages && set && images].find(
    (each) => each && !each.value,
  );
  if (waiting) return html`<${Pending} of=${waiting} />`;
  if (needsImages && !images.value?.total)
    return html`
      <${Empty} icon="image" title="No images yet" text="Add some photos first. About twenty are enough to train on.">
        <${Button} kind="primary" href=${link({ view: "data", set })}>Add images<//>
      <//>`;
  return html`<${View} key=${view === "try" ? view : [view, set, dataset?.id].join("/")} />`;
}

export function Shell({ api, access, onSignOut }) {
  const route = useRoute();
  const workspace = useLoadedWorkspace(api, access, route);
  const { full, models, datasets } = workspace;
  const known = Object.hasOwn(VIEWS, route.view);
  const view = full && known ? route.view : "try";

  // A service with a model opens on trying it, an empty one on its first step.
  const ready = Boolean(models.value && datasets.value);
  useLayoutEffect(() => {
    if (ready && !known) amendRoute({ view: models.value.length ? "try" : "data" });
  }, [ready, known]);
  useLayoutEffect(() => void (document.title = `${VIEWS[view].title} · landmarkd`), [view]);

  // Where no view takes a dropped file, the browser would leave the page to show it.
  const keepFiles = (event) => hasFiles(event) && event.preventDefault();
  useWindowEvent("dragover", keepFiles);
  useWindowEvent("drop", keepFiles);

  return html`
    <${Workspace.Provider} value=${workspace}>
      <${Header} view=${view} onSignOut=${onSignOut} />
      <main>${!(ready && !known) && html`<${Content} view=${view} />`}</main>
      <${SaveFailures} />
    <//>`;
}
