import { useAction } from "../lib/loading.js";
import { html, useRef } from "../lib/preact.js";
import { useWorkspace } from "../lib/workspace.js";
import { Button, Failure } from "./controls.js";

const FORMATS = [
  ["csv", "CSV", "csv", "for spreadsheets"],
  ["tps", "TPS", "tps", "for geomorph and MorphoJ"],
  ["coco", "COCO", "json", "keypoints JSON"],
  ["dlib", "dlib", "xml", "imglab XML"],
];

/** A menu that saves `route` in each annotation format. `children` are its options. */
export function Downloads({ label, route, query, stem, children }) {
  const { api, saver } = useWorkspace();
  const menu = useRef(null);
  const download = useAction(async (format, extension) => {
    await saver.finish();
    await api.download(route, { ...query, format }, `${stem}.${extension}`);
    menu.current?.hidePopover();
  });
  return html`
    <${Button} icon="download" popovertarget="downloads">${label}<//>
    <div id="downloads" class="menu" popover="auto" ref=${menu}>
      ${FORMATS.map(
        ([format, name, extension, use]) => html`
          <button type="button" disabled=${download.busy} onClick=${() => download.run(format, extension)}>
            <b>${name}</b> <span class="muted">${use}</span>
          </button>`,
      )}
      ${children}
      <${Failure} error=${download.error} />
    </div>`;
}
