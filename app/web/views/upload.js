// Choosing files for a data set, and saying what came of them.
import { Button, Empty, Field, NameInput, Notice } from "../components/controls.js";
import { DropAnywhere, FileButton } from "../components/drop.js";
import { count, percent } from "../lib/format.js";
import { html, useRef } from "../lib/preact.js";
import { link } from "../lib/route.js";
import { useWorkspace } from "../lib/workspace.js";

const titleOf = (warning) => warning.split(" (")[0];

/** Each takes one line until it is opened. */
const WarningList = ({ label, warnings }) => html`
  <ul class="warnings" aria-label=${label}>
    ${warnings.map((warning) => html`<li key=${titleOf(warning)}><details><summary>${warning}</summary></details></li>`)}
  </ul>`;

export function Warnings() {
  const { dataset, marked } = useWorkspace();
  // Before any marking, it is no news that the images have no labels.
  const warnings = dataset.warnings.filter((each) => marked || titleOf(each) !== "Images without labels");
  if (!warnings.length) return null;
  return html`<${Notice} kind="warning"><${WarningList} label="Warnings" warnings=${warnings} /><//>`;
}

/** The ways on from a refusal, as [text, query, the file to leave out]. */
function remedies({ error, rest }) {
  if (error.code === "y_axis_needed")
    return [
      ["y counts down from the top", { y_axis: "down" }],
      ["y counts up from the bottom", { y_axis: "up" }],
    ];
  if (error.status === 0 || error.status === 429 || error.status >= 500) return [["Try again"]];
  const [culprit] = rest
    .filter(({ name }) => error.message.includes(name))
    .toSorted((a, b) => b.name.length - a.name.length);
  return [
    culprit && rest.length > 1 && [`Go on without ${culprit.name.split("/").at(-1)}`, {}, culprit],
    error.code === "bad_image" && ["Go on, and list any damaged images", { keep_damaged: true }],
  ].filter(Boolean);
}

export function UploadStatus() {
  const { upload, datasets } = useWorkspace();
  const { set, busy, progress, files, replies, error, rest } = upload;
  if (busy)
    return html`
      <div class="job stack tight">
        <div class="row">
          <b class="grow name">Adding ${count(files, "file")} to ${set}</b>${progress < 1 ? percent(progress) : "Checking…"}
        </div>
        <progress value=${progress} aria-label="Upload"></progress>
      </div>`;
  if (!replies) return null;

  const added = replies.reduce((sum, reply) => sum + reply.added, 0);
  const outcome = added ? `${count(added, "image")} added to ${set}.` : `${set} is up to date.`;
  if (error)
    return html`
      <${Notice} kind="error" onClose=${upload.dismiss}>
        <p><b>${count(rest.length, "file")} not added.</b> ${error.message} ${added > 0 && outcome}</p>
        <div class="row wrap">
          ${remedies(upload).map(
            ([text, ...way]) =>
              html`<${Button} kind="small" onClick=${() => upload.resume(...way)}><span class="name">${text}</span><//>`,
          )}
        </div>
      <//>`;
  const standing = datasets.value.find(({ name }) => name === set)?.warnings.map(titleOf) ?? [];
  const notes = replies.at(-1)?.warnings.filter((each) => !standing.includes(titleOf(each))) ?? [];
  return html`
    <${Notice} kind="success" onClose=${upload.dismiss}>
      <p>${outcome}</p>
      ${notes.length > 0 && html`<${WarningList} label="Notes on the upload" warnings=${notes} />`}
    <//>`;
}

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
        text="Drop images, a folder or a ZIP here. If you have labels, drop them too: TPS, CSV, COCO, dlib XML, .pts, DeepLabCut, CVAT or LabelMe.">
        <div class="stack narrow">
          <${Field} label="Name of the data set"><${NameInput} ref=${field} defaultValue="photos-${number}" /><//>
          <div class="row even"><${Sources} kind="primary" text="Drop to make the data set" onFiles=${onFiles} /></div>
          ${(upload.busy || upload.error) && html`<${UploadStatus} />`}
          ${set && html`<${Button} kind="quiet" href=${link({ view: "data", set })}>Back to ${set}<//>`}
        </div>
        ${
          !set &&
          html`
          <ol class="steps">
            <li><b>Mark</b>Click the landmarks on about twenty images, or draw one box.</li>
            <li><b>Train</b>One button and a few seconds give a model and its report.</li>
            <li><b>Review</b>Run it on the rest, correct the doubtful ones, download.</li>
          </ol>`
        }
      <//>
    </div>`;
}
