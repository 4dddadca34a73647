// Carries an edit over to labels that were changed elsewhere in the meantime.

const same = (a, b) => JSON.stringify(a ?? null) === JSON.stringify(b ?? null);

/**
 * `edit` is { objects, cleared, landmarks, base }, where `base` is what the service held when it began.
 * Gives the edit as if it had begun from `current`, and whether that `clashes` with someone's work.
 */
export function rebased(edit, current) {
  const { base } = edit;
  // A set without landmarks has no ids yet, and takes the edit's names.
  const landmarks = current.landmarks.length ? current.landmarks : edit.landmarks;
  const sources = base.landmark_ids.length
    ? current.landmark_ids.map((id) => base.landmark_ids.indexOf(id))
    : landmarks.map((name) => edit.landmarks.indexOf(name));
  const reordered = (objects) => objects.map((points) => sources.map((source) => points[source] ?? null));
  const [before, mine, theirs] = [reordered(base.objects), reordered(edit.objects), current.objects];

  const losesPoints = edit.objects.some((points, object) =>
    points.some(
      (point, index) => point && !sources.includes(index) && !same(point, base.objects[object]?.[index]),
    ),
  );
  const untouched = same(before, theirs) && base.cleared === current.cleared;
  const agreed = same(mine, theirs) && edit.cleared === current.cleared;

  // Objects have no identity but their place, so points are merged only while none has come or gone.
  const comparable = before.length === mine.length && before.length === theirs.length;
  const merged = (points, object) =>
    points.map((point, index) => (same(point, before[object][index]) ? theirs[object][index] : point));
  const objects = (comparable ? mine.map(merged) : mine).filter((points) => points.some(Boolean));
  return {
    edit: { ...edit, objects, landmarks, base: current },
    clashes: losesPoints || base.digest !== current.digest || !(untouched || agreed),
  };
}
