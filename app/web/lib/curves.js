// Curves as smooth lines. The line and its spacing are those of the service (models/shapes/curves.py).

const STEPS = 12; // straight pieces between two knots
const SLACK = { pixels: 0.5, ofLength: 0.004 }; // how far the line through the handles may pass from a point

export const gap = ([ax, ay], [bx, by]) => Math.hypot(ax - bx, ay - by);
const mixed = (a, ofA, b, ofB) => [a[0] * ofA + b[0] * ofB, a[1] * ofA + b[1] * ofB];

/** The API's curves with indices into `names`. `before` and `after` hold the landmark at that end, if any. */
export function indexedCurves(curves, names) {
  const indices = (some) => some.filter(Boolean).map((name) => names.indexOf(name));
  return (curves ?? [])
    .map(({ name, closed, points, start, end }) => ({
      name,
      closed,
      points: indices(points),
      before: indices([start]),
      after: indices([end]),
      path: indices([start, ...points, end]),
    }))
    .filter(({ path }) => !path.includes(-1));
}

/** For each piece between two knots, its points up to and including the second. */
function smoothPieces(given, closed) {
  const knots = closed ? [...given, given[0]] : given;
  const lengths = knots.slice(1).map((knot, k) => gap(knot, knots[k]) || 1e-9);
  const ahead = lengths.map((length, k) => mixed(knots[k + 1], 1 / length, knots[k], -1 / length));
  const leaving = lengths.map((length, k) => {
    const share = length / (length + lengths.at(k - 1));
    return mixed(ahead.at(k - 1), share, ahead[k], 1 - share);
  });
  const arriving = [...leaving.slice(1), leaving[0]];
  if (!closed && lengths.length > 1) {
    leaving[0] = mixed(ahead[0], 2, arriving[0], -1);
    arriving[lengths.length - 1] = mixed(ahead.at(-1), 2, leaving.at(-1), -1);
  }
  return lengths.map((length, k) =>
    Array.from({ length: STEPS + 1 }, (_, step) => {
      const t = step / STEPS;
      const bend = mixed(mixed(leaving[k], 1 - t, arriving[k], -t), 1, ahead[k], 2 * t - 1);
      return mixed(mixed(knots[k], 1 - t, knots[k + 1], t), 1, bend, length * t * (1 - t));
    }),
  );
}

export const smoothLine = (knots, closed) => smoothPieces(knots, closed).flat();

/** { distance, point, piece }: where the line comes nearest to `spot`, and after which knot. */
export const nearestOnLine = (knots, closed, spot) => nearestOn(smoothPieces(knots, closed), spot);

function nearestOn(pieces, spot) {
  let best = { distance: Infinity };
  pieces.forEach((line, piece) =>
    line.slice(1).forEach((to, k) => {
      const from = line[k];
      const along = (spot[0] - from[0]) * (to[0] - from[0]) + (spot[1] - from[1]) * (to[1] - from[1]);
      const share = Math.min(Math.max(along / (gap(from, to) ** 2 || 1), 0), 1);
      const point = mixed(from, 1 - share, to, share);
      if (gap(point, spot) < best.distance) best = { distance: gap(point, spot), point, piece };
    }),
  );
  return best;
}

function travelledAlong(line) {
  let sum = 0;
  return line.map((point, k) => (sum += k && gap(point, line[k - 1])));
}

/** The points of `curve`, at equal distances on the line through `knots`. */
export function spacedPoints(knots, { points, before, path, closed }) {
  const line = smoothLine(knots, closed);
  const travelled = travelledAlong(line);
  const spacing = travelled.at(-1) / (path.length - (closed ? 0 : 1));
  return points.map((_, number) => {
    const stop = Math.min((number + before.length) * spacing, travelled.at(-1));
    const k = travelled.findIndex((each, k) => k > 0 && each >= stop);
    const share = (stop - travelled[k - 1]) / (travelled[k] - travelled[k - 1] || 1);
    return mixed(line[k - 1], 1 - share, line[k], share);
  });
}

/** The fewest of `knots`, with the first and the last, whose line passes close to all the others. */
export function fewestKnots(knots, closed) {
  const slack = Math.max(SLACK.pixels, SLACK.ofLength * travelledAlong(knots).at(-1));
  const chosen = new Set([0, knots.length >> 1, knots.length - 1]);
  for (;;) {
    const kept = knots.filter((_, k) => chosen.has(k));
    const pieces = smoothPieces(kept, closed);
    let piece = -1;
    const misses = knots.map((knot, k) => (chosen.has(k) ? (piece++, 0) : nearestOn([pieces[piece]], knot).distance));
    if (Math.max(...misses) <= slack) return kept;
    chosen.add(misses.indexOf(Math.max(...misses)));
  }
}
