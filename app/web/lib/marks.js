// Labels as a list of marks, each { points, name, marking }. A marking is { observer, replicate }, or null for the
// first by nobody in particular.

export const markingKey = (marking) => JSON.stringify([marking?.observer ?? "", marking?.replicate || "1"]);

export const marksOf = ({ objects, individuals, markings }) =>
  objects.map((points, object) => ({
    points,
    name: individuals?.[object] ?? null,
    marking: markings?.[object] ?? null,
  }));

export const labelsOf = (marks) => ({
  objects: marks.map(({ points }) => points),
  individuals: marks.map(({ name }) => name),
  markings: marks.map(({ marking }) => marking),
});

export const isPlaced = ({ points }) => points.some(Boolean);

function meanOf(points) {
  const placed = points.filter(Boolean);
  return placed.length ? [0, 1].map((axis) => placed.reduce((sum, point) => sum + point[axis], 0) / placed.length) : null;
}

/** One object for each specimen of stored labels, as reports and results have them. */
export const meansOf = ({ objects, specimens }) =>
  [...new Set(specimens)]
    .map((specimen) => objects.filter((_, object) => specimens[object] === specimen))
    .map((repeats) => repeats[0].map((_, landmark) => meanOf(repeats.map((points) => points[landmark]))));
