// Who is who: name the tracks, go to doubtful crossings, and exchange or join two tracks.
import { Button, Confidence, Failure, Select } from "../components/controls.js";
import { path } from "../lib/api.js";
import { useAction, useLoaded } from "../lib/loading.js";
import { html, useRef, useState } from "../lib/preact.js";
import { useWorkspace } from "../lib/workspace.js";
import { Moments } from "./moments.js";

/** `onChanged` is called after each edit. `change.run(edit)` makes one, and without an edit undoes the last. */
export function useIdentities(job, video, onChanged) {
  const { api } = useWorkspace();
  const route = path`jobs/${job.id}/tracks/identities`;
  const revision = useRef(null);
  const noted = (reply) => ((revision.current = reply.revision), reply);
  const loaded = useLoaded((signal) => api.json(route, { query: { video: video.digest }, signal }).then(noted), []);
  async function send(json) {
    const query = { video: video.digest, revision: revision.current };
    try {
      const reply = noted(await api.json(json ? route : `${route}/undo`, { method: "POST", query, json }));
      loaded.update(() => reply);
    } catch (error) {
      loaded.reload();
      throw error;
    } finally {
      onChanged();
    }
  }
  // In turn, since leaving a name's field and pressing a button come together.
  const queue = useRef(Promise.resolve());
  const change = useAction((edit) => (queue.current = queue.current.catch(() => {}).then(() => send(edit))));
  return { ...loaded, change };
}

function summary({ action, tracks, frame, track, individual }) {
  if (action === "name") return individual ? `Named ${track} ${individual}` : `Took the name from ${track}`;
  return action === "join" ? `Joined ${tracks[1]} to ${tracks[0]}` : `Exchanged ${tracks.join(" and ")} from frame ${frame}`;
}

export function WhoIsWho({ identities: { value, error, change }, frame, onOpen }) {
  const [chosen, setChosen] = useState([]);
  if (!value) return html`<${Failure} error=${error} />`;
  const { tracks, doubts, edits } = value;
  const numbers = tracks.map(({ track }) => track);
  const fresh = Math.max(0, ...numbers) + 1;
  const options = tracks.map(({ track, individual }) => [track, individual ? `${track} ${individual}` : `Track ${track}`]);
  const one = numbers.includes(chosen[0]) ? chosen[0] : numbers[0];
  const others = [...options.filter(([track]) => track !== one), [fresh, "A new track"]];
  const [other] = others.find(([track]) => track === chosen[1]) ?? others[0];

  const row = ({ track, individual, confidence, first_frame, last_frame }) => html`
    <li class="row" key="${track} ${individual} ${Boolean(change.error)}">
      <button type="button" class="badge" title="Frames ${first_frame} to ${last_frame}" onClick=${() => onOpen(first_frame)}>${track}</button>
      <input class="grow" aria-label="Name of track ${track}" placeholder="No name" maxlength="100" defaultValue=${individual ?? ""}
        onChange=${({ target }) => change.run({ action: "name", track, individual: target.value })} />
      ${individual && html`<${Confidence} value=${confidence} />`}
    </li>`;
  const describe = (doubt) =>
    doubt.kind !== "crossing"
      ? html`<span class="badge unsure">${doubt.kind === "leap" ? `${doubt.tracks} leaps` : "Marked otherwise"}</span>`
      : html`<span class="muted">${doubt.tracks.join(", ")}</span><${Confidence} value=${doubt.confidence} />`;
  return html`
    <ul class="track-names stack tight" aria-label="Tracks">${tracks.map(row)}</ul>
    ${
      tracks.length > 0 &&
      html`
      <div class="pair">
        <${Select} aria-label="Track" value=${one} options=${options} onChange=${(track) => setChosen([Number(track), other])} />
        <${Select} aria-label="Other track" value=${other} options=${others} onChange=${(track) => setChosen([one, Number(track)])} />
      </div>
      <div class="row">
        <${Button} kind="small grow" onClick=${() => change.run({ action: "exchange", tracks: [one, other], frame })}>Exchange from here<//>
        <${Button} kind="small" disabled=${other === fresh} onClick=${() => change.run({ action: "join", tracks: [one, other] })}>Join<//>
      </div>`
    }
    ${
      edits.length > 0 &&
      html`
      <div class="row small">
        <span class="muted grow" role="status">${summary(edits.at(-1))}</span>
        <${Button} kind="small" icon="undo" disabled=${change.busy} onClick=${() => change.run()}>Undo<//>
      </div>`
    }
    <${Failure} error=${change.error} />
    ${doubts.length > 0 && html`<h2>Doubtful crossings first</h2>`}
    <${Moments} label="Crossings" moments=${doubts} frame=${frame} describe=${describe}
      onOpen=${(at, doubt) => [setChosen(doubt.tracks), onOpen(at)]} />`;
}
