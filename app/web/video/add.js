// Adding a video: to which data set, and then on to that video.
import { Button, Dialog, Field, Form, NameInput } from "../components/controls.js";
import { DropAnywhere, FileButton } from "../components/drop.js";
import { path } from "../lib/api.js";
import { count } from "../lib/format.js";
import { freshName } from "../lib/models.js";
import { html, useState } from "../lib/preact.js";
import { goTo } from "../lib/route.js";
import { useWorkspace } from "../lib/workspace.js";

function WhichSet({ uploads, onChoose, onClose }) {
  const { datasets, set } = useWorkspace();
  const taken = (name) => datasets.value.some((dataset) => dataset.name === name);
  const check = ({ target }) =>
    target.setCustomValidity(taken(target.value) ? "A data set has this name already." : "");
  return html`
    <${Dialog} title="Add ${uploads.length > 1 ? count(uploads.length, "file") : uploads[0].name}" onClose=${onClose}>
      <${Form} onSubmit=${({ name }) => onChoose(name)}>
        <p class="muted">Frames to mark are picked into the data set, which holds one kind of object.</p>
        <${Field} label="Name of a new data set">
          <${NameInput} name="name" defaultValue=${freshName("videos", datasets.value)} onInput=${check} />
        <//>
        <div class="row wrap end">
          <${Button} onClick=${() => onChoose(set)}><span class="name">Add to ${set}</span><//>
          <${Button} kind="primary" type="submit">Add to a new set<//>
        </div>
      <//>
    <//>`;
}

export function AddVideo({ kind }) {
  const { api, set, upload } = useWorkspace();
  const [waiting, setWaiting] = useState(null);
  function send(target, uploads) {
    setWaiting(null);
    upload.start(target, uploads, async () => {
      const videos = await api.json(path`datasets/${target}/videos`).catch(() => []);
      const sent = videos.find(({ name }) => uploads.some((each) => each.name.normalize() === name));
      if (location.hash.startsWith("#/video")) goTo({ view: "video", set: target, video: sent?.name });
    });
  }
  const onFiles = (uploads) => (set ? setWaiting(uploads) : send("videos-1", uploads));
  return html`
    <${DropAnywhere} text="Drop to add the video" onFiles=${onFiles} />
    <${FileButton} kind=${kind} icon="upload" multiple disabled=${upload.busy} onFiles=${onFiles}>Add a video<//>
    ${waiting && html`<${WhichSet} uploads=${waiting} onChoose=${(target) => send(target, waiting)} onClose=${() => setWaiting(null)} />`}`;
}
