// What is drawn over a picture. Each takes the viewer's `toScreen`, so marks keep their size at any zoom.
import { classes, grade } from "../lib/format.js";
import { html } from "../lib/preact.js";

/** With more landmarks than this, names and full-size marks would hide the picture. */
export const CROWD = 30;

/** A box's corners. Rotation is counter-clockwise as seen, and y points down. */
export function boxOutline({ cx, cy, width, height, rotation = 0 }) {
  const [cos, sin] = [Math.cos, Math.sin].map((part) => part((rotation * Math.PI) / 180));
  const corner = (u, v) => [
    cx + (u * width * cos + v * height * sin) / 2,
    cy + (v * height * cos - u * width * sin) / 2,
  ];
  return [corner(-1, -1), corner(1, -1), corner(1, 1), corner(-1, 1)];
}

export function Outline({ toScreen, box, kind }) {
  const points = boxOutline(box).map(toScreen).join(" ");
  return html`<g class="outline ${kind}"><polygon class="rim" points=${points} /><polygon points=${points} /></g>`;
}

/** A ring, so that the pixel under it stays visible. */
export function Point({ toScreen, point, label, kind, selected, small }) {
  const radius = selected ? 9 : small ? 3 : 5.5;
  return html`
    <g class=${classes("point", kind, selected && "selected")} transform="translate(${toScreen(point)})">
      <circle class="rim" r=${radius} /><circle r=${radius} /><circle class="centre" r="1.2" />
      ${label != null && html`<text x=${radius + 4} y=${-radius}>${label}</text>`}
    </g>`;
}

const Explanation = ({ toScreen, fragments, votes }) => html`
  ${fragments.map((box) => html`<${Outline} toScreen=${toScreen} box=${box} kind="fragment" />`)}
  <path class="votes" d=${votes.map((vote) => `M${toScreen(vote)}h0`).join("")} />`;

/** One object of a `detect` reply. A context model's only landmark is its root, which is shown as a box. */
export function Detection({ toScreen, object, named, selected }) {
  const { landmarks, box, confidence, explanation } = object;
  return html`
    ${explanation && html`<${Explanation} toScreen=${toScreen} ...${explanation} />`}
    ${landmarks.length === 1 && html`<${Outline} toScreen=${toScreen} box=${box} kind=${grade(confidence)} />`}
    ${landmarks.map(
      ({ name, x, y, confidence }) => html`
        <${Point} toScreen=${toScreen} point=${[x, y]} kind=${grade(confidence)} small=${landmarks.length > CROWD}
          selected=${name === selected} label=${named || name === selected ? name : null} />`,
    )}`;
}
