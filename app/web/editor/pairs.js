// Pairs of landmarks: the lines of the skeleton, and left and right twins.
import { Button, Failure, Form, Select } from "../components/controls.js";
import { path } from "../lib/api.js";
import { useAction } from "../lib/loading.js";
import { html, useState } from "../lib/preact.js";
import { useWorkspace } from "../lib/workspace.js";

/** Pairs are edited by id, which outlasts a rename elsewhere. */
const byId = (summary, field) =>
  summary[field].map((pair) => pair.map((name) => summary.landmark_ids[summary.landmarks.indexOf(name)]));

const without = (pairs, others) => pairs.filter(([a, b]) => !others.some(([c, d]) => a === c && b === d));

/** `save()` applies what was added and removed here to the set as it is then, so another tab's pairs stay. */
function usePairs(field) {
  const { api, dataset, set } = useWorkspace();
  const [opened] = useState(() => byId(dataset, field));
  const [pairs, setPairs] = useState(opened);
  async function save() {
    const [added, removed] = [without(pairs, opened), without(opened, pairs)];
    if (!added.length && !removed.length) return;
    const now = await api.json(path`datasets/${set}`);
    const named = [...without(byId(now, field), [...removed, ...added]), ...added]
      .map((pair) => pair.map((id) => now.landmarks[now.landmark_ids.indexOf(id)]))
      .filter((pair) => pair.every(Boolean));
    await api.request(path`datasets/${set}/${field}`, { method: "PUT", json: { [field]: named } });
  }
  return { pairs, setPairs, save };
}

/** `sides` name the two ends of a pair, and `next` is the pair that the button adds. */
function Pairs({ label, noun, sides, pairs, setPairs, next }) {
  const { landmarks, landmark_ids } = useWorkspace().dataset;
  const options = landmark_ids.map((id, index) => [id, landmarks[index]]);
  const row = (pair, index) => html`
    <li class="row compact">
      ${sides.map(
        (title, side) => html`
          <${Select} class="grow" aria-label="${title} of ${noun} ${index + 1}" options=${options} value=${pair[side]}
            onChange=${(id) => setPairs(pairs.with(index, pair.with(side, id)))} />`,
      )}
      <${Button} kind="quiet small" icon="trash" label="Remove ${noun} ${index + 1}" onClick=${() => setPairs(pairs.toSpliced(index, 1))} />
    </li>`;
  return html`
    ${pairs.length > 0 && html`<ul class="rows" aria-label=${label}>${pairs.map(row)}</ul>`}
    <div><${Button} icon="plus" disabled=${next.length < 2} onClick=${() => setPairs([...pairs, next])}>Add a ${noun}<//></div>`;
}

export function EditPairs({ onSaved }) {
  const { dataset, datasets } = useWorkspace();
  const ids = dataset.landmark_ids;
  const [lines, twins] = [usePairs("skeleton"), usePairs("twins")];
  const save = useAction(async () => {
    await twins.save();
    await lines.save();
    datasets.reload();
    onSaved();
  });
  const from = Math.max(0, ids.indexOf(lines.pairs.at(-1)?.[1]));
  const nextLine = ids.length > 1 ? [ids[from], ids[(from + 1) % ids.length]] : [];
  const nextTwins = ids.filter((id) => !twins.pairs.flat().includes(id)).slice(0, 2);
  return html`
    <${Form} onSubmit=${save.run}>
      <p class="muted">Lines make a pose easier to check.</p>
      <${Pairs} label="Lines" noun="line" sides=${["Start", "End"]} next=${nextLine} ...${lines} />
      <p class="muted"><b>Left and right.</b> Pair the landmarks that change places in a mirror, the left one first. Training then learns each side from the other.</p>
      <${Pairs} label="Twins" noun="pair" sides=${["Left", "Right"]} next=${nextTwins} ...${twins} />
      <${Failure} error=${save.error} />
      <div class="row end"><${Button} kind="primary" type="submit" disabled=${save.busy}>Save<//></div>
    <//>`;
}
