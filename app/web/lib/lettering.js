// Where names go beside their points, so that they cover neither each other nor other points.

const HEIGHT = 14;
const LETTER_WIDTH = 7;
const SIDES = [
  [1, -0.8],
  [-1, -0.8],
  [1, 0.8],
  [-1, 0.8],
  [0, -1.4],
  [0, 1.4],
  [1.3, 0],
  [-1.3, 0],
];

const shared = (a, b) =>
  Math.max(0, Math.min(a.right, b.right) - Math.max(a.left, b.left)) *
  Math.max(0, Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top));

const around = (x, y, width, height) => ({
  left: x - width / 2,
  right: x + width / 2,
  top: y - height / 2,
  bottom: y + height / 2,
});

/** For each mark, { at: [x, y], radius, label }, the attributes of its <text> relative to `at`, or null. */
export function lettering(marks, frame) {
  const room = { left: 0, top: 0, right: frame.width, bottom: frame.height };
  const taken = marks.map(({ at, radius }) => around(...at, 2 * radius, 2 * radius));
  return marks.map(({ at: [x, y], radius, label }) => {
    if (label == null) return null;
    const width = `${label}`.length * LETTER_WIDTH;
    let best;
    for (const side of SIDES) {
      const [dx, dy] = side.map((share) => share * (radius + 4));
      const box = around(x + dx + (Math.sign(dx) * width) / 2, y + dy, width, HEIGHT);
      const outside = width * HEIGHT - shared(box, room);
      const hidden = Math.round(taken.reduce((sum, other) => sum + shared(box, other), outside));
      if (!best || hidden < best.hidden) best = { dx, dy, box, hidden };
      if (!hidden) break;
    }
    taken.push(best.box);
    return { x: best.dx, y: best.dy, "text-anchor": ["end", "middle", "start"][Math.sign(best.dx) + 1] };
  });
}
