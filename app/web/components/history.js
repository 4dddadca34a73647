// What has changed a set's labels, and the way back.
import { path } from "../lib/api.js";
import { count, moment } from "../lib/format.js";
import { useAction, useLoaded } from "../lib/loading.js";
import { html, useState } from "../lib/preact.js";
import { useWorkspace } from "../lib/workspace.js";
import { Button, Dialog, Failure, NameList, Notice, Pending } from "./controls.js";

const PAGE = 50;
const BLOCKED = {
  landmarks:
    "The landmarks have changed again since, or one that this change added has been placed. Going back removes later landmarks with their points, and can itself be undone.",
  other: "All that this change touched has changed again since.",
};

/** Gives a function that undoes a change of a set, and answers with the service's reply. */
export function useUndo() {
  const { api, saver } = useWorkspace();
  return async (set, change, query) => {
    await saver.finish();
    const reply = await api.json(path`datasets/${set}/changes/${change}/undo`, { method: "POST", query });
    saver.reopen();
    return reply;
  };
}

export const Undone = ({ reply: { kept }, onClose }) => html`
  <${Notice} kind=${kept.length ? "warning" : "success"} onClose=${onClose}>
    <p>Undone.</p>
    <${NameList} title="${count(kept.length, "image")} changed since, and left alone" names=${kept} />
  <//>`;

/** The changes of the open set, or of one `image` in it, newest first. */
export function History({ image, onClose }) {
  const { api, set, saver } = useWorkspace();
  const [offset, setOffset] = useState(0);
  const [reply, setReply] = useState(null);
  const [tried, setTried] = useState(null);
  async function load(signal) {
    await saver.send();
    return api.json(path`datasets/${set}/changes`, { query: { image, offset, limit: PAGE }, signal });
  }
  const changes = useLoaded(load, [offset]);
  const undoChange = useUndo();
  const undo = useAction(async (change, overwrite) => {
    setReply(null);
    setTried(change);
    const only = change.kind === "landmarks" ? null : image;
    setReply(await undoChange(set, change.id, { image: only, overwrite }));
    changes.reload();
  });

  const row = ({ id, kind, at, summary, undone }) => html`
    <li key=${id} class="row">
      <div class="grow"><p>${summary}</p><p class="muted small">Change ${id} · ${moment(at)}</p></div>
      ${undone ? html`<span class="badge">undone</span>` : html`<${Button} kind="small" icon="undo" disabled=${undo.busy} onClick=${() => undo.run({ id, kind })}>Undo<//>`}
    </li>`;
  const blocked = undo.error?.code === "changed_since";
  const { items, total } = changes.value ?? {};
  return html`
    <${Dialog} title="History of ${image ?? set}" onClose=${onClose}>
      ${reply && html`<${Undone} reply=${reply} />`}
      <${Failure} error=${blocked ? { message: BLOCKED[tried.kind] ?? BLOCKED.other } : undo.error} />
      ${
        (blocked || reply?.kept.length > 0) &&
        html`<div><${Button} kind="small" onClick=${() => undo.run(tried, true)}>Undo the later changes too<//></div>`
      }
      ${items ? html`<ul class="rows ruled" aria-label="Changes">${items.map(row)}</ul>` : html`<${Pending} of=${changes} />`}
      ${total === 0 && html`<p class="muted">Nothing has changed yet.</p>`}
      ${
        total > PAGE &&
        html`
        <div class="row end">
          <${Button} disabled=${offset === 0} onClick=${() => setOffset(offset - PAGE)}>Newer<//>
          <${Button} disabled=${offset + PAGE >= total} onClick=${() => setOffset(offset + PAGE)}>Older<//>
        </div>`
      }
    <//>`;
}
