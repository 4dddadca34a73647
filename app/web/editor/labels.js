// One image's labels while they are edited. `objects` is a list of lists of points, each [x, y] or null.
import { path } from "../lib/api.js";
import { useLoaded } from "../lib/loading.js";
import { useState } from "../lib/preact.js";
import { useWorkspace } from "../lib/workspace.js";

export const blankObject = (names) => names.map(() => null);

export const withPoint = (objects, object, landmark, point) =>
  objects.with(
    object,
    objects[object].with(landmark, point && point.map((value) => Math.round(value * 100) / 100)),
  );

/** Detected objects in the order of `names`, as points and their confidences. */
export function asSuggestion(detected, names, [xScale, yScale] = [1, 1]) {
  if (!detected.length) return null;
  const byName = detected.map(({ landmarks }) => new Map(landmarks.map((each) => [each.name, each])));
  const table = (cell) =>
    byName.map((found) => names.map((name) => (found.has(name) ? cell(found.get(name)) : null)));
  return {
    objects: table(({ x, y }) => [(x + 0.5) * xScale - 0.5, (y + 0.5) * yScale - 0.5]),
    confidences: table(({ confidence }) => confidence),
  };
}

/** { objects, cleared } as they stand: an edit that is still on its way, else the service's. */
export function useStoredLabels(image) {
  const { api, set, saver } = useWorkspace();
  const load = async (signal) =>
    saver.unsaved(set, image) ?? api.json(path`datasets/${set}/labels`, { query: { image }, signal });
  return useLoaded(load, [set, image]);
}

/**
 * Editing with undo. Every change is saved. An unmarked image shows the suggestion, which is not a label
 * until the first change; `null` in the history stands for the image as it was opened.
 * With `judging`, removing every point says that the image holds no object; otherwise it is unmarked again.
 */
export function useLabels({ image, names, stored, suggestion, judging }) {
  const { set, saver } = useWorkspace();
  const [{ past, present, future }, setHistory] = useState({ past: [], present: null, future: [] });
  const opened = stored?.objects.length ? stored.objects : (suggestion?.objects ?? [blankObject(names)]);

  function labelsOf(edited) {
    const objects = (edited ?? stored.objects).filter((points) => points.some(Boolean));
    return { objects, cleared: !objects.length && (edited ? judging : stored.cleared) };
  }
  function move(history) {
    setHistory(history);
    saver.save({ set, image, landmarks: names, ...labelsOf(history.present) });
    return history.present ?? opened;
  }
  return {
    objects: present ?? opened,
    suggested: !present && opened === suggestion?.objects,
    cleared: stored && labelsOf(present).cleared,
    change: (objects) => move({ past: [...past, present], present: objects, future: [] }),
    undo: past.length
      ? () => move({ past: past.slice(0, -1), present: past.at(-1), future: [present, ...future] })
      : null,
    redo: future.length
      ? () => move({ past: [...past, present], present: future[0], future: future.slice(1) })
      : null,
  };
}
