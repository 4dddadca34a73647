// A picture to zoom and pan. It alone converts between the screen and the API's coordinates,
// in which (0, 0) is the centre of the top-left pixel.
import { useKeys, useSize } from "../lib/browser.js";
import { classes, percent } from "../lib/format.js";
import { useObjectUrl } from "../lib/loading.js";
import { html, useLayoutEffect, useRef, useState } from "../lib/preact.js";
import { Button } from "./controls.js";
import { positionIn, useGestures } from "./gestures.js";

const MARGIN = 16;
const MOST_ZOOM = 64;
const ZOOM_STEP = 1.5;
const VISIBLE = 48; // screen pixels of the picture that cannot be panned out of sight

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** The picture's top-left corner on the screen, and screen pixels per image pixel. */
function fitted(frame, width, height) {
  const scale = Math.max(
    1e-3,
    Math.min((frame.width - 2 * MARGIN) / width, (frame.height - 2 * MARGIN) / height),
  );
  return { scale, x: (frame.width - width * scale) / 2, y: (frame.height - height * scale) / 2 };
}

/**
 * Shows the blob `picture`, and `layer` over it, as `width` x `height` pixels. `draw(toScreen, frame)` gives SVG
 * to lay on top. A blob appears a moment after the drawing, so a moving picture comes as a decoded <img> instead.
 * `onTap(point)` and `onGrab(point, scale, event)` are as in gestures.js, in image coordinates.
 * `centre.current` is set to the point in the middle of the view. The point `reveal` is brought into sight.
 */
export function Viewer({
  picture,
  layer,
  width,
  height,
  label,
  cursor,
  draw,
  onTap,
  onGrab,
  centre,
  reveal,
  children,
}) {
  const surface = useRef(null);
  const frame = useSize(surface);
  const [moved, setMoved] = useState(null);
  const decoded = picture instanceof Image;
  const urls = [useObjectUrl(!decoded && picture), useObjectUrl(layer)];

  const fit = fitted(frame ?? { width, height }, width, height);
  const { scale, x, y } = moved ?? fit;
  const toScreen = ([u, v]) => [x + (u + 0.5) * scale, y + (v + 0.5) * scale];
  const toImage = ([left, top]) => [(left - x) / scale - 0.5, (top - y) / scale - 0.5];
  const middle = frame ? [frame.width / 2, frame.height / 2] : [0, 0];
  if (centre) centre.current = toImage(middle);

  /** Moves what is at `from` to `to`, magnified by `factor`. */
  const carry = (from, to, factor) =>
    setMoved((last) => {
      const old = last ?? fit;
      const scale = clamp(old.scale * factor, fit.scale / 2, Math.max(MOST_ZOOM, fit.scale));
      const ratio = scale / old.scale;
      return {
        scale,
        x: clamp(to[0] - (from[0] - old.x) * ratio, VISIBLE - width * scale, frame.width - VISIBLE),
        y: clamp(to[1] - (from[1] - old.y) * ratio, VISIBLE - height * scale, frame.height - VISIBLE),
      };
    });
  const zoomIn = () => carry(middle, middle, ZOOM_STEP);
  const zoomOut = () => carry(middle, middle, 1 / ZOOM_STEP);
  const reset = () => setMoved(null);
  useKeys({ "+": zoomIn, "=": zoomIn, "-": zoomOut, 0: reset });
  useLayoutEffect(() => {
    if (!reveal || !moved) return;
    const at = toScreen(reveal);
    if (at.some((value, axis) => Math.abs(value - middle[axis]) > middle[axis])) carry(at, middle, 1);
  }, [reveal]);

  function onWheel(event) {
    event.preventDefault();
    const speed = event.ctrlKey ? 0.01 : 0.002; // a touchpad's pinch comes as small steps with Ctrl
    carry(positionIn(event), positionIn(event), Math.exp(clamp(-event.deltaY * speed, -0.5, 0.5)));
  }

  const gestures = useGestures({
    carry,
    tap: (position) => picture && onTap?.(toImage(position)),
    grab(position, event) {
      const drag = picture && onGrab?.(toImage(position), scale, event);
      return drag && { ...drag, move: (to) => drag.move(toImage(to)) };
    },
  });

  const style = {
    width: `${width}px`,
    height: `${height}px`,
    transform: `translate(${x}px, ${y}px) scale(${scale})`,
  };
  function hold(holder) {
    Object.assign(picture.style, style);
    if (holder && holder.firstChild !== picture) holder.replaceChildren(picture);
  }
  return html`
    <div class="viewer">
      <div class=${classes("surface", cursor, scale >= 4 && "pixels")} ref=${surface} tabindex="0"
        role="application" aria-label=${label} onWheel=${onWheel} ...${gestures}>
        ${
          frame &&
          picture &&
          html`
          ${decoded && html`<div ref=${hold}></div>`}
          ${urls.map((url) => url && html`<img src=${url} alt="" draggable=${false} style=${style} />`)}
          <svg aria-hidden="true">${draw?.(toScreen, frame)}</svg>`
        }
      </div>
      <div class="zoom" role="group" aria-label="Zoom">
        <${Button} kind="quiet" icon="minus" label="Zoom out" onClick=${zoomOut} />
        <span>${percent(scale)}</span>
        <${Button} kind="quiet" icon="plus" label="Zoom in" onClick=${zoomIn} />
        <${Button} kind="quiet" icon="fit" label="Fit to window" onClick=${reset} />
      </div>
      ${children}
    </div>`;
}
