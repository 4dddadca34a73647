import { Button, Failure, Field, Select, Spinner } from "../components/controls.js";
import { path } from "../lib/api.js";
import { useAction } from "../lib/loading.js";
import { html, useRef } from "../lib/preact.js";
import { amendRoute } from "../lib/route.js";
import { useWorkspace } from "../lib/workspace.js";

// The format, its name, how the file's name ends, and what it is for.
const FORMATS = [
  ["csv", "CSV", "tracks.csv", "a row for each frame and object"],
  ["deeplabcut", "DeepLabCut", "deeplabcut.csv", "with likelihoods"],
  ["deeplabcut-h5", "HDF5", "deeplabcut.h5", "the same table, as pandas stores it"],
  ["sleap", "SLEAP", "tracks.slp", "to proofread there"],
  ["nwb", "NWB", "tracks.nwb", "for archives"],
  ["measurements", "Measurements", "measurements.csv", "lengths and angles"],
  ["mp4", "Video", "tracked.mp4", "with the points drawn on it"],
];

const SMOOTHING = [[1, "None: as measured"], ...[5, 9, 15, 31].map((frames) => [frames, `Over ${frames} frames`])];

/** It holds for what is shown and what is downloaded. `also` goes into the address with it. */
export function Smoothing({ also }) {
  const { route } = useWorkspace();
  return html`
    <${Field} label="Smoothing">
      <${Select} value=${route.smooth ?? 1} options=${SMOOTHING} onChange=${(smooth) => amendRoute({ smooth, ...also })} />
    <//>`;
}

/** `name` is the video's. `query` says which it is, and any smoothing and corrections. */
export function TrackDownloads({ job, name, query }) {
  const stem = `${name.replace(/\.\w+$/, "").replaceAll("/", "-")}-${job.model}-v${job.version}`;
  return html`<${DownloadMenu} route=${path`jobs/${job.id}/tracks`} query=${query} stem=${stem} formats=${FORMATS} />`;
}

export function DownloadMenu({ route, query, stem, formats }) {
  const { api, saver } = useWorkspace();
  const menu = useRef(null);
  const download = useAction(async (format, ending) => {
    await saver.finish();
    await api.download(route, { ...query, format }, `${stem}-${ending}`);
    menu.current?.hidePopover();
  });
  return html`
    <${Button} icon="download" popovertarget="track-downloads">Download<//>
    <div id="track-downloads" class="menu" popover="auto" ref=${menu}>
      ${formats.map(
        ([format, title, ending, use]) => html`
          <button type="button" disabled=${download.busy} onClick=${() => download.run(format, ending)}>
            <b>${title}</b> <span class="muted">${use}</span>
          </button>`,
      )}
      ${download.busy && html`<${Spinner} />`}
      <${Failure} error=${download.error} />
    </div>`;
}
