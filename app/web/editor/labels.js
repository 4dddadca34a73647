// One image's labels while they are edited. `objects` is a list of lists of points, each [x, y] or null.
import { useLoaded } from "../lib/loading.js";
import { isPlaced, labelsOf, markingKey, marksOf } from "../lib/marks.js";
import { useMemo, useState } from "../lib/preact.js";
import { useWorkspace } from "../lib/workspace.js";

export const blankObject = (names) => names.map(() => null);

export const withPoint = (objects, object, landmark, point) =>
  objects.with(
    object,
    objects[object].with(landmark, point && point.map((value) => Math.round(value * 100) / 100)),
  );

/**
 * { objects, cleared } as they stand. Points that follow other landmarks than `names` are never given: the set
 * was changed elsewhere, and is loaded again.
 */
export function useStoredLabels(image, names) {
  const { set, saver, reloadData } = useWorkspace();
  async function load(signal) {
    const stored = await saver.open(set, image, signal);
    if (!stored.landmarks.length || stored.landmarks.join("\n") === names.join("\n")) return stored;
    reloadData();
  }
  return useLoaded(load, [set, image]);
}

/**
 * Editing with undo. Every change is saved. An unmarked image shows the suggestion, which is not a label
 * until the first change. The history holds { objects, individuals }, and `null` for the image as it was opened.
 * With `judging`, removing every point says that the image holds no object; otherwise it is unmarked again.
 * Only the objects of one marking are edited: the `chosen` one, or else the first.
 */
export function useLabels({ image, names, stored, suggestion, judging, chosen }) {
  const { set, saver } = useWorkspace();
  const [{ past, present, future }, setHistory] = useState({ past: [], present: null, future: [] });
  const marks = stored ? marksOf(stored) : [];
  const marking = chosen === undefined || !marks.length ? (marks[0]?.marking ?? null) : chosen;
  const isOwn = (mark) => markingKey(mark.marking) === markingKey(marking);
  const own = useMemo(() => labelsOf(marks.filter(isOwn)), [stored]);
  const opened = own.objects.length ? own : (suggestion ?? { objects: [blankObject(names)] });
  const namesIn = ({ objects, individuals }) => objects.map((_, object) => individuals?.[object] ?? null);
  const shown = present ?? opened;

  function toStore(edited) {
    const ours = marksOf(edited ?? own).map((mark) => ({ ...mark, marking }));
    const place = marks.some(isOwn) ? marks.findIndex(isOwn) : marks.length;
    const all = marks.filter((mark) => !isOwn(mark)).toSpliced(place, 0, ...ours.filter(isPlaced));
    return { ...labelsOf(all), cleared: !all.length && (edited ? judging : stored.cleared) };
  }
  function move(history) {
    setHistory(history);
    const { present } = history;
    const untouched = present ? present.objects === suggestion?.objects : stored.origin === "model";
    const origin = untouched ? "model" : undefined;
    saver.save({ set, image, landmarks: names, origin, ...toStore(present) });
    return (present ?? opened).objects;
  }
  return {
    objects: shown.objects,
    individuals: namesIn(shown),
    marking,
    markings: marks.map((mark) => mark.marking),
    suggested: !present && opened === suggestion,
    fromModel: (object) =>
      suggestion?.objects[object]?.some((point) => point && shown.objects[object].includes(point)),
    cleared: stored && toStore(present).cleared,
    change: (objects, individuals = shown.individuals) =>
      move({ past: [...past, present], present: { objects, individuals }, future: [] }),
    undo: past.length
      ? () => move({ past: past.slice(0, -1), present: past.at(-1), future: [present, ...future] })
      : null,
    redo: future.length
      ? () => move({ past: [...past, present], present: future[0], future: future.slice(1) })
      : null,
  };
}
