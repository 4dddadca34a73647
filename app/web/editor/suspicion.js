// A doubt about one object's labels: { object, kind, landmarks, points, witnesses, why }. `points` are where the
// named landmarks lay when the doubt arose. A doubt about the whole object has a few [name, point] `witnesses`
// instead. Reports of earlier releases may have neither.
import { Button, Notice } from "../components/controls.js";
import { html } from "../lib/preact.js";

const ROUNDING = 0.011; // pixels

const isAt = (point, place) =>
  point && place ? point.every((value, axis) => Math.abs(value - place[axis]) < ROUNDING) : !point && !place;

/** The doubt that a link to the editor carries, if any. */
export function suspectIn({ suspect, object, why }) {
  if (suspect) return JSON.parse(suspect);
  return object || why ? { object: Number(object ?? 0), landmarks: [], why } : null;
}

/** The indices of the doubted landmarks that still lie where they did. */
export function doubtedIn({ object, landmarks, points }, objects, names) {
  const unmoved = (index, place) => !points?.length || isAt(objects[object][index], points[place]);
  return landmarks
    .map((name) => names.indexOf(name))
    .filter((index, place) => index >= 0 && objects[object] && unmoved(index, place));
}

export function isStanding(suspect, objects, names) {
  const { object, landmarks, witnesses = [] } = suspect;
  if (landmarks.length) return doubtedIn(suspect, objects, names).length > 0;
  const unmoved = ([name, point]) =>
    !names.includes(name) || isAt(objects[object][names.indexOf(name)], point);
  return Boolean(objects[object]) && witnesses.every(unmoved);
}

/** Only points that are known to be as the report saw them can be exchanged: else it might undo a repair. */
export function Suspicion({ suspect: { kind, points, why }, doubted, onExchange }) {
  const exchangeable = kind === "exchanged" && doubted.length === 2 && points?.length === 2;
  return html`
    <${Notice} kind="warning">
      <p>${why}</p>
      ${exchangeable && html`<div><${Button} kind="small" icon="swap" onClick=${() => onExchange(...doubted)}>Exchange the two<//></div>`}
    <//>`;
}
