// An image may be marked several times. The editor shows one marking, so that the others cannot sway the hand.
import { Button, Select } from "../components/controls.js";
import { markingKey, meansOf } from "../lib/marks.js";
import { html, useState } from "../lib/preact.js";
import { isStanding } from "./suspicion.js";

const OBSERVER = "landmarkd.observer";

const distinct = (markings) => [...new Map(markings.map((each) => [markingKey(each), each])).values()];
const titleOf = (marking) => [marking?.observer, `marking ${marking?.replicate || 1}`].filter(Boolean).join(", ");

/** A doubt counts specimens, and is about their means. Gives it for the objects of the marking that is shown. */
export function suspectAmong(suspect, stored, shown, names) {
  const owners = stored?.specimens ?? [];
  if (!suspect || new Set(owners).size === owners.length) return suspect;
  const own = owners.filter((_, object) => markingKey(stored.markings[object]) === markingKey(shown));
  const object = own.indexOf(suspect.object);
  if (object < 0 || !isStanding(suspect, meansOf(stored), names)) return null;
  if (owners.filter((owner) => owner === suspect.object).length < 2) return { ...suspect, object };
  const why = suspect.why && `${suspect.why} That is the mean of several markings: check each.`;
  return { ...suspect, object, why, points: [], witnesses: [] };
}

/** `onChoose(marking)` opens one, which may be new, here and in the next images, and `onChoose()` the first. */
export function Repeats({ labels, onChoose }) {
  const [observer, setObserver] = useState(() => localStorage.getItem(OBSERVER) ?? "");
  const markings = distinct([...labels.markings, labels.marking]);
  const isMarked = labels.objects.flat().some(Boolean) && !labels.suggested;
  if (!isMarked && markings.length < 2) return null;

  function markAgain() {
    localStorage.setItem(OBSERVER, observer);
    const next = { observer: observer.trim(), replicate: "1" };
    while (markings.some((each) => markingKey(each) === markingKey(next))) next.replicate = `${+next.replicate + 1}`;
    onChoose(next);
  }
  function remove() {
    if (isMarked) labels.change([labels.objects[0].map(() => null)], []);
    onChoose();
  }
  return html`
    ${
      markings.length > 1 &&
      html`<div class="row compact">
        <${Select} class="small grow" aria-label="Marking" value=${markingKey(labels.marking)}
          options=${markings.map((each) => [markingKey(each), titleOf(each)])}
          onChange=${(key) => onChoose(markings.find((each) => markingKey(each) === key))} />
        <${Button} kind="quiet small" icon="trash" label="Delete this marking" onClick=${remove} />
      </div>`
    }
    ${
      isMarked &&
      html`<div class="row compact">
        <input class="small grow" aria-label="Observer" placeholder="By whom? (optional)" maxlength="100" autocomplete="off"
          spellcheck=${false} value=${observer} onInput=${({ target }) => setObserver(target.value)} />
        <${Button} kind="small" icon="copy" title="Repeat it without seeing these points. The mean counts." onClick=${markAgain}>Mark again<//>
      </div>`
    }`;
}
