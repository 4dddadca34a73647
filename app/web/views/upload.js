// Sending files to a data set, and saying what came of it.
import { Button, Empty, Field, NameInput, Notice } from "../components/controls.js";
import { DropAnywhere, FileButton } from "../components/drop.js";
import { inBatches, sendBatches } from "../lib/files.js";
import { count, percent } from "../lib/format.js";
import { html, useRef, useState } from "../lib/preact.js";
import { goTo, link } from "../lib/route.js";
import { useWorkspace } from "../lib/workspace.js";

export function useUpload() {
  const { api, saver, datasets, reloadData } = useWorkspace();
  const [state, setState] = useState({});
  const queue = useRef(Promise.resolve());

  async function run(set, batches, query) {
    const files = batches.flat().length;
    setState({ set, files, progress: 0 });
    await saver.send();
    const { replies, error, rest } = await sendBatches(api, set, batches, query, (progress) =>
      setState({ set, files, progress }),
    );
    const replaced = replies.flatMap((reply) => reply.replaced);
    setState({ set, stored: files - rest.flat().length, replaced, error, rest });
    if (!replies.length) return;
    datasets.update((known) => [...known.filter(({ name }) => name !== set), replies.at(-1)]);
    reloadData();
    if (location.hash.startsWith("#/data")) goTo({ view: "data", set });
  }

  // Files dropped during an upload wait their turn.
  const send = (...values) => (queue.current = queue.current.then(() => run(...values)));
  return {
    ...state,
    start: (set, uploads) => send(set, inBatches(uploads)),
    resume: (query) => send(state.set, state.rest, query),
  };
}

export function UploadStatus({ upload, set = upload.set }) {
  const { progress, files, stored, replaced, error, rest } = upload;
  if (!upload.set || upload.set !== set) return null;
  if (progress !== undefined)
    return html`
      <div class="job stack tight">
        <div class="row"><b class="grow">Adding ${count(files, "file")}</b>${percent(progress)}</div>
        <progress value=${progress} aria-label="Upload"></progress>
      </div>`;
  const outcome = `${count(stored, "file")} added.`;
  if (!error)
    return html`
      <${Notice} kind="success">
        <p>${outcome}</p>
        <${Names} title="Labels replaced" names=${replaced} />
      <//>`;
  const choices =
    error.code === "y_axis_needed"
      ? [
          ["y counts down from the top", { y_axis: "down" }],
          ["y counts up from the bottom", { y_axis: "up" }],
        ]
      : [["Try again"]];
  return html`
    <${Notice} kind="error">
      <p><b>${count(rest.flat().length, "file")} not added.</b> ${error.message} ${stored > 0 && outcome}</p>
      <div class="row wrap">
        ${choices.map(([text, query]) => html`<${Button} kind="small" onClick=${() => upload.resume(query)}>${text}<//>`)}
      </div>
    <//>`;
}

const Names = ({ title, names }) =>
  names.length > 0 &&
  html`<details><summary>${title}</summary><p class="names">${names.join(", ")}</p></details>`;

export function Warnings({ dataset }) {
  if (!dataset.warnings.length) return null;
  return html`
    <${Notice} kind="warning">
      <ul class="warnings" aria-label="Warnings">${dataset.warnings.map((warning) => html`<li>${warning}</li>`)}</ul>
      <${Names} title="Labels without an image" names=${dataset.labels_without_image} />
    <//>`;
}

function Sources({ onFiles, text, kind }) {
  return html`
    <${DropAnywhere} text=${text} onFiles=${onFiles} />
    <${FileButton} kind=${kind} icon="upload" multiple onFiles=${onFiles}>Add files<//>
    <${FileButton} icon="folder" folder onFiles=${onFiles}>Add a folder<//>`;
}

export const AddFiles = ({ upload, set }) =>
  html`<${Sources} text="Drop to add to ${set}" onFiles=${(uploads) => upload.start(set, uploads)} />`;

export function NewSet({ upload }) {
  const { datasets, set } = useWorkspace();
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
          <div class="pair"><${Sources} kind="primary" text="Drop to make the data set" onFiles=${onFiles} /></div>
          ${(upload.progress !== undefined || upload.error) && html`<${UploadStatus} upload=${upload} />`}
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
