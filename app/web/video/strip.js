// Confidence over time, which is also the player's slider.
import { grade } from "../lib/format.js";
import { html, useMemo } from "../lib/preact.js";

const LEAST_HEIGHT = 0.12; // so that a frame with no object still shows

export function clock(seconds) {
  const hundredths = Math.round(seconds * 100);
  return `${Math.floor(hundredths / 6000)}:${((hundredths % 6000) / 100).toFixed(2).padStart(5, "0")}`;
}

function bars(parts) {
  const paths = { sure: "", unsure: "", doubtful: "" };
  parts.forEach((value, x) => (paths[grade(value)] += `M${x} 1h1V${(1 - value) * (1 - LEAST_HEIGHT)}h-1z`));
  return Object.entries(paths).map(([kind, d]) => html`<path class=${kind} d=${d} />`);
}

export function ConfidenceStrip({ parts = [], frames, frame, onSeek }) {
  const drawn = useMemo(() => bars(parts), [parts]);
  return html`
    <div class="timeline">
      <svg role="img" aria-label="Confidence over time" viewBox="0 0 ${parts.length || 1} 1" preserveAspectRatio="none">${drawn}</svg>
      <input type="range" aria-label="Frame" min="0" max=${frames - 1} value=${frame}
        onInput=${({ target }) => onSeek(target.valueAsNumber)} onPointerUp=${({ target }) => target.blur()} />
    </div>`;
}
