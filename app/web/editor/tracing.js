// Marking with curves. A curve is drawn and corrected by a few handles, and its points follow, evenly spaced.
// One that lacks only some of its points is left to be marked point by point.
import { fewestKnots, gap, nearestOnLine, smoothLine, spacedPoints } from "../lib/curves.js";
import { html, useRef, useState } from "../lib/preact.js";
import { withPoint } from "./labels.js";
import { REACH, useMarking } from "./marking.js";

// Handles are not stored. They are remembered by their curve's first point, so that Undo brings them back.
const placedHandles = new WeakMap();
const foundHandles = new WeakMap();

const at = (points, indices) => indices.map((index) => points[index]);
const isDrawn = (points, curve) => at(points, curve.path).every(Boolean);
const isBlank = (points, curve) => !at(points, curve.points).some(Boolean);
const knotsOf = (points, curve, handles) => [...at(points, curve.before), ...handles, ...at(points, curve.after)];

function handlesOf(points, curve) {
  const first = points[curve.points[0]];
  if (placedHandles.has(first)) return placedHandles.get(first);
  if (!foundHandles.has(first)) {
    const knots = fewestKnots(at(points, curve.path), curve.closed);
    foundHandles.set(first, knots.slice(curve.before.length, knots.length - curve.after.length));
  }
  return foundHandles.get(first);
}

const withPoints = (objects, object, curve, points) =>
  curve.points.reduce((all, index, k) => withPoint(all, object, index, points?.[k] ?? null), objects);

function withHandles(objects, object, curve, handles, { remember = true } = {}) {
  const spaced = spacedPoints(knotsOf(objects[object], curve, handles), curve);
  const changed = withPoints(objects, object, curve, spaced);
  if (remember) placedHandles.set(changed[object][curve.points[0]], handles);
  return changed;
}

/** As withPoint, and the curves that end at the landmark follow it. */
const movingCurves = (curves) => (objects, object, landmark, point) =>
  curves
    .filter((curve) => point && [...curve.before, ...curve.after].includes(landmark) && isDrawn(objects[object], curve))
    .reduce(
      (moved, curve) => {
        const placed = placedHandles.get(objects[object][curve.points[0]]);
        return withHandles(moved, object, curve, placed ?? at(objects[object], curve.points), { remember: placed });
      },
      withPoint(objects, object, landmark, point),
    );

/** { curve, handles, index }: the handle under `spot`, or else a new one on the line there. */
function handleAt(points, curves, spot, reach) {
  const drawn = curves.filter((curve) => isDrawn(points, curve)).map((curve) => ({ curve, handles: handlesOf(points, curve) }));
  const old = drawn.flatMap((each) => each.handles.map((handle, index) => ({ ...each, index, distance: gap(handle, spot) })));
  const fresh = drawn.map(({ curve, handles }) => {
    const { distance, point, piece } = nearestOnLine(knotsOf(points, curve, handles), curve.closed, spot);
    const index = Math.min(piece + 1 - curve.before.length, handles.length);
    return { curve, handles: handles.toSpliced(index, 0, point), index, distance, fresh: true };
  });
  const nearest = (hits) => hits.filter(({ distance }) => distance <= reach).sort((a, b) => a.distance - b.distance)[0];
  return nearest(old) ?? nearest(fresh);
}

