import { Button, Failure, Form, Select } from "../components/controls.js";
import { path } from "../lib/api.js";
import { useAction } from "../lib/loading.js";
import { html, useState } from "../lib/preact.js";
import { useWorkspace } from "../lib/workspace.js";

/** Edits the pairs of landmarks between which lines are drawn. */
export function EditSkeleton({ onSaved }) {
  const { api, dataset, set, datasets } = useWorkspace();
  const names = dataset.landmarks;
  const [lines, setLines] = useState(dataset.skeleton);
  const save = useAction(async () => {
    await api.request(path`datasets/${set}/skeleton`, { method: "PUT", json: { skeleton: lines } });
    datasets.reload();
    onSaved();
  });
  function add() {
    const from = Math.max(0, names.indexOf(lines.at(-1)?.[1]));
    setLines([...lines, [names[from], names[(from + 1) % names.length]]]);
  }

  const options = names.map((name) => [name, name]);
  const row = (line, index) => html`
    <li class="row compact">
      ${["Start", "End"].map(
        (end, side) => html`
          <${Select} class="grow" aria-label="${end} of line ${index + 1}" options=${options} value=${line[side]}
            onChange=${(name) => setLines(lines.with(index, line.with(side, name)))} />`,
      )}
      <${Button} kind="quiet small" icon="trash" label="Remove line ${index + 1}" onClick=${() => setLines(lines.toSpliced(index, 1))} />
    </li>`;
  return html`
    <${Form} onSubmit=${save.run}>
      <p class="muted">Lines make a pose easier to check. They do not change what a model learns.</p>
      <ul class="rows" aria-label="Lines">${lines.map(row)}</ul>
      <${Failure} error=${save.error} />
      <div class="row">
        <${Button} icon="plus" disabled=${names.length < 2} onClick=${add}>Add a line<//>
        <span class="grow"></span>
        <${Button} kind="primary" type="submit" disabled=${save.busy}>Save<//>
      </div>
    <//>`;
}
