// The kinds of measurement: how many landmarks each takes, and how it is asked for and drawn.
import { Skeleton } from "../components/overlays.js";
import { html } from "../lib/preact.js";

export const KINDS = {
  distance: { title: "Distance", least: 2, most: 2, ask: "Click its two landmarks" },
  path: { title: "Path length", least: 2, ask: "Click the landmarks along it, in order" },
  angle: { title: "Angle", least: 3, most: 3, ask: "Click three landmarks, the vertex second" },
  ratio: { title: "Ratio", least: 4, most: 4, ask: "Click the ends of one distance, then of the one to divide by" },
  area: { title: "Area", least: 3, ask: "Click the landmarks round it, in order" },
  centroid_size: { title: "Centroid size", least: 0, ask: "Click its landmarks, or none for all" },
};

export const RULER = { least: 2, most: 2, ask: "Click the two landmarks that lie a known distance apart" };

/** A ratio's two distances may share an end; nothing else passes a landmark twice. */
export function canAdd(kind, picked, name) {
  const { most = Infinity } = KINDS[kind] ?? RULER;
  return picked.length < most && !(kind === "ratio" ? picked.slice(picked.length & 2) : picked).includes(name);
}

/** The lines of a measurement on one object, whose `points` follow `names`. */
export function MeasuredLines({ toScreen, kind, landmarks, names, points }) {
  const corners = landmarks.map((name) => names.indexOf(name));
  const sides = [...corners, ...(kind === "area" ? corners.slice(0, 1) : [])]
    .map((corner, index, all) => [all[index - 1], corner])
    .filter((_, index) => index > 0 && kind !== "centroid_size" && (kind !== "ratio" || index % 2));
  return html`<g class="measured-lines"><${Skeleton} toScreen=${toScreen} points=${points} links=${sides} /></g>`;
}
