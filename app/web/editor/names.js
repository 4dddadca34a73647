// The landmarks' names: typed as a list at first, and then edited a row each, so that a rename is never guessed.
import { Button, Failure, Field, Form, Notice, Switch } from "../components/controls.js";
import { path } from "../lib/api.js";
import { useAction } from "../lib/loading.js";
import { html, useLayoutEffect, useRef, useState } from "../lib/preact.js";
import { useWorkspace } from "../lib/workspace.js";

/** The names typed one to a line, or for a lone number that many: lm01, lm02 and so on. */
function namesIn(text) {
  const lines = text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
  if (lines.length !== 1 || !/^\d{1,4}$/.test(lines[0])) return lines;
  const digits = Math.max(2, lines[0].length);
  return Array.from(
    { length: Number(lines[0]) },
    (_, index) => `lm${String(index + 1).padStart(digits, "0")}`,
  );
}

/** The action that stores the names. `requestOf` makes its body from a form's fields. */
function useSaveNames(requestOf, onSaved) {
  const { api, dataset, set, saver, datasets, reloadData } = useWorkspace();
  return useAction(async (fields) => {
    await saver.finish();
    try {
      const request = { method: "PUT", json: requestOf(fields), etag: dataset.landmarks_etag };
      const summary = await api.json(path`datasets/${set}/landmarks`, request);
      datasets.update((known) => known.map((each) => (each.name === set ? summary : each)));
      onSaved?.();
    } finally {
      reloadData();
    }
  });
}

/** For a set that has no landmarks yet. `initial` are the names to start from. */
export function FirstNames({ initial }) {
  const save = useSaveNames(({ names }) => ({ landmarks: namesIn(names), renames: {} }));
  return html`
    <${Form} onSubmit=${save.run}>
      <${Field} label="Landmark names">
        <textarea name="names" rows="9" required spellcheck=${false} placeholder=${"snout\neye\ntail tip"}
          defaultValue=${initial.join("\n")}></textarea>
      <//>
      <p class="muted small">One to a line, in the order that you will click them. Or type just how many.</p>
      <${Failure} error=${save.error} />
      <${Button} kind="primary" type="submit" disabled=${save.busy}>Start marking<//>
    <//>`;
}

/**
 * The rows as the user has left them, { id, typed, removed }, laid over the set's landmarks as they are now.
 * So the edit outlasts a change that someone else makes meanwhile.
 */
function rowsOf(edited, { landmarks, landmark_ids }) {
  const present = new Map(landmark_ids.map((id, index) => [id, landmarks[index]]));
  const listed = new Set(edited.map(({ id }) => id));
  return [...edited, ...landmark_ids.filter((id) => !listed.has(id)).map((id) => ({ id }))]
    .map((row) => ({ ...row, was: present.get(row.id), name: row.typed ?? present.get(row.id) }))
    .filter(({ name }) => name !== undefined);
}

function Refusal({ error }) {
  if (error?.status === 412)
    return html`<${Notice} kind="error">The landmarks were changed elsewhere. That change is now shown with yours: check them, and save again.<//>`;
  if (error?.code !== "landmark_in_use") return html`<${Failure} error=${error} />`;
  return html`
    <${Notice} kind="error">A landmark that you removed has been placed in some images.<//>
    <${Switch} name="discard" label="Discard the points of removed landmarks" />`;
}

export function EditNames({ onSaved }) {
  const { dataset } = useWorkspace();
  const [edited, setEdited] = useState([]);
  const rows = rowsOf(edited, dataset);
  const kept = rows.filter(({ removed }) => !removed).map((row) => ({ ...row, name: row.name.trim() }));
  const renamed = kept.filter(({ was, name }) => was !== undefined && was !== name);
  const save = useSaveNames(
    ({ discard }) => ({
      landmarks: kept.map(({ name }) => name),
      renames: Object.fromEntries(renamed.map(({ was, name }) => [was, name])),
      discard: Boolean(discard),
    }),
    onSaved,
  );

  // A row that moves in the document drops the focus, and a new one wants it.
  const list = useRef(null);
  const [focus, setFocus] = useState(null);
  useLayoutEffect(() => focus?.(), [focus]);
  function move(index, by, { currentTarget }) {
    setEdited(rows.with(index, rows[index + by]).with(index + by, rows[index]));
    setFocus(() => () => currentTarget.focus());
  }
  function add() {
    setEdited([...rows, { id: Symbol(), typed: "" }]);
    setFocus(() => () => list.current.lastElementChild.querySelector("input").focus());
  }

  function row({ id, was, name, removed }, index) {
    const change = (changes) => setEdited(rows.with(index, { ...rows[index], ...changes }));
    const remove = () =>
      was === undefined ? setEdited(rows.toSpliced(index, 1)) : change({ removed: !removed });
    const title = was ?? "the new landmark";
    const note = removed ? "removed" : was === undefined ? "new" : was !== name.trim() && `was ${was}`;
    return html`
      <li key=${id} class="row compact">
        <input class="grow" aria-label="Name of ${title}" required pattern=".*\\S.*" spellcheck=${false} value=${name}
          disabled=${removed} onInput=${({ target }) => change({ typed: target.value })} />
        ${note && html`<span class="badge name ${removed ? "doubtful" : "accent"}">${note}</span>`}
        <${Button} kind="quiet small" icon="up" label="Move ${title} up" disabled=${index === 0} onClick=${(event) => move(index, -1, event)} />
        <${Button} kind="quiet small" icon="down" label="Move ${title} down" disabled=${index === rows.length - 1} onClick=${(event) => move(index, 1, event)} />
        <${Button} kind="quiet small" icon=${removed ? "undo" : "trash"} label="${removed ? "Keep" : "Remove"} ${title}" onClick=${remove} />
      </li>`;
  }
  return html`
    <${Form} onSubmit=${save.run}>
      <p class="muted">A row keeps its points, whatever you call it and wherever you move it.</p>
      <ol class="rows" aria-label="Landmark names" ref=${list}>${rows.map(row)}</ol>
      <${Refusal} error=${save.error} />
      <div class="row">
        <${Button} icon="plus" onClick=${add}>Add a landmark<//>
        <span class="grow"></span>
        <${Button} kind="primary" type="submit" disabled=${save.busy}>Save<//>
      </div>
    <//>`;
}
