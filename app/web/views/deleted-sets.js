import { Button, Failure } from "../components/controls.js";
import { path } from "../lib/api.js";
import { moment } from "../lib/format.js";
import { useAction, useLoaded } from "../lib/loading.js";
import { freshName } from "../lib/models.js";
import { html } from "../lib/preact.js";
import { goTo } from "../lib/route.js";
import { useWorkspace } from "../lib/workspace.js";

/** Sets that were deleted with labels in them, for as long as the service keeps them. */
export function DeletedSets() {
  const { api, datasets } = useWorkspace();
  const deleted = useLoaded((signal) => api.json("deleted-datasets", { signal }), [datasets.value.length]);
  const restore = useAction(async ({ id, name }) => {
    const query = { name: freshName(name, datasets.value) };
    const summary = await api.json(path`deleted-datasets/${id}/restore`, { method: "POST", query });
    datasets.update((known) => [...known, summary]);
    return { view: "data", set: summary.name };
  }, goTo);
  if (!deleted.value?.length) return null;
  return html`
    <details>
      <summary>Deleted data sets (${deleted.value.length})</summary>
      <ul class="rows" aria-label="Deleted data sets">
        ${deleted.value.map(
          (each) => html`
            <li class="row">
              <b class="name grow">${each.name}</b>
              <span class="muted small">${moment(each.deleted_at)}</span>
              <${Button} kind="small" label="Restore ${each.name}" disabled=${restore.busy} onClick=${() => restore.run(each)}>Restore<//>
            </li>`,
        )}
      </ul>
      <${Failure} error=${restore.error} />
    </details>`;
}