/** What useMarking gives, with a row for each curve in place of its points. `curves` are from indexedCurves. */
export function useMarkingWithCurves(labels, names, image, opening, curves) {
  const curveOf = (points, index) =>
    curves.find((curve) => curve.points.includes(index) && (isDrawn(points, curve) || isBlank(points, curve)));
  const marking = useMarking(labels, names, image, opening, { place: movingCurves(curves), isOnLine: curveOf });
  const [trace, setTrace] = useState(null); // { object, curve, draft }: `draft` are too few handles for a line
  const [dragged, setDragged] = useState(null);
  const [touched, touch] = useState(null); // the index of the handle that the arrow keys move
  const latest = useRef(labels);
  latest.current = labels;

  const { object, landmark } = marking;
  const objects = dragged ?? marking.objects;
  const points = objects[object];
  const curve = curveOf(points, landmark);
  const going = curve && trace?.curve === curve.name && trace.object === object ? trace : null;
  const tracing = Boolean(curve && (going || isBlank(points, curve)));
  const lacking = curve && [...curve.before, ...curve.after].find((index) => !points[index]);
  const handles = curve && (isDrawn(points, curve) ? handlesOf(points, curve) : (going?.draft ?? []));
  const rows = [...names.keys()].filter((index) => (curveOf(points, index)?.points[0] ?? index) === index);
  const row = rows.indexOf(curve?.points[0] ?? landmark);

  function select(index) {
    setTrace(null);
    touch(null);
    marking.select(index);
  }
  const goOn = () => select(rows.slice(row + 1).find((index) => !points[index]) ?? -1);
  const erase = () => isBlank(points, curve) || labels.change(withPoints(objects, object, curve, null));

  function addHandle(spot) {
    if (lacking !== undefined || !marking.inside(spot)) return;
    const more = [...handles, spot];
    const isLine = knotsOf(points, curve, more).length > (curve.closed ? 2 : 1);
    if (isLine) labels.change(withHandles(objects, object, curve, more));
    setTrace({ object, curve: curve.name, draft: isLine ? [] : more });
    touch(handles.length);
    marking.select(landmark);
  }

  function onGrab(start, scale, event) {
    const reach = (marking.placing || tracing ? REACH.placing : (REACH[event.pointerType] ?? REACH.mouse)) / scale;
    const hit = handleAt(points, curves, start, reach);
    const isOnHandle = hit && !hit.fresh && hit.distance <= REACH.placing / scale;
    const ofLandmark = !isOnHandle && marking.onGrab(start, scale, event, tracing);
    if (ofLandmark || !hit) return ofLandmark;
    const [x, y] = hit.handles[hit.index];
    const busy = marking.placing || tracing; // then a click places the next point, wherever it is
    let moved = objects;
    if (!busy) {
      select(hit.curve.points[0]);
      touch(hit.fresh ? null : hit.index);
    }
    return {
      move([u, v]) {
        const handles = hit.handles.with(hit.index, [x + u - start[0], y + v - start[1]]);
        setDragged((moved = withHandles(objects, object, hit.curve, handles)));
      },
      drop() {
        latest.current.change(moved);
        setDragged(null);
        if (!busy) touch(hit.index);
      },
      cancel: () => setDragged(null),
      tap: busy ? null : () => {},
    };
  }

  const ofCurve = curve && {
    reveal: null,
    placing: tracing,
    finishCurve: tracing && isDrawn(points, curve) ? goOn : null,
    hint: !tracing
      ? "Drag a handle, or the line between them"
      : lacking !== undefined
        ? html`Place <b class="name">${names[lacking]}</b> first, or skip <b class="name">${curve.name}</b>`
        : html`Click along <b class="name">${curve.name}</b>${curve.before.map((index) => `, from ${names[index]}`)}`,
    onTap: tracing ? addHandle : marking.onTap,
    placeAtCentre: () => tracing && addHandle(marking.centre.current),
    nudge(dx, dy) {
      if (!isDrawn(points, curve) || !handles[touched]) return;
      const [x, y] = handles[touched];
      labels.change(withHandles(objects, object, curve, handles.with(touched, [x + dx, y + dy])));
    },
    removePoint() {
      setTrace(null);
      erase();
    },
    skip() {
      erase();
      goOn();
    },
  };
  return {
    ...marking,
    objects,
    rows,
    row,
    select,
    onGrab,
    curves,
    curve,
    handles,
    curveAt: (index, of = object) => curveOf(objects[of], index),
    step: (by) => select(rows[(Math.max(row, by < 0 ? 0 : -1) + by + rows.length) % rows.length]),
    ...ofCurve,
  };
}

/** The lines of all objects, and the handles of the one that is being edited. */
export function Curves({ toScreen, marking: { objects, object, curves, curve: selected, handles: own } }) {
  const line = (points, curve) => {
    const d = `M${smoothLine(at(points, curve.path), curve.closed).map(toScreen).join("L")}`;
    const dots = at(points, curve.points).map((point) => `M${toScreen(point)}h0`).join("");
    return html`<g class="curve"><path class="rim" d=${d} /><path d=${d} /><path class="dots" d=${dots} /></g>`;
  };
  const handles = curves.flatMap((curve) =>
    curve === selected ? own : isDrawn(objects[object], curve) ? handlesOf(objects[object], curve) : [],
  );
  return html`
    ${objects.map((points) => curves.filter((curve) => isDrawn(points, curve)).map((curve) => line(points, curve)))}
    ${handles.map((handle) => html`<rect class="handle" x="-4" y="-4" width="8" height="8" transform="translate(${toScreen(handle)})" />`)}`;
}
