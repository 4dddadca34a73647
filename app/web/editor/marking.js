// What clicks, drags and keys do to the labels: which landmark is selected, and where it goes.
import { useRef, useState } from "../lib/preact.js";
import { blankObject } from "./labels.js";

// How near, in screen pixels, a press must be to take a point. While placing, close neighbours must stay possible.
export const REACH = { placing: 5, mouse: 14, touch: 26 };

function nearest(objects, [x, y], reach, isOnLine) {
  let best = null;
  objects.forEach((points, object) =>
    points.forEach((point, landmark) => {
      const distance = point && !isOnLine(points, landmark) ? Math.hypot(point[0] - x, point[1] - y) : Infinity;
      if (distance <= (best?.distance ?? reach)) best = { object, landmark, distance };
    }),
  );
  return best;
}

/** Where marking goes on: after the last point. A gap before that was left on purpose. -1 if the end is reached. */
function firstToPlace(points) {
  const next = points.findLastIndex(Boolean) + 1;
  return next < points.length ? next : -1;
}

/** `place` is as withPoint. A point for which `isOnLine(points, landmark)` holds cannot be taken by itself. */
export function useMarking(labels, names, image, opening, { place, isOnLine }) {
  const [choice, choose] = useState(opening);
  const [dragged, setDragged] = useState(null);
  const centre = useRef([0, 0]);
  const latest = useRef(labels); // the press that begins a drag may also end the typing of a name
  latest.current = labels;

  const objects = dragged ?? labels.objects;
  const { individuals } = labels;
  const object = Math.min(choice.object, objects.length - 1);
  const points = objects[object];
  const resumed = labels.fromModel(object) ? -1 : firstToPlace(points); // a model's gaps are hidden points
  const landmark = choice.landmark ?? resumed;
  const placing = points[landmark] === null;

  const select = (landmark) => choose({ object, landmark });
  const nextGap = () => points.findIndex((point, index) => index > landmark && !point);
  const inside = ([x, y]) => x >= -0.5 && y >= -0.5 && x <= image.width - 0.5 && y <= image.height - 0.5;
  const put = (index, point) => labels.change(place(objects, object, index, point));

  /** Goes back or forth in the history, and selects what that changed. */
  const travel = (step) =>
    step &&
    (() => {
      const arrived = step()?.[object];
      const changed = points.map((point, index) => (`${point}` === `${arrived?.[index]}` ? -1 : index));
      choose({ object, landmark: arrived ? changed.find((index) => index >= 0) : null });
    });

  return {
    objects,
    individuals,
    object,
    landmark,
    placing,
    centre,
    reveal: dragged ? null : points[landmark],
    select,
    undo: travel(labels.undo),
    redo: travel(labels.redo),
    selectObject: (object) => choose({ object }),
    inside,

    onTap(point) {
      if (!placing) return select(resumed);
      if (!inside(point)) return;
      put(landmark, point);
      choose({ object, landmark: nextGap(), placed: landmark });
    },
    onGrab(start, scale, { pointerType }, tracing) {
      const busy = placing || tracing;
      const reach = busy ? REACH.placing : (REACH[pointerType] ?? REACH.mouse);
      const hit = nearest(objects, start, reach / scale, isOnLine);
      if (!hit) return null;
      const [x, y] = objects[hit.object][hit.landmark];
      let moved = objects;
      if (!busy) choose(hit); // mending an earlier point does not lose the place in the order
      return {
        move: ([u, v]) =>
          setDragged(
            (moved = place(objects, hit.object, hit.landmark, [x + u - start[0], y + v - start[1]])),
          ),
        drop() {
          latest.current.change(moved);
          setDragged(null);
        },
        cancel: () => setDragged(null),
        tap: busy ? null : () => choose(hit), // while placing, a click beside a point places the next
      };
    },

    placeAtCentre() {
      if (landmark < 0 || !inside(centre.current)) return;
      put(landmark, centre.current);
      select(landmark);
    },
    /** Moves the selected point, or else the one just placed. */
    nudge(dx, dy) {
      const index = points[landmark] ? landmark : choice.placed;
      if (points[index]) put(index, [points[index][0] + dx, points[index][1] + dy]);
    },
    skip() {
      if (landmark < 0) return;
      if (!placing) put(landmark, null);
      select(nextGap());
    },
    removePoint: () => points[landmark] && put(landmark, null),
    exchange: (a, b) => labels.change(objects.with(object, points.with(a, points[b]).with(b, points[a]))),
    /** An image shows an individual once, so taking another object's name exchanges the two. */
    name(name) {
      const exchanged = individuals.map((each) => (name && each === name ? individuals[object] : each));
      if (name !== individuals[object]) labels.change(objects, exchanged.with(object, name));
    },
    addObject() {
      labels.change([...objects, blankObject(names)], individuals);
      choose({ object: objects.length });
    },
    removeObject() {
      const others = objects.length > 1 ? objects.toSpliced(object, 1) : [blankObject(names)];
      labels.change(others, individuals.toSpliced(object, 1));
      choose({ object: 0 });
    },
  };
}
