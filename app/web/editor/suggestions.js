// A model's points in the editor.
import { isVisible } from "../lib/doubt.js";
import { gapsBetween } from "../lib/merge.js";

/**
 * Detected objects in the order of `names`: their points, the points' confidences, their
 * `individuals`, which are `hidden`, and the
 * `confidence` of the least likely object. A hidden point is no label, so it is left out.
 */
export function asSuggestion(detected, names, [xScale, yScale] = [1, 1]) {
  const shown = detected.filter(({ landmarks }) =>
    landmarks.some((each) => isVisible(each) && names.includes(each.name)),
  );
  if (!shown.length) return null;
  const byName = shown.map(({ landmarks }) => new Map(landmarks.map((each) => [each.name, each])));
  const table = (cell) =>
    byName.map((found) => names.map((name) => (found.has(name) ? cell(found.get(name)) : null)));
  return {
    objects: table((each) =>
      isVisible(each) ? [(each.x + 0.5) * xScale - 0.5, (each.y + 0.5) * yScale - 0.5] : null,
    ),
    individuals: shown.map(({ individual }) => individual ?? null),
    confidences: table(({ confidence }) => confidence),
    hidden: table((each) => !isVisible(each)),
    confidence: Math.min(...shown.map(({ confidence }) => confidence)),
  };
}

/** The mean distance over the landmarks that both objects have. */
function distance(ours, theirs) {
  const gaps = gapsBetween(ours, theirs);
  return gaps.length ? gaps.reduce((sum, gap) => sum + gap) / gaps.length : Infinity;
}

/**
 * `objects` with the one at `index` replaced by its counterpart among `found`, or null if it has none.
 * Closest pairs are matched first, so no object takes another's points. An image with no points takes all.
 */
export function withFound(objects, index, found) {
  if (!objects.flat().some(Boolean)) return found;
  const pairs = objects
    .flatMap((ours, object) => found.map((theirs) => ({ object, theirs, gap: distance(ours, theirs) })))
    .sort((a, b) => (a.gap === b.gap ? 0 : a.gap - b.gap));
  const matches = new Map();
  for (const { object, theirs } of pairs)
    if (!matches.has(object) && ![...matches.values()].includes(theirs)) matches.set(object, theirs);
  return matches.has(index) ? objects.with(index, matches.get(index)) : null;
}
