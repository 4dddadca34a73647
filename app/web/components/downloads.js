import { useAction } from "../lib/loading.js";
import { html, useRef } from "../lib/preact.js";
import { useWorkspace } from "../lib/workspace.js";
import { Button, Failure } from "./controls.js";

// The format, its name, the file's extension, what it is for, and whether labels cannot be written in it.
const FORMATS = [
  ["csv", "CSV", "csv", "for spreadsheets"],
  ["tps", "TPS", "tps", "tpsDig, MorphoJ"],
  ["geomorph", "geomorph", "zip", "with sliders and an R script"],
  ["coco", "COCO", "json", "keypoints JSON"],
  ["coco-results", "COCO results", "json", "for loadRes", "results only"],
  ["dlib", "dlib", "xml", "imglab XML"],
  ["yolo", "YOLO", "zip", "pose labels"],
  ["deeplabcut", "DeepLabCut", "csv", "for its tools"],
  ["deeplabcut-project", "DLC project", "zip", "with the images"],
  ["sleap", "SLEAP", "slp", "for its editor"],
  ["labelstudio", "Label Studio", "json", "tasks to import"],
  ["cvat", "CVAT", "xml", "for images 1.1"],
  ["measurements", "Measurements", "csv", "lengths and angles"],
];

// A TPS file has a scale for every specimen, or for none.
const IN_PIXELS = ["pixels", "in pixels, with no scales"];
const WAYS_ON = {
  mixed_scales: [["omit", "without those images"], IN_PIXELS],
  mixed_units: [IN_PIXELS],
  oblong_pixels: [IN_PIXELS],
};

/** A menu that saves `route` in each annotation format. `children` are its options. */
export function Downloads({ label, route, query, stem, ofResults, children }) {
  const { api, saver } = useWorkspace();
  const menu = useRef(null);
  const asked = useRef([]);
  const download = useAction(async (format, extension, unscaled) => {
    asked.current = FORMATS.find(([each]) => each === format);
    await saver.finish();
    await api.download(route, { ...query, format, unscaled }, `${stem}.${extension}`);
    menu.current?.hidePopover();
  });
  return html`
    <${Button} icon="download" popovertarget="downloads">${label}<//>
    <div id="downloads" class="menu" popover="auto" ref=${menu}>
      ${FORMATS.filter(([, , , , resultsOnly]) => ofResults || !resultsOnly).map(
        ([format, name, extension, use]) => html`
          <button type="button" disabled=${download.busy} onClick=${() => download.run(format, extension)}>
            <b>${name}</b> <span class="muted">${use}</span>
          </button>`,
      )}
      ${children}
      <${Failure} error=${download.error} />
      ${(WAYS_ON[download.error?.code] ?? []).map(
        ([way, text]) => html`<button type="button" onClick=${() => download.run(asked.current[0], asked.current[2], way)}><b>${asked.current[1]} ${text}</b></button>`,
      )}
    </div>`;
}
