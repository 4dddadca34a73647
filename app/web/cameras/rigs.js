// Rigs: what the chosen one's calibration says, and making another.
import { ConfirmDelete } from "../components/confirm.js";
import { Button, Failure, Field, Form, NameInput, Notice, Select } from "../components/controls.js";
import { DropAnywhere, FileButton } from "../components/drop.js";
import { JobStatus } from "../components/job.js";
import { path } from "../lib/api.js";
import { count, moment } from "../lib/format.js";
import { isActive } from "../lib/jobs.js";
import { useAction } from "../lib/loading.js";
import { html, useState } from "../lib/preact.js";
import { amendRoute } from "../lib/route.js";
import { useWorkspace } from "../lib/workspace.js";
import { useSending } from "./sending.js";

const BOARDS = [
  ["charuco", "ChArUco board"],
  ["chess", "Chessboard"],
];
const MARKERS = [4, 5, 6, 7].map((bits) => [bits, `${bits} × ${bits}`]);
const isBoardFile = ({ name }) => /(^|\/)(board|config)\.toml$/i.test(name);

function Calibrated({ rigs, rig }) {
  const { api } = useWorkspace();
  const [doomed, setDoomed] = useState(false);
  const ref = `${rig.name}@${rig.version}`;
  const download = useAction(() => api.download(path`rigs/${ref}/file`, {}, "calibration.toml"));
  const remove = () => api.request(path`rigs/${ref}`, { method: "DELETE" }).then(rigs.reload);
  const fitOf = (name) => rig.report?.cameras.find((each) => each.name === name);
  return html`
    <div class="row compact">
      <${Select} class="grow" aria-label="Rig" value=${rig.name} onChange=${(name) => amendRoute({ rig: name })}
        options=${rigs.value.map((each) => [each.name, `${each.name}, version ${each.version} · ${moment(each.created_at)}`])} />
      <${Button} icon="download" label="Download calibration.toml" onClick=${download.run} />
      <${Button} icon="trash" label="Delete this version" onClick=${() => setDoomed(true)} />
    </div>
    <table aria-label="Cameras">
      <thead><tr><th>Camera</th><th>Picture</th><th>Boards used</th><th>Error (px)</th></tr></thead>
      <tbody>
        ${rig.cameras.map(
          ({ name, size }) => html`
            <tr><th>${name}</th><td>${size.join(" × ")}</td><td>${fitOf(name)?.used}</td><td>${fitOf(name)?.error.toFixed(2)}</td></tr>`,
        )}
      </tbody>
    </table>
    ${rig.report?.warnings.map((warning) => html`<${Notice} kind="warning">${warning}<//>`)}
    <${Failure} error=${download.error} />
    ${
      doomed &&
      html`<${ConfirmDelete} title="Delete ${ref}?" onDelete=${remove} onClose=${() => setDoomed(false)}
      text="Points that were made with it stay." />`
    }`;
}

function BoardFields() {
  const [kind, setKind] = useState("charuco");
  const across = kind === "charuco" ? "Squares" : "Inner corners";
  const length = (name) => html`<input name=${name} type="number" min="0" step="any" required />`;
  return html`
    <${Select} aria-label="Board" value=${kind} options=${BOARDS} onChange=${setKind} />
    <div class="pairs">
      <${Field} label="${across} across"><input name="board_x" type="number" min="3" required /><//>
      <${Field} label="${across} down"><input name="board_y" type="number" min="3" required /><//>
      <${Field} label="Side of a square">${length("square_length")}<//>
      ${
        kind === "charuco" &&
        html`
        <${Field} label="Side of a marker">${length("marker_length")}<//>
        <${Field} label="Bits of a marker"><${Select} name="marker_bits" options=${MARKERS} /><//>`
      }
    </div>`;
}

function Calibrate({ rigs, rig, last }) {
  const { api } = useWorkspace();
  const [uploads, setUploads] = useState([]);
  const [name, setName] = useState(rig?.name ?? "rig");
  const sending = useSending("calibrate", (job) => {
    setUploads([]);
    return { rig: job.model };
  });
  const boardFile = uploads.find(isBoardFile);
  function calibrate({ unit, ...fields }) {
    const board = boardFile ? null : Object.fromEntries(Object.entries(fields).map(([key, text]) => [key, Number(text)]));
    const described = boardFile ? [{ ...boardFile, field: "board" }] : [];
    sending.run({ rig: name, unit: unit || null, board }, [...described, ...uploads.filter((each) => each !== boardFile)]);
  }
  const adopt = useAction(async ([{ file }]) => {
    const body = new FormData();
    body.append("file", file);
    await api.request(path`rigs/${name}/versions`, { method: "POST", body });
    rigs.reload();
    return { rig: name };
  }, amendRoute);
  if (last && isActive(last)) return html`<${JobStatus} job=${last} title="Calibration" />`;
  return html`
    <${Form} onSubmit=${calibrate}>
      <${DropAnywhere} text="Drop the folder of the board's pictures" onFiles=${setUploads} />
      <p class="muted">Show a printed board to all cameras, in twenty or more poses. Give a folder with a subfolder of pictures, or a video, for each camera.</p>
      <${Field} label="Name of the rig"><${NameInput} value=${name} onInput=${({ target }) => setName(target.value)} /><//>
      <div class="row wrap even">
        <${FileButton} kind=${!rig && !uploads.length && "primary"} icon="folder" folder onFiles=${setUploads}>Choose the folder<//>
        <${FileButton} icon="upload" disabled=${adopt.busy} onFiles=${adopt.run}>Import a calibration.toml<//>
      </div>
      ${
        uploads.length > 0 &&
        html`
        <p>${count(uploads.length, "file")}. ${boardFile ? `${boardFile.name} describes the board.` : "Describe the board:"}</p>
        ${!boardFile && html`<${BoardFields} />`}
        <${Field} label="Unit of the board's lengths"><input name="unit" maxlength="20" placeholder="Such as mm" /><//>
        ${sending.busy && html`<progress value=${sending.share} aria-label="Sending"></progress>`}
        <${Button} kind="primary" type="submit" disabled=${sending.busy}>Calibrate<//>`
      }
      <${Failure} error=${sending.error ?? adopt.error} />
      ${last && !(rig?.created_at > last.created_at) && html`<${JobStatus} job=${last} title="Calibration" />`}
    <//>`;
}

export const Rigs = (props) => html`
  <section class="stack">
    <h2>1. Calibrate the cameras</h2>
    ${props.rig && html`<${Calibrated} ...${props} /><h2>Calibrate again</h2>`}
    <${Calibrate} ...${props} />
  </section>`;
