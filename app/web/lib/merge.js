// Carries an edit over to labels that were changed elsewhere in the meantime.
import { isPlaced, labelsOf, markingKey, marksOf } from "./marks.js";

const asText = (value) => JSON.stringify(value ?? null, (key, each) => (key === "marking" ? markingKey(each) : each));
const same = (a, b) => asText(a) === asText(b);
const inOneMarking = (a, b) => markingKey(a.marking) === markingKey(b.marking);
const gap = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

/** The distances between the landmarks that both objects have. */
export const gapsBetween = (ours, theirs) =>
  ours.flatMap((point, index) => (point && theirs[index] ? gap(point, theirs[index]) : []));

/**
 * Objects have no identity but where they lie. Gives the counterpart among `later` of each of `earlier`, closest
 * pairs first: one that has kept a point, or has moved by less than half its size.
 */
function counterparts(earlier, later) {
  const pairs = earlier.flatMap((old) => {
    const points = old.points.filter(Boolean);
    const reach = Math.max(...points.map((point) => gap(point, points[0]))) / 2;
    return later.flatMap((now) => {
      const gaps = gapsBetween(old.points, now.points).sort((a, b) => a - b);
      return gaps[0] <= reach && inOneMarking(old, now) ? { old, now, gap: gaps[(gaps.length - 1) >> 1] } : [];
    });
  });
  const [matches, taken] = [new Map(), new Set()];
  for (const { old, now } of pairs.sort((a, b) => a.gap - b.gap))
    if (!matches.has(old) && !taken.has(now)) {
      matches.set(old, now);
      taken.add(now);
    }
  return matches;
}

/** What I changed is mine, and the rest theirs. */
function mergedObject(old, mine, theirs) {
  const pick = (before, ours, others) => (same(before, ours) ? others : ours);
  return {
    points: mine.points.map((point, index) => pick(old.points[index], point, theirs.points[index])),
    name: pick(old.name, mine.name, theirs.name),
    marking: mine.marking,
  };
}

/** Each is a list of marks. An object that either has added stays. */
function merged(before, mine, theirs) {
  const [inMine, inTheirs] = [counterparts(before, mine), counterparts(before, theirs)];
  const added = (objects, matches) => objects.filter((each) => ![...matches.values()].includes(each));
  const [myNew, theirNew] = [added(mine, inMine), added(theirs, inTheirs)];
  const twice = counterparts(myNew, theirNew); // both have marked the same specimen
  const olds = new Map([...inMine].map(([old, now]) => [now, old]));
  const kept = mine.flatMap((object) => {
    const old = olds.get(object);
    const other = old ? inTheirs.get(old) : twice.get(object);
    if (other) return mergedObject(old ?? { points: [] }, object, other);
    return same(old, object) ? [] : object;
  });
  const others = added(theirNew, twice).map((mark) => ({
    ...mark,
    name: kept.some((each) => each.name === mark.name && inOneMarking(each, mark)) ? null : mark.name,
  }));
  return [...kept, ...others].filter(isPlaced);
}

/**
 * `edit` is { objects, individuals, markings, cleared, landmarks, base }, where `base` is what the service held when it began.
 * Gives the edit as if it had begun from `current`, and whether that `clashes` with someone's work.
 */
export function rebased(edit, current) {
  const { base } = edit;
  // A set without landmarks has no ids yet, and takes the edit's names.
  const landmarks = current.landmarks.length ? current.landmarks : edit.landmarks;
  const sources = base.landmark_ids.length
    ? current.landmark_ids.map((id) => base.landmark_ids.indexOf(id))
    : landmarks.map((name) => edit.landmarks.indexOf(name));
  const reordered = (points) => sources.map((source) => points[source] ?? null);
  const named = (labels, arrange) =>
    marksOf(labels)
      .map((mark) => ({ ...mark, points: arrange(mark.points) }))
      .filter(isPlaced);
  const [before, mine, theirs] = [
    named(base, reordered),
    named(edit, reordered),
    named(current, (points) => points),
  ];

  const losesPoints = edit.objects.some((points, object) =>
    points.some(
      (point, index) => point && !sources.includes(index) && !same(point, base.objects[object]?.[index]),
    ),
  );
  const untouched = same(before, theirs) && base.cleared === current.cleared;
  const agreed = same(mine, theirs) && edit.cleared === current.cleared;

  const both = untouched || agreed ? mine : merged(before, mine, theirs);
  return {
    edit: {
      ...edit,
      ...labelsOf(both),
      cleared: edit.cleared && !both.length,
      landmarks,
      base: current,
    },
    clashes: losesPoints || !(untouched || agreed),
  };
}
