// Try: one image, one model, and what it finds.
import { Button, Empty, Failure, Pending, Select, Switch } from "../components/controls.js";
import { DropAnywhere, FileButton } from "../components/drop.js";
import { Findings } from "../components/findings.js";
import { chosenModel, MissingModel, ModelPicker } from "../components/model-picker.js";
import { CROWD, Detections } from "../components/overlays.js";
import { LARGEST_SIDE } from "../components/thumbnail.js";
import { Viewer } from "../components/viewer.js";
import { path } from "../lib/api.js";
import { useWindowEvent } from "../lib/browser.js";
import { pickedFiles } from "../lib/files.js";
import { useLoaded } from "../lib/loading.js";
import { html, useState } from "../lib/preact.js";
import { link } from "../lib/route.js";
import { useWorkspace } from "../lib/workspace.js";
import { CurlLine, Renames, Samples } from "./try-parts.js";

const MOST_OBJECTS = 20; // asked for at a time

/** The reply, with the milliseconds that the service spent on it. */
async function detect(api, route, request) {
  const response = await api.request(route, request);
  const timing = /detect;dur=([\d.]+)/.exec(response.headers.get("Server-Timing"));
  return { ...(await response.json()), milliseconds: timing && Math.round(timing[1]) };
}

function Trial({ choice, upload, onFiles }) {
  const { api } = useWorkspace();
  // Versions differ in their landmarks, so the chosen one is asked for its own.
  const described = useLoaded(
    choice.version && ((signal) => api.json(path`models/${choice.reference}`, { signal })),
    [choice.reference],
  );
  const model = choice.missing ? undefined : choice.version ? described.value : choice.model;
  const { reference } = choice;
  const names = model?.landmarks ?? [];
  const isContext = choice.model?.kind === "context";

  const [switches, setSwitches] = useState({});
  const shown = {
    names: names.length <= CROWD,
    ...switches,
    ...(isContext ? { map: false, candidates: false } : { explain: false }),
  };
  const [picked, choose] = useState(null);
  const chosen = names.includes(picked) ? picked : null;
  const probing = shown.map || shown.candidates;
  const landmark = chosen ?? (probing ? names[0] : null);
  const [most, setMost] = useState(MOST_OBJECTS);

  const query = {
    max_objects: shown.several ? most : null,
    min_confidence: shown.guess ? 0 : null,
    explain: shown.explain || null,
  };
  const route = (action) => path`models/${reference}/${action}`;
  const post = (signal, query) => ({ method: "POST", body: upload.file, query, signal });
  const picture = useLoaded(
    upload && ((signal) => api.blob("preview", post(signal, { size: LARGEST_SIDE }))),
    [upload],
  );
  const readable = model && picture.value && upload;
  const reply = useLoaded(readable && ((signal) => detect(api, route("detect"), post(signal, query))), [
    readable,
    reference,
    ...Object.values(query),
  ]);
  // The service has a limit of its own, which is no fault of the user's.
  const [limited, setLimited] = useState(false);
  if (reply.error?.code === "over_limit" && shown.several && most > 1) {
    setLimited(true);
    setMost(most > MOST_OBJECTS ? most - MOST_OBJECTS : Math.floor(most / 2));
  }
  const candidates = useLoaded(
    readable && shown.candidates && ((signal) => api.json(route("candidates"), post(signal))),
    [readable, reference, shown.candidates],
  );
  const map = useLoaded(
    readable &&
      shown.map &&
      ((signal) => api.blob(route("candidates"), post(signal, { format: "png", landmark, count: 1 }))),
    [readable, reference, shown.map && landmark],
  );

  // The picture stays, and keeps its zoom, while a changed option is answered.
  const [size, setSize] = useState(null);
  if (reply.value && size?.upload !== upload) setSize({ ...reply.value.image, upload });

  const places = candidates.value?.landmarks.find(({ name }) => name === landmark)?.candidates ?? [];
  const further = places.map(({ x, y }, rank) => ({ point: [x, y], kind: "candidate", label: rank + 1 }));
  const draw = (toScreen, frame) => html`
    <${Detections} toScreen=${toScreen} frame=${frame} objects=${reply.value?.objects ?? []} selected=${landmark} skeleton=${model?.skeleton}
      named=${shown.names && !isContext && !probing} further=${further} />`;
  const toggle = (name, label) =>
    html`<${Switch} label=${label} checked=${Boolean(shown[name])} onChange=${(on) => setSwitches({ ...switches, [name]: on })} />`;

  const searching = [reply, map, candidates].some(({ loading }) => loading);
  function stage() {
    if (choice.missing) return html`<div class="empty"><${MissingModel} choice=${choice} /></div>`;
    if (!model && (described.error || !upload)) return html`<${Pending} of=${described} />`;
    if (!upload)
      return html`
        <div class="drop-area">
          <${Empty} icon="image" title="Drop an image to try ${model.name}"
            text="Or paste one. JPEG, PNG, TIFF, HEIC, DICOM, WebP, BMP or PGM. It is not stored.">
            <${FileButton} kind="primary" icon="upload" onFiles=${onFiles}>Choose an image<//>
            <${Samples} model=${model} onFiles=${onFiles} />
          <//>
        </div>`;
    if (size?.upload !== upload) return html`<${Pending} of=${picture.value ? reply : picture} />`;
    return html`
      <${Viewer} picture=${picture.value} layer=${map.value} width=${size.width} height=${size.height}
        label=${upload.name} draw=${draw}>
        ${(searching || reply.value?.objects.length === 0) && html`<div class="banner">${searching ? "Searching…" : "Not found"}</div>`}
      <//>`;
  }

  return html`
    <div class="bench">
      <section class="stage">
        ${
          upload &&
          html`
          <div class="toolbar">
            <h1 class="name grow">${upload.name}</h1>
            <${FileButton} icon="upload" onFiles=${onFiles}>Another image<//>
            <${Button} kind="quiet" icon="close" label="Close the image" onClick=${() => onFiles([])} />
          </div>`
        }
        ${stage()}
      </section>
      <aside class="panel">
        <section class="stack tight">
          <${ModelPicker} choice=${choice} />
          ${model && html`<${Renames} model=${model} />`}
          ${
            isContext
              ? toggle("explain", "Fragments and votes")
              : [
                  toggle("names", "Names"),
                  toggle("map", "Likelihood map"),
                  toggle("candidates", "Candidates"),
                ]
          }
          ${
            probing &&
            html`<${Select} class="small" aria-label="Landmark to look for" value=${landmark} onChange=${choose}
            options=${names.map((name) => [name, name])} />`
          }
          ${toggle("several", "Several objects")}
          ${shown.several && reply.value?.objects.length === most && (limited ? html`<p class="muted small">This service cannot look for many more than ${most}.</p>` : html`<${Button} kind="small" onClick=${() => setMost(most + MOST_OBJECTS)}>Look for more than ${most}<//>`)}
          ${toggle("guess", "Always give a best guess")}
          <${Failure} error=${(size?.upload === upload && reply.error) || map.error || candidates.error} />
        </section>
        <section class="fill">
          ${
            reply.value
              ? html`<${Findings} ...${reply.value} selected=${landmark} onSelect=${(name) => choose(name === chosen ? null : name)} />`
              : !upload && html`<p class="muted">What the model finds is listed here.</p>`
          }
        </section>
        ${reference && html`<${CurlLine} route=${route("detect")} query=${query} upload=${upload} />`}
      </aside>
    </div>`;
}

export function TryView() {
  const workspace = useWorkspace();
  const { usableModels: models, full } = workspace;
  const [upload, setUpload] = useState(null);
  const onFiles = ([first]) => setUpload(first ?? null);
  useWindowEvent("paste", ({ clipboardData: { files } }) => files.length && onFiles(pickedFiles(files)));

  if (!models.length)
    return html`
      <${Empty} icon="try" title="No model to try yet"
        text="Mark about twenty images, or draw one box, and train one.">
        ${full && html`<${Button} kind="primary" href=${link({ view: "data" })}>Add images<//>`}
      <//>`;

  return html`
    <${DropAnywhere} text="Drop an image to try it" onFiles=${onFiles} />
    <${Trial} choice=${chosenModel(workspace)} upload=${upload} onFiles=${onFiles} />`;
}
