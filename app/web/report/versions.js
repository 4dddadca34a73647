import { ConfirmDelete } from "../components/confirm.js";
import { Button, Failure } from "../components/controls.js";
import { path } from "../lib/api.js";
import { moment, percent } from "../lib/format.js";
import { useAction } from "../lib/loading.js";
import { html, useState } from "../lib/preact.js";
import { link } from "../lib/route.js";
import { useWorkspace } from "../lib/workspace.js";
import { Section } from "./parts.js";

const COLUMNS = {
  landmarks: {
    Images: ({ images }) => images,
    Error: ({ error }) => error && `${error.pixels.toFixed(2)} px`,
    "Of span": ({ error }) => error && `${error.percent_of_span.toFixed(2)}%`,
    Found: ({ found }) => (found == null ? null : percent(found)),
  },
  context: {
    Images: ({ images }) => images,
    Used: ({ used }) => used,
    Fragments: ({ fragments }) => fragments?.length,
  },
};

// A phone has room for one figure beside the buttons.
const width = (title) => (title === "Error" || title === "Used" ? null : "roomy-only");

export function Versions({ model, versions, open }) {
  const { api, models, set } = useWorkspace();
  const [doomed, setDoomed] = useState(null);
  const action = useAction((run) => run());
  const { name, aliases } = model;
  const columns = Object.entries(COLUMNS[open.kind ?? "landmarks"]);

  const promote = (version) =>
    api
      .request(path`models/${name}/aliases/production`, { method: "PUT", json: { version } })
      .then(models.reload);
  const demote = (alias) =>
    api.request(path`models/${name}/aliases/${alias}`, { method: "DELETE" }).then(models.reload);
  const download = (version) =>
    api.download(path`models/${name}@${version}/file`, {}, `${name}@${version}.landmarkd`);
  const remove = () => api.request(path`models/${name}@${doomed}`, { method: "DELETE" }).then(models.reload);

  function row({ version, created_at, report, error }) {
    const held = Object.keys(aliases).filter((alias) => aliases[alias] === version);
    return html`
      <tr key=${version} aria-current=${version === open.version || null}>
        <th scope="row">
          <a href=${link({ view: "train", set, model: name, version })}>Version ${version}</a>
          ${held.map((alias) => html`<span class="badge sure">${alias}</span>`)}
        </th>
        ${
          error
            ? html`<td class="text" colspan=${columns.length + 1}>${error}</td>`
            : html`<td class="muted roomy-only">${moment(created_at)}</td>${columns.map(([title, cell]) => html`<td class=${width(title)}>${cell(report ?? {}) ?? "–"}</td>`)}`
        }
        <td>
          <div class="row end">
            ${
              !error &&
              aliases.production !== version &&
              html`
              <${Button} kind="small" label="Promote version ${version}" onClick=${() => action.run(() => promote(version))}>Promote<//>`
            }
            ${held.map(
              (alias) =>
                html`<${Button} kind="small" label="Take ${alias} off version ${version}" onClick=${() => action.run(() => demote(alias))}>${held.length > 1 ? `Demote from ${alias}` : "Demote"}<//>`,
            )}
            <${Button} kind="quiet small" icon="download" label="Export version ${version}" onClick=${() => action.run(() => download(version))} />
            <${Button} kind="quiet small" icon="trash" label="Delete version ${version}" disabled=${held.length > 0} onClick=${() => setDoomed(version)} />
          </div>
        </td>
      </tr>`;
  }
  return html`
    <${Section} title="Versions" text="Callers that ask for ${name} get the promoted version, or the newest if none is promoted.">
      <${Failure} error=${action.error} />
      <div class="scrolls">
        <table aria-label="Versions">
          <thead>
            <tr><th>Version</th><th class="roomy-only">Trained</th>${columns.map(([title]) => html`<th class=${width(title)}>${title}</th>`)}<td></td></tr>
          </thead>
          <tbody>${versions.map(row)}</tbody>
        </table>
      </div>
      ${
        doomed &&
        html`<${ConfirmDelete} title="Delete version ${doomed} of ${name}?" text="This cannot be undone."
        onDelete=${remove} onClose=${() => setDoomed(null)} />`
      }
    <//>`;
}
