import { useAction } from "../lib/loading.js";
import { html } from "../lib/preact.js";
import { Button, Dialog, Failure } from "./controls.js";

export function ConfirmDelete({ title, text, onDelete, onClose }) {
  const deletion = useAction(async () => {
    await onDelete();
    onClose();
  });
  return html`
    <${Dialog} title=${title} onClose=${onClose}>
      <p>${text}</p>
      <${Failure} error=${deletion.error} />
      <div class="row end">
        <${Button} onClick=${onClose}>Keep<//>
        <${Button} kind="danger" disabled=${deletion.busy} onClick=${deletion.run}>Delete<//>
      </div>
    <//>`;
}
