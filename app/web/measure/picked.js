import { Button, Select } from "../components/controls.js";
import { html } from "../lib/preact.js";
import { canAdd } from "./kinds.js";

/** The landmarks chosen so far, and a list to choose from where the picture does not show them. */
export function Picked({ draft, names, onDraft }) {
  const { kind, landmarks } = draft;
  const choices = names.filter((name) => canAdd(kind, landmarks, name));
  return html`
    <ol class="picked" aria-label="Chosen landmarks">${landmarks.map((name) => html`<li class="badge accent">${name}</li>`)}</ol>
    <div class="row">
      <${Select} key=${landmarks.length} class="grow" aria-label="Add a landmark" value="" disabled=${!choices.length}
        options=${[["", "Or choose by name…"], ...choices.map((name) => [name, name])]}
        onChange=${(name) => onDraft({ ...draft, landmarks: [...landmarks, name] })} />
      <${Button} kind="quiet" icon="undo" label="Take back the last landmark" disabled=${!landmarks.length}
        onClick=${() => onDraft({ ...draft, landmarks: landmarks.slice(0, -1) })} />
    </div>`;
}
