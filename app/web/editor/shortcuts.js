import { Button, Dialog } from "../components/controls.js";
import { useKeys } from "../lib/browser.js";
import { html, useState } from "../lib/preact.js";

const SHORTCUTS = [
  [["Enter"], "Accept the points and go on"],
  [["A", "D"], "Previous or next image"],
  [["Q", "E"], "Previous or next landmark"],
  [["←", "↑", "↓", "→"], "Move a point by 1 px; 10 with Shift, 0.1 with Alt"],
  [["P"], "Place the landmark in the middle of the view"],
  [["S"], "Skip a hidden landmark"],
  [["Delete"], "Remove the point, to place it again"],
  [["Ctrl", "Z"], "Undo; with Shift, redo"],
  [["+", "−", "0"], "Zoom in, out, or to fit. Scroll or pinch to zoom, drag to pan"],
  [["N"], "Show or hide names"],
];

export function markingKeys(marking) {
  const nudge = (dx, dy) => (event) => {
    const step = event.shiftKey ? 10 : event.altKey ? 0.1 : 1;
    marking.nudge(dx * step, dy * step);
  };
  return {
    arrowleft: nudge(-1, 0),
    arrowright: nudge(1, 0),
    arrowup: nudge(0, -1),
    arrowdown: nudge(0, 1),
    q: () => marking.step(-1),
    e: () => marking.step(1),
    p: marking.placeAtCentre,
    s: marking.skip,
    delete: marking.removePoint,
    backspace: marking.removePoint,
    "mod+z": (event) => (event.shiftKey ? marking.redo : marking.undo)?.(),
    "mod+y": marking.redo,
  };
}

export function Shortcuts() {
  const [open, setOpen] = useState(false);
  useKeys({ "?": () => setOpen(true) });
  return html`
    <${Button} kind="quiet roomy-only" icon="keyboard" label="Keyboard shortcuts" onClick=${() => setOpen(true)} />
    ${
      open &&
      html`
      <${Dialog} title="Keyboard shortcuts" onClose=${() => setOpen(false)}>
        <dl class="shortcuts">
          ${SHORTCUTS.map(([keys, text]) => html`<dt>${keys.map((key) => html`<kbd>${key}</kbd>`)}</dt><dd>${text}</dd>`)}
        </dl>
      <//>`
    }`;
}
