// What is drawn over a picture. Each takes the viewer's `toScreen`, so marks keep their size at any zoom.
import { isVisible } from "../lib/doubt.js";
import { classes, grade } from "../lib/format.js";
import { lettering } from "../lib/lettering.js";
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

/** A skeleton's pairs of names, as pairs of indices into `names`. */
export const linksOf = (skeleton, names) =>
  (skeleton ?? []).map((line) => line.map((name) => names.indexOf(name)));

/** Lines between the `points` ([x, y] or null) of one object. `links` are pairs of indices. */
export function Skeleton({ toScreen, points, links }) {
  const lines = links.filter((link) => link.every((index) => points[index]));
  const d = lines.map(([from, to]) => `M${toScreen(points[from])}L${toScreen(points[to])}`).join("");
  return d && html`<g class="skeleton"><path class="rim" d=${d} /><path d=${d} /></g>`;
}

/** `marks` are { point, label, kind, selected, small }. Each is a ring, so that the pixel under it stays visible. */
export function Marks({ toScreen, frame, marks }) {
  const placed = marks.map((mark) => ({
    ...mark,
    at: toScreen(mark.point),
    radius: mark.selected ? 9 : mark.small ? 3 : 5.5,
  }));
  const texts = lettering(placed, frame);
  return placed.map(
    ({ at, radius, label, kind, selected }, index) => html`
      <g class=${classes("point", kind, selected && "selected")} transform="translate(${at})">
        <circle class="rim" r=${radius} /><circle r=${radius} /><circle class="centre" r="1.2" />
        ${texts[index] && html`<text ...${texts[index]}>${label}</text>`}
      </g>`,
  );
}

const Explanation = ({ toScreen, fragments, votes }) => html`
  ${fragments.map((box) => html`<${Outline} toScreen=${toScreen} box=${box} kind="fragment" />`)}
  <path class="votes" d=${votes.map((vote) => `M${toScreen(vote)}h0`).join("")} />`;

function FoundSkeleton({ toScreen, landmarks, skeleton }) {
  const points = landmarks.map((each) => (isVisible(each) ? [each.x, each.y] : null));
  const names = landmarks.map(({ name }) => name);
  return html`<${Skeleton} toScreen=${toScreen} points=${points} links=${linksOf(skeleton, names)} />`;
}

/**
 * The objects of a `detect` reply, with the lines of a `skeleton` and any `further` marks. A hidden point is drawn only
 * while it is selected. A context's only landmark is its root, shown as a box.
 */
export function Detections({ toScreen, frame, objects, skeleton, named, selected, further = [] }) {
  const marks = objects.flatMap(({ landmarks }) =>
    landmarks
      .filter((each) => isVisible(each) || each.name === selected)
      .map((each) => ({
        point: [each.x, each.y],
        kind: isVisible(each) ? grade(each.confidence) : "unseen",
        small: landmarks.length > CROWD,
        selected: each.name === selected,
        label: named || each.name === selected ? `${each.name}${isVisible(each) ? "" : " (hidden)"}` : null,
      })),
  );
  return html`
    ${objects.map(
      ({ landmarks, box, confidence, explanation }) => html`
        ${explanation && html`<${Explanation} toScreen=${toScreen} ...${explanation} />`}
        <${FoundSkeleton} toScreen=${toScreen} landmarks=${landmarks} skeleton=${skeleton} />
        ${landmarks.length === 1 && html`<${Outline} toScreen=${toScreen} box=${box} kind=${grade(confidence)} />`}`,
    )}
    <${Marks} toScreen=${toScreen} frame=${frame} marks=${[...further, ...marks]} />`;
}
