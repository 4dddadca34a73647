import { Button, Failure, Spinner } from "../components/controls.js";
import { path } from "../lib/api.js";
import { useAction } from "../lib/loading.js";
import { html, useRef } from "../lib/preact.js";
import { useWorkspace } from "../lib/workspace.js";

// The format, its name, how the file's name ends, and what it is for.
const FORMATS = [
  ["csv", "CSV", "tracks.csv", "a row for each frame and object"],
  ["deeplabcut", "DeepLabCut", "deeplabcut.csv", "with likelihoods"],
  ["measurements", "Measurements", "measurements.csv", "lengths and angles"],
  ["mp4", "Video", "tracked.mp4", "with the points drawn on it"],
];

/** `name` is the video's. `query` says which it is, and any smoothing and corrections. */
export function TrackDownloads({ job, name, query }) {
  const { api, saver } = useWorkspace();
  const menu = useRef(null);
  const stem = `${name.replace(/\.\w+$/, "").replaceAll("/", "-")}-${job.model}-v${job.version}`;
  const download = useAction(async (format, ending) => {
    await saver.finish();
    await api.download(path`jobs/${job.id}/tracks`, { ...query, format }, `${stem}-${ending}`);
    menu.current?.hidePopover();
  });
  return html`
    <${Button} icon="download" popovertarget="track-downloads">Download<//>
    <div id="track-downloads" class="menu" popover="auto" ref=${menu}>
      ${FORMATS.map(
        ([format, title, ending, use]) => html`
          <button type="button" disabled=${download.busy} onClick=${() => download.run(format, ending)}>
            <b>${title}</b> <span class="muted">${use}</span>
          </button>`,
      )}
      ${download.busy && html`<${Spinner} />`}
      <${Failure} error=${download.error} />
    </div>`;
}
