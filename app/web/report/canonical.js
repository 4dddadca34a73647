import { CROWD } from "../components/overlays.js";
import { classes } from "../lib/format.js";
import { lettering } from "../lib/lettering.js";
import { html, useMemo } from "../lib/preact.js";

const [WIDTH, HEIGHT, MARGIN] = [480, 340, 34];
const GOLDEN_ANGLE = 137.5; // neighbours in the list get hues far apart

/** The function that fits `points` into the drawing. */
function fitting(points) {
  const extent = (axis) => {
    const values = points.map((point) => point[axis]).sort((a, b) => a - b);
    return { middle: (values[0] + values.at(-1)) / 2, size: values.at(-1) - values[0] || 1 };
  };
  const [x, y] = [extent(0), extent(1)];
  const scale = Math.min((WIDTH - 2 * MARGIN) / x.size, (HEIGHT - 2 * MARGIN) / y.size);
  return ([u, v]) => [WIDTH / 2 + (u - x.middle) * scale, HEIGHT / 2 + (v - y.middle) * scale];
}

export function CanonicalSpace({ mean, examples, names, focus, onFocus }) {
  const clouds = useMemo(() => {
    const place = fitting([...mean, ...examples.flatMap(({ points }) => points.filter(Boolean))]);
    return mean.map((centre, index) => ({
      centre: place(centre),
      dots: examples.map(({ points }) => (points[index] ? `M${place(points[index])}h0` : "")).join(""),
    }));
  }, [mean, examples]);
  const crowded = names.length > CROWD;
  const labelled = (name) => (!crowded || name === focus ? name : null);
  const marks = clouds.map(({ centre }, index) => ({ at: centre, radius: 5, label: labelled(names[index]) }));
  const texts = lettering(marks, { width: WIDTH, height: HEIGHT });
  return html`
    <svg class=${classes("canonical", focus && "focused", crowded && "dense")} viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img"
      aria-label="The training examples in the canonical space" onPointerLeave=${() => onFocus(null)}>
      ${clouds.map(({ centre, dots }, index) => {
        const name = names[index];
        return html`
          <g class=${name === focus ? "focus" : null} style=${{ "--hue": index * GOLDEN_ANGLE }} onPointerEnter=${() => onFocus(name)}>
            <path d=${dots} />
            <g transform="translate(${centre})">
              <circle r=${crowded ? 1.5 : 2} />${texts[index] && html`<text ...${texts[index]}>${name}</text>`}
            </g>
          </g>`;
      })}
    </svg>`;
}
