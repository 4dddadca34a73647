// What a component means: the shapes at its lowest and highest score, each over the mean shape,
// with the grid that the thin-plate spline bends from one into the other.
import { linksOf } from "../components/overlays.js";
import { indexedCurves } from "../lib/curves.js";
import { html } from "../lib/preact.js";
import { extent } from "./scatter.js";

export const MAGNIFICATIONS = [1, 2, 5, 10];
const PLAIN = 0.08; // the score from which a change of shape is easy to see

/** The least magnification under which a component's ends differ plainly from the mean. */
export const magnificationFor = ({ scores }) =>
  MAGNIFICATIONS.find((times) => times * Math.max(...extent(scores).map(Math.abs)) >= PLAIN) ?? MAGNIFICATIONS.at(-1);

/** `shapes` is the overview, and `component` one of its components. */
export function AxisEnds({ shapes, component, times, skeleton, gridded }) {
  const [{ mean, landmarks }, { name: title, scores }] = [shapes, component];
  const moved = (points, axis, score) => points.map((point, index) => point.map((value, k) => value + times * score * axis[index][k]));
  const ends = extent(scores).map((score) => ({
    score,
    points: moved(mean, component.axis, score),
    grid: gridded ? shapes.grid.map((row, index) => moved(row, component.grid[index], score)) : [],
  }));
  const all = ends.flatMap(({ points, grid }) => [...points, ...grid.flat()]);
  const [[left, right], [top, bottom]] = [0, 1].map((k) => extent(all.map((point) => point[k])));
  const margin = (gridded ? 0.02 : 0.08) * Math.max(right - left, bottom - top);
  const viewBox = [left - margin, top - margin, right - left + 2 * margin, bottom - top + 2 * margin].join(" ");
  const links = linksOf(skeleton, landmarks).filter((link) => !link.includes(-1));
  const dots = (points) => points.map((point) => `M${point}h0`).join("");
  const runs = [...links, ...indexedCurves(shapes.curves, landmarks).map(({ path, closed }) => (closed ? [...path, path[0]] : path))];
  const lines = (points) => runs.map((run) => `M${run.map((index) => points[index]).join("L")}`).join("");
  const mesh = (rows) => [...rows, ...rows[0].map((_, column) => rows.map((row) => row[column]))].map((line) => `M${line.join("L")}`).join("");
  return html`
    <div class="pair">
      ${ends.map(
        ({ score, points, grid }, end) => html`
          <figure class="shape-end ${mean.length > 40 ? "dense" : ""}">
            <svg viewBox=${viewBox} role="img" aria-label="The shape at the ${end ? "highest" : "lowest"} ${title}">
              ${gridded && html`<path class="mesh" d=${mesh(grid)} />`}
              <g class="mean"><path d=${lines(mean)} /><path class="dots" d=${dots(mean)} /></g>
              <path d=${lines(points) + points.map((point, index) => `M${mean[index]}L${point}`).join("")} />
              <path class="dots" d=${dots(points)} />
            </svg>
            <figcaption class="muted small figures">${title} = ${score.toPrecision(2)}</figcaption>
          </figure>`,
      )}
    </div>`;
}
