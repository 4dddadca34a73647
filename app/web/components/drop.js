import { useWindowEvent } from "../lib/browser.js";
import { droppedFiles, hasFiles, pickedFiles } from "../lib/files.js";
import { html, useRef, useState } from "../lib/preact.js";
import { Button } from "./controls.js";
import { Icon } from "./icon.js";

/** While it is on screen, files may be dropped anywhere in the window. */
export function DropAnywhere({ text, onFiles }) {
  const [over, setOver] = useState(false);
  useWindowEvent("dragover", (event) => setOver(hasFiles(event)));
  useWindowEvent("dragleave", (event) => event.relatedTarget || setOver(false));
  useWindowEvent("drop", async (event) => {
    setOver(false);
    const uploads = await droppedFiles(event.dataTransfer);
    if (uploads.length) onFiles(uploads);
  });
  return over && html`<div class="drop-veil"><${Icon} name="upload" />${text}</div>`;
}

export function FileButton({ onFiles, multiple, folder, ...button }) {
  const input = useRef(null);
  function take({ target }) {
    const uploads = pickedFiles(target.files);
    target.value = ""; // so that the same file can be chosen again
    if (uploads.length) onFiles(uploads);
  }
  return html`
    <${Button} ...${button} onClick=${() => input.current.click()} />
    <input hidden type="file" ref=${input} multiple=${multiple} webkitdirectory=${folder} onChange=${take} />`;
}
