// The skeletons in space, to be turned by dragging or with the arrow keys.
import { useSize } from "../lib/browser.js";
import { html, useRef, useState } from "../lib/preact.js";

const TURN = 0.01; // radians to a pixel of dragging
const KEYS = { ArrowLeft: [-15, 0], ArrowRight: [15, 0], ArrowUp: [0, -15], ArrowDown: [0, 15] };
const UPRIGHT = [
  [1, 0, 0],
  [0, 1, 0],
  [0, 0, 1],
];

const dot = (a, b) => a.reduce((sum, value, axis) => sum + value * b[axis], 0);
const mix = (a, p, b, q) => a.map((value, axis) => value * p + b[axis] * q);

/** The screen's right, down and away, after a drag by `across` and `down` pixels. */
function turned([right, below, away], across, down) {
  const spin = (a, b, angle) => [mix(a, Math.cos(angle), b, -Math.sin(angle)), mix(a, Math.sin(angle), b, Math.cos(angle))];
  [right, away] = spin(right, away, across * TURN);
  [below, away] = spin(below, away, down * TURN);
  return [right, below, away];
}

/** `lines` are pairs of places in `points`, which holds null for a point that is missing. */
export const Figure = ({ points, lines, track, names }) => html`
  <g class="figure" style="--hue: ${(track * 137 + 40) % 360}">
    ${lines.map(([a, b]) => points[a] && points[b] && html`<path d="M${points[a].slice(0, 2)}L${points[b].slice(0, 2)}" />`)}
    ${points.map((point, place) => point && html`<circle cx=${point[0]} cy=${point[1]} r="3"><title>${names[place]}</title></circle>`)}
  </g>`;

export function Space({ objects, lines, names, unit }) {
  const surface = useRef(null);
  const size = useSize(surface);
  const [axes, setAxes] = useState(UPRIGHT);
  const pointer = useRef(null);
  // It follows the animals. Its scale only shrinks, so that a limb keeps its length on the screen.
  const reach = useRef(0);
  const all = objects.flatMap(({ points }) => points.filter(Boolean));
  const middle = all.reduce((sum, point) => mix(sum, 1, point, 1 / all.length), [0, 0, 0]);
  reach.current = all.reduce((most, point) => Math.max(most, Math.hypot(...mix(point, 1, middle, -1))), reach.current);
  const scale = size && (0.45 * Math.min(size.width, size.height)) / (reach.current || 1);
  const toScreen = (point) =>
    point && [size.width / 2, size.height / 2].map((centre, axis) => centre + scale * dot(axes[axis], mix(point, 1, middle, -1)));
  const bar = Number((reach.current / 2).toPrecision(1));

  function onPointerMove({ clientX, clientY, buttons }) {
    const from = pointer.current;
    pointer.current = [clientX, clientY];
    if (buttons && from) setAxes((old) => turned(old, clientX - from[0], clientY - from[1]));
  }
  function onPointerDown({ currentTarget, pointerId, clientX, clientY }) {
    currentTarget.setPointerCapture(pointerId);
    pointer.current = [clientX, clientY];
  }
  function onKeyDown(event) {
    if (!KEYS[event.key]) return;
    event.preventDefault();
    event.stopPropagation();
    setAxes((old) => turned(old, ...KEYS[event.key]));
  }
  return html`
    <div class="space" ref=${surface} tabindex="0" role="application" aria-label="The points in space"
      onPointerDown=${onPointerDown} onPointerMove=${onPointerMove} onKeyDown=${onKeyDown}>
      ${
        size &&
        html`
        <svg>
          ${objects.map(({ track, points }) => html`<${Figure} points=${points.map(toScreen)} lines=${lines} track=${track} names=${names} />`)}
          <g class="guides" transform="translate(${size.width - 44} ${size.height - 44})">
            ${[..."xyz"].map((name, axis) => {
              const [x, y] = [axes[0][axis], axes[1][axis]];
              return html`<path d="M0 0L${24 * x} ${24 * y}" /><text x=${33 * x} y=${33 * y}>${name}</text>`;
            })}
          </g>
          ${
            bar > 0 &&
            html`
            <g class="guides" transform="translate(16 ${size.height - 16})">
              <path d="M0 0h${bar * scale}" /><text x=${(bar * scale) / 2} y="-12">${bar} ${unit}</text>
            </g>`
          }
        </svg>`
      }
      <span class="tag">Drag to turn</span>
    </div>`;
}
