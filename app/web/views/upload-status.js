// What came of an upload, and what in the set does not fit together.
import { Button, Failure, NameList, Notice } from "../components/controls.js";
import { Undone, useUndo } from "../components/history.js";
import { count, percent } from "../lib/format.js";
import { useAction } from "../lib/loading.js";
import { html, useState } from "../lib/preact.js";
import { useWorkspace } from "../lib/workspace.js";

const ORDER_CHOICE = /^landmark_order=(\w+): (.*)$/gm; // a line of a refusal

const titleOf = (warning) => warning.split(" (")[0];
const totalOf = (warning) => Number(/\(([\d,]+)\)/.exec(warning)[1].replaceAll(",", ""));

/** Each takes one line until it is opened, and then lists all of its `names`. */
function WarningList({ label, warnings, names }) {
  function entry(warning) {
    const listed = names[titleOf(warning)];
    if (!listed) return html`<details><summary>${warning}</summary></details>`;
    const [heading] = /^.*? \([\d,]+\)/.exec(warning);
    const more = totalOf(warning) > listed.length;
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
  if (error.kinds) return error.kinds.map((kind) => [`Take ${kind}`, { kind }]);
  const { file } = error;
  return [
    file && rest.some(({ name }) => name !== file) && [`Go on without ${file.split("/").at(-1)}`, {}, file],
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

/** The notes of all the requests of one upload, those of one title joined, as `WarningList` takes them. */
function notesOf(replies) {
  const [warnings, names, totals] = [new Map(), {}, {}];
  for (const { notes, warning_names } of replies)
    for (const note of notes) {
      const title = titleOf(note);
      if (warning_names[title]) {
        names[title] = [...(names[title] ?? []), ...warning_names[title]];
        totals[title] = (totals[title] ?? 0) + totalOf(note);
        warnings.set(
          title,
          `${title} (${totals[title].toLocaleString("en")}): ${names[title].slice(0, 20).join(", ")}`,
        );
      } else warnings.set(note, note);
    }
  return { warnings: [...warnings.values()], names };
}

function Stored({ outcome }) {
  const { upload } = useWorkspace();
  const { set, replies } = outcome;
  const { kept } = replies.at(-1);
  const changes = replies.flatMap(({ change }) => change ?? []);
  const [undone, setUndone] = useState(null);
  const undoChange = useUndo();
  const undo = useAction(async () => {
    const left = [];
    for (const change of changes.toReversed()) left.push(...(await undoChange(set, change)).kept);
    setUndone({ kept: [...new Set(left)] });
  });
  const close = () => upload.dismiss(outcome);
  if (undone) return html`<${Undone} reply=${undone} onClose=${close} />`;

  const notes = notesOf(replies);
  return html`
    <${Notice} kind=${kept.length ? "warning" : "success"} onClose=${close}>
      <p>${addition(outcome) || (changes.length ? `The labels of ${set} are updated.` : `Nothing in ${set} has changed.`)}</p>
      ${notes.warnings.length > 0 && html`<${WarningList} label="Notes on the upload" ...${notes} />`}
      <div class="row wrap">
        ${kept.length > 0 && html`<${Button} kind="small" onClick=${() => upload.resume(outcome, { overwrite: true })}>Replace my edits with the file's labels<//>`}
        ${replies.some(({ replaced }) => replaced.length) && html`<${Button} kind="small" icon="undo" disabled=${undo.busy} onClick=${undo.run}>Undo<//>`}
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
