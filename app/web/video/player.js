// The video with its tracks drawn on it.
import { Button, Pending, Select } from "../components/controls.js";
import { Detections } from "../components/overlays.js";
import { Viewer } from "../components/viewer.js";
import { useKeys } from "../lib/browser.js";
import { html, useEffect, useState } from "../lib/preact.js";
import { usePlaying, useShown } from "./playback.js";
import { clock, ConfidenceStrip } from "./strip.js";

const SPEEDS = [0.1, 0.25, 0.5, 1, 2].map((speed) => [speed, `${speed}×`]);
const STATUS = {
  none: "No object in this frame",
  unreadable: "This frame is damaged",
  corrected: "Your labels",
};

function TrackNumbers({ toScreen, objects }) {
  return objects.map(({ track, individual, box }) => {
    const [x, y] = toScreen([box.cx, box.cy]);
    return html`
      <g class="track-number" transform="translate(${x},${y})"><circle r="10" /><text>${track}</text></g>
      ${individual && html`<text class="track-name" x=${x + 13} y=${y}>${individual}</text>`}`;
  });
}

/** `frames` is from useFrames. `onMove` is told of frames that play, and `onStop` of one to stay at. */
export function Player({ video, frames, frame, confidence, playing, setPlaying, onMove, onStop }) {
  const [speed, setSpeed] = useState(1);
  const last = video.frames - 1;
  usePlaying(playing && speed, frame, frames.at, onMove);
  useEffect(() => void (playing && frame === last && onStop(frame)), [frame]);
  function toggle() {
    if (playing) return onStop(frame);
    if (frame === last) onMove(0);
    setPlaying(last > 0);
  }
  const step = (by) => (event) => onStop(Math.min(Math.max(frame + by * (event.shiftKey ? 10 : 1), 0), last));
  useKeys({ " ": toggle, arrowleft: step(-1), arrowright: step(1), a: step(-1), d: step(1) });

  const result = useShown(frames.at(frame));
  const note = frames.at(frame) ? STATUS[result?.status] : "Loading…";
  const draw = (toScreen, size) => html`
    <${Detections} toScreen=${toScreen} frame=${size} objects=${result.objects} skeleton=${frames.skeleton} />
    ${(frames.tracks > 1 || result.objects[0]?.individual) && html`<${TrackNumbers} toScreen=${toScreen} objects=${result.objects} />`}`;
  return html`
    <section class="stage">
      <div class="toolbar">
        <${Button} kind="quiet" icon="previous" label="Previous frame" disabled=${!frame} onClick=${step(-1)} />
        <${Button} kind="quiet" icon=${playing ? "pause" : "play"} label=${playing ? "Pause" : "Play"} onClick=${toggle} />
        <${Button} kind="quiet" icon="next" label="Next frame" disabled=${frame === last} onClick=${step(1)} />
        <span class="muted figures" role="timer" aria-label="Position">
          ${result && `Frame ${result.frame} · ${clock(result.time)}`}
        </span>
        <h1 class="name grow" title=${video.name}>${video.name}</h1>
        <${Select} class="speed" aria-label="Speed" value=${speed} options=${SPEEDS} onChange=${(value) => setSpeed(Number(value))} />
      </div>
      ${
        result && !frames.error
          ? html`
            <${Viewer} picture=${result.picture} width=${video.width} height=${video.height} label=${video.name} draw=${draw}>
              ${note && html`<div class="banner" role="status">${note}</div>`}
            <//>`
          : html`<${Pending} of=${frames} />`
      }
      <${ConfidenceStrip} parts=${confidence} frames=${video.frames} frame=${frame} onSeek=${onStop} />
    </section>`;
}
