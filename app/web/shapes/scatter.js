// Two components' scores, on one scale so that distances in the plot are distances in shape.
import { useSize } from "../lib/browser.js";
import { classes as classNames } from "../lib/format.js";
import { html, useLayoutEffect, useMemo, useRef, useState } from "../lib/preact.js";

const MARGIN = 36;
const REACH = 12;
const TURNS = 128;

export const extent = (values) =>
  values.reduce(([low, high], value) => [Math.min(low, value), Math.max(high, value)], [Infinity, -Infinity]);

function placing(xs, ys, { width, height }) {
  const [[left, right], [bottom, top]] = [extent(xs), extent(ys)];
  const scale = Math.min((width - 2 * MARGIN) / (right - left || 1), (height - 2 * MARGIN) / (top - bottom || 1));
  return (x, y) => [width / 2 + (x - (left + right) / 2) * scale, height / 2 - (y - (bottom + top) / 2) * scale];
}

const colourOf = (hue) => (hue === undefined ? "oklch(0.65 0 0)" : `oklch(0.63 0.17 ${hue})`);

/** On a canvas, since tens of thousands of SVG dots would take seconds. */
function paint(canvas, { width, height }, dots, classes) {
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const context = canvas.getContext("2d");
  const radius = dots.length > 2000 ? 1.5 : dots.length > 300 ? 2.5 : 4;
  context.scale(devicePixelRatio, devicePixelRatio);
  context.globalAlpha = dots.length > 2000 ? 0.45 : 0.8;
  // The colours take turns, or the last would seem to own the middle of a dense cloud.
  for (let turn = 0; turn < TURNS; turn++)
    for (const { members, hue } of classes.toReversed()) {
      context.fillStyle = colourOf(hue);
      for (let place = turn; place < members.length; place += TURNS) {
        context.beginPath();
        context.arc(...dots[members[place]], radius, 0, 2 * Math.PI);
        context.fill();
      }
    }
}

/** `axes` are two of { title, scores }. `ringed` objects stand out, and a click on any calls `onOpen(index)`. */
export function Scatter({ axes: [across, up], classes, ringed, nameOf, onOpen }) {
  const [box, canvas] = [useRef(null), useRef(null)];
  const size = useSize(box);
  const [near, setNear] = useState(null);
  const plot = useMemo(() => {
    if (!size) return null;
    const place = placing(across.scores, up.scores, size);
    return { origin: place(0, 0), dots: across.scores.map((x, index) => place(x, up.scores[index])) };
  }, [size, across.scores, up.scores]);
  useLayoutEffect(() => void (plot && paint(canvas.current, size, plot.dots, classes)), [plot, classes]);

  function nearest({ clientX, clientY }) {
    const { left, top } = box.current.getBoundingClientRect();
    let [best, least] = [null, REACH];
    plot?.dots.forEach(([x, y], index) => {
      const away = Math.hypot(x + left - clientX, y + top - clientY);
      if (away < least) [best, least] = [index, away];
    });
    return best;
  }
  const ring = (index, kind) =>
    plot.dots[index] && html`<circle class=${kind} r="8" transform="translate(${plot.dots[index]})" />`;
  return html`
    <div class=${classNames("scatter", near !== null && "near")} ref=${box} role="img" aria-label="${up.title} against ${across.title}"
      onPointerMove=${(event) => setNear(nearest(event))} onPointerLeave=${() => setNear(null)}
      onClick=${(event) => nearest(event) !== null && onOpen(nearest(event))}>
      <canvas ref=${canvas}></canvas>
      ${
        plot &&
        html`
        <svg>
          <path d="M0 ${plot.origin[1]}H${size.width}M${plot.origin[0]} 0V${size.height}" />
          <text x=${size.width - 8} y=${plot.origin[1] - 8} text-anchor="end">${across.title}</text>
          <text x=${plot.origin[0] + 8} y="18">${up.title}</text>
          ${ringed.map((index) => ring(index, "outlier"))}${ring(near, "near")}
        </svg>`
      }
      ${near !== null && html`<div class="banner"><span class="name">${nameOf(near)}</span></div>`}
    </div>
    ${
      classes.length > 1 &&
      html`
      <ul class="legend" aria-label="Colours">
        ${classes.map(
          ({ name, members, hue }) =>
            html`<li class="row compact"><i style=${{ background: colourOf(hue) }}></i><span class="name">${name}</span><span class="muted">${members.length.toLocaleString("en")}</span></li>`,
        )}
      </ul>`
    }`;
}
