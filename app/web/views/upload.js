// Choosing files for a data set.
import { Button, Empty, Field, NameInput } from "../components/controls.js";
import { DropAnywhere, FileButton } from "../components/drop.js";
import { html, useRef } from "../lib/preact.js";
import { link } from "../lib/route.js";
import { useWorkspace } from "../lib/workspace.js";
import { DeletedSets } from "./deleted-sets.js";
import { UploadStatus } from "./upload-status.js";

function Sources({ onFiles, text, kind }) {
  return html`
    <${DropAnywhere} text=${text} onFiles=${onFiles} />
    <${FileButton} kind=${kind} icon="upload" multiple onFiles=${onFiles}>Add files<//>
    <${FileButton} kind="roomy-only" icon="folder" folder onFiles=${onFiles}>Add a folder<//>`;
}

export function AddFiles() {
  const { upload, set } = useWorkspace();
  return html`<${Sources} text="Drop to add to ${set}" onFiles=${(uploads) => upload.start(set, uploads)} />`;
}

export function NewSet() {
  const { datasets, set, upload } = useWorkspace();
  const field = useRef(null);
  const taken = (name) => datasets.value.some((dataset) => dataset.name === name);
  let number = 1;
  while (taken(`photos-${number}`)) number++;

  function onFiles(uploads) {
    const input = field.current;
    input.setCustomValidity(taken(input.value) ? "A data set has this name already." : "");
    if (input.reportValidity()) upload.start(input.value, uploads);
  }
  return html`
    <div class="drop-area">
      <${Empty} icon="upload" title=${set ? "A new data set" : "Start with your photos"}
        text="Drop images, videos, a folder or a ZIP here. If you have labels, drop them too: TPS, CSV, COCO, YOLO, dlib XML, .pts, DeepLabCut, StereoMorph, CVAT, LabelMe or Label Studio.">
        <div class="stack narrow">
          <${Field} label="Name of the data set"><${NameInput} ref=${field} defaultValue="photos-${number}" /><//>
          <div class="row even"><${Sources} kind="primary" text="Drop to make the data set" onFiles=${onFiles} /></div>
          <${UploadStatus} />
          <${DeletedSets} />
          ${set && html`<${Button} kind="quiet" href=${link({ view: "data", set })}>Back to ${set}<//>`}
        </div>
        ${
          !set &&
          html`
          <ol class="steps">
            <li><b>Mark</b>Click the landmarks on about twenty images, or draw one box.</li>
            <li><b>Train</b>One button gives a model and its report.</li>
            <li><b>Review</b>Run it on the rest, correct the doubtful ones, download.</li>
          </ol>`
        }
      <//>
    </div>`;
}
