// Pointer events, from a mouse, a pen or fingers, as taps, drags, pans and pinches.
import { useRef } from "../lib/preact.js";

const TAP_SLACK = { mouse: 3, pen: 5, touch: 8 }; // pixels that a tap may wander
const DOUBLE_TAP_MS = 350;

const distance = ([ax, ay], [bx, by]) => Math.hypot(ax - bx, ay - by);
const middle = ([ax, ay], [bx, by]) => [(ax + bx) / 2, (ay + by) / 2];

export function positionIn(event) {
  const { left, top } = event.currentTarget.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

/**
 * Event handlers for an element. `grab(position, event)` may return { move(position), drop(), cancel() } to take
 * the drag, and with `tap()` the click too. Otherwise dragging calls `carry(from, to, factor)`, as does pinching, and
 * a click calls `tap(position)`. A double click is one click.
 */
export function useGestures({ grab, tap, carry }) {
  const state = useRef({ pointers: new Map() }).current;
  const { pointers } = state;

  function release(event, completed) {
    if (!pointers.delete(event.pointerId)) return;
    if (state.drag) state.drag[completed && state.moved ? "drop" : "cancel"]();
    if (completed && !state.moved && event.button === 0) {
      if (!state.repeated) (state.drag?.tap ?? tap)(state.start);
      state.lastTap = { time: event.timeStamp, at: state.start };
    }
    state.drag = null;
  }

  // The browser counts a mouse's clicks, but not a finger's.
  const isDoubleTap = ({ pointerType, timeStamp }, start) =>
    pointerType === "touch" &&
    timeStamp - state.lastTap?.time < DOUBLE_TAP_MS &&
    distance(start, state.lastTap.at) <= TAP_SLACK.touch;

  return {
    onPointerDown(event) {
      if (event.button > 1) return;
      event.currentTarget.setPointerCapture(event.pointerId);
      const start = positionIn(event);
      pointers.set(event.pointerId, start);
      state.drag?.cancel();
      const alone = pointers.size === 1;
      state.repeated = isDoubleTap(event, start);
      Object.assign(state, { start, moved: !alone, drag: alone && event.button === 0 && grab(start, event) });
    },
    onMouseDown: ({ detail }) => void (state.repeated = detail > 1),
    onPointerMove(event) {
      const from = pointers.get(event.pointerId);
      const to = positionIn(event);
      if (!from || (!state.moved && distance(to, state.start) <= (TAP_SLACK[event.pointerType] ?? 3))) return;
      state.moved = true;
      const other = [...pointers.values()].find((position) => position !== from);
      pointers.set(event.pointerId, to);
      if (state.drag) state.drag.move(to);
      else if (other)
        carry(middle(from, other), middle(to, other), distance(to, other) / (distance(from, other) || 1));
      else carry(from, to, 1);
    },
    onPointerUp: (event) => release(event, true),
    onPointerCancel: (event) => release(event, false),
  };
}
