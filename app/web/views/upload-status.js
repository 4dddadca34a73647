// What came of an upload, and what in the set does not fit together.
import { Button, Failure, NameList, Notice } from "../components/controls.js";
import { Undone, useUndo } from "../components/history.js";
import { count, percent } from "../lib/format.js";
import { useAction } from "../lib/loading.js";
import { html, useState } from "../lib/preact.js";
import { useWorkspace } from "../lib/workspace.js";

const ORDER_CHOICE = /^landmark_order=(\w+): (.*)$/gm; // a line of a refusal

const titleOf = (warning) => warning.split(" (")[0];

/** Each takes one line until it is opened, and then lists all of its `names`. */
function WarningList({ label, warnings, names }) {
  function entry(warning) {
    const listed = names[titleOf(warning)];
    if (!listed) return html`<details><summary>${warning}</summary></details>`;
    const [heading, total] = /^.*? \(([\d,]+)\)/.exec(warning);
    const more = Number(total.replaceAll(",", "")) > listed.length;
    return html`
      <${NameList} title=${html`${heading}<span class="preview">${warning.slice(heading.length)}</span>`} names=${listed}>
        ${more && html`<p class="muted small">These are the first ${listed.length.toLocaleString("en")}.</p>`}
      <//>`;
  }
  return html`<ul class="warnings" aria-label=${label}>${warnings.map((each) => html`<li key=${titleOf(each)}>${entry(each)}</li>`)}</ul>`;
}

export function Warnings() {
  const { dataset, marked } = useWorkspace();
  // Before any marking, it is no news that the images have no labels.
  const warnings = dataset.warnings.filter((each) => marked || titleOf(each) !== "Images without labels");
  if (!warnings.length) return null;
  return html`<${Notice} kind="warning"><${WarningList} label="Warnings" warnings=${warnings} names=${dataset.warning_names} /><//>`;
}

/** The ways on from a refusal, as [text, query, the file to leave out]. */
function remedies({ error, rest }) {
  if (error.code === "y_axis_needed")
    return [
      ["y counts down from the top", { y_axis: "down" }],
      ["y counts up from the bottom", { y_axis: "up" }],
    ];
  if (error.code === "landmark_order_needed")
    return [...error.message.matchAll(ORDER_CHOICE)].map(([, order, text]) => [
      text,
      { landmark_order: order },
    ]);
  if ([0, 401, 429].includes(error.status) || error.status >= 500) return [["Try again"]];
  const [culprit] = rest
    .filter(({ name }) => error.message.includes(name))
    .toSorted((a, b) => b.name.length - a.name.length);
  return [
    culprit && rest.length > 1 && [`Go on without ${culprit.name.split("/").at(-1)}`, {}, culprit],
    error.code === "bad_image" && ["Go on, and list any damaged images", { keep_damaged: true }],
  ].filter(Boolean);
}

function addition({ set, replies }) {
  const added = replies.reduce((sum, reply) => sum + reply.added, 0);
  return added > 0 && `${count(added, "image")} added to ${set}.`;
}

function Refused({ outcome }) {
  const { upload } = useWorkspace();
  return html`
    <${Notice} kind="error" onClose=${() => upload.dismiss(outcome)}>
      <p><b>${count(outcome.rest.length, "file")} not added.</b> ${outcome.error.message.replaceAll(ORDER_CHOICE, "")} ${addition(outcome)}</p>
      <div class="row wrap">
        ${remedies(outcome).map(
          ([text, ...way]) =>
            html`<${Button} kind="small" title=${text} onClick=${() => upload.resume(outcome, ...way)}><span class="name">${text}</span><//>`,
        )}
      </div>
    <//>`;
}

function Stored({ outcome }) {
  const { upload, datasets } = useWorkspace();
  const { set } = outcome;
  const { warnings, warning_names, kept, replaced, change } = outcome.replies.at(-1);
  const [undone, setUndone] = useState(null);
  const undoChange = useUndo();
  const undo = useAction(async () => setUndone(await undoChange(set, change)));
  const close = () => upload.dismiss(outcome);
  if (undone) return html`<${Undone} reply=${undone} onClose=${close} />`;

  const standing = datasets.value.find(({ name }) => name === set)?.warnings.map(titleOf) ?? [];
  const notes = warnings.filter((each) => !standing.includes(titleOf(each)));
  return html`
    <${Notice} kind=${kept.length ? "warning" : "success"} onClose=${close}>
      <p>${addition(outcome) || (change ? `The labels of ${set} are updated.` : `Nothing in ${set} has changed.`)}</p>
      ${notes.length > 0 && html`<${WarningList} label="Notes on the upload" warnings=${notes} names=${warning_names} />`}
      <div class="row wrap">
        ${kept.length > 0 && html`<${Button} kind="small" onClick=${() => upload.resume(outcome, { overwrite: true })}>Replace my edits with the file's labels<//>`}
        ${replaced.length > 0 && html`<${Button} kind="small" icon="undo" disabled=${undo.busy} onClick=${undo.run}>Undo<//>`}
      </div>
      <${Failure} error=${undo.error} />
    <//>`;
}

const Sending = ({ set, files, progress }) => html`
  <div class="job stack tight">
    <div class="row">
      <b class="grow name">Adding ${count(files, "file")} to ${set}</b>${progress < 1 ? percent(progress) : "Checking…"}
    </div>
    <progress value=${progress} aria-label="Upload"></progress>
  </div>`;

/** Every refusal, and what else came of uploads to `set`. */
export function UploadStatus({ set }) {
  const { sending, outcomes } = useWorkspace().upload;
  return html`
    ${outcomes.map((outcome) =>
      outcome.error
        ? html`<${Refused} key=${outcome} outcome=${outcome} />`
        : outcome.set === set && html`<${Stored} key=${outcome} outcome=${outcome} />`,
    )}
    ${sending && html`<${Sending} ...${sending} />`}`;
}
