// One image's labels while they are edited. `objects` is a list of lists of points, each [x, y] or null.
import { useLoaded } from "../lib/loading.js";
import { useState } from "../lib/preact.js";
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
    const untouched = history.present ? history.present === suggestion?.objects : stored.origin === "model";
    const origin = untouched ? "model" : undefined;
    saver.save({ set, image, landmarks: names, origin, ...labelsOf(history.present) });
    return history.present ?? opened;
  }
  return {
    objects: present ?? opened,
    suggested: !present && opened === suggestion?.objects,
    fromModel: (object) =>
      suggestion?.objects[object]?.some((point) => point && (present ?? opened)[object].includes(point)),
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
