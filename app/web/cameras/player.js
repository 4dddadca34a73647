// All views played together, beside the points in space.
import { Button, Pending } from "../components/controls.js";
import { Viewer } from "../components/viewer.js";
import { path } from "../lib/api.js";
import { useKeys } from "../lib/browser.js";
import { html, useEffect, useState } from "../lib/preact.js";
import { useWorkspace } from "../lib/workspace.js";
import { paintable, useBatches, usePlaying, useShown } from "../video/playback.js";
import { Figure, Space } from "./space.js";

const LONG_SIDE = 800;
const USUAL_RATE = 30; // for tracks that have no times

/** A view's pictures by frame. There are none if its video was not given, or has left its data set. */
async function loadPictures(api, { dataset, digest, lag }, start, limit, signal) {
  if (!digest) return new FormData();
  try {
    const video = (await api.json(path`datasets/${dataset}/videos`, { signal })).find((each) => each.digest === digest);
    const query = { video: video?.name, offset: Math.max(0, start + lag), limit, size: LONG_SIDE };
    return video ? await (await api.request(path`datasets/${dataset}/frames`, { query, signal })).formData() : new FormData();
  } catch {
    return new FormData();
  }
}

function useMoments(job, query, index) {
  const { api } = useWorkspace();
  const { cameras, first_frame, frames } = job.result;
  async function load(range, signal) {
    const pictures = Promise.all(cameras.map((view) => loadPictures(api, view, first_frame + range.offset, range.limit, signal)));
    const items = [];
    while (items.length < Math.min(range.limit, frames - range.offset)) {
      const rest = { offset: range.offset + items.length, limit: range.limit - items.length };
      items.push(...(await api.json(path`jobs/${job.id}/points`, { query: { ...query, ...rest }, signal })).items);
    }
    const byView = await pictures;
    const withPictures = (item) => ({
      ...item,
      time: item.time ?? item.frame / USUAL_RATE,
      pictures: byView.map((each, view) => each.get(`${item.frame + cameras[view].lag}`)),
    });
    return { frames: items.map(withPictures) };
  }
  return useBatches(load, frames, index, JSON.stringify(query));
}

function View({ camera, picture, objects, lines, names }) {
  const [width, height] = camera.size;
  const draw = (toScreen) =>
    objects.map(({ track, views }) => {
      const { seen, projected, used } = views[camera.name];
      const [own, answer] = [seen, projected].map((points) => points.map((point) => point && toScreen(point)));
      const stray = (point, place) =>
        point && answer[place] && !used[place] && html`<path class="stray" d="M${answer[place]}L${point}m-4-4l8 8m0-8l-8 8" />`;
      return html`<${Figure} points=${answer} lines=${lines} track=${track} names=${names} />${own.map(stray)}`;
    });
  const tag = html`<span class="tag">${camera.name}${camera.left_out && " (left out)"}</span>`;
  if (picture) return html`<${Viewer} picture=${picture} width=${width} height=${height} label=${camera.name} draw=${draw}>${tag}<//>`;
  const shrink = 400 / Math.max(width, height);
  return html`
    <div class="space">
      <svg viewBox="0 0 ${width * shrink} ${height * shrink}" role="img" aria-label=${camera.name}>${draw((point) => point.map((each) => each * shrink))}</svg>
      ${tag}
    </div>`;
}

/** `frame` is as the job numbers it. */
export function Player({ job, query, frame, setFrame }) {
  const { cameras, landmarks, skeleton, unit, first_frame: first, frames: total } = job.result;
  const [playing, setPlaying] = useState(false);
  const last = first + total - 1;
  const moments = useMoments(job, query, frame - first);
  const at = (each) => moments.at(each - first);
  usePlaying(playing && 1, frame, at, setFrame);
  useEffect(() => void (frame === last && setPlaying(false)), [frame]);
  function stopAt(next) {
    setPlaying(false);
    setFrame(Math.min(Math.max(next, first), last));
  }
  function toggle() {
    if (!playing && frame === last) setFrame(first);
    setPlaying(!playing && total > 1);
  }
  const [back, on] = [-1, 1].map((by) => () => stopAt(frame + by));
  useKeys({ " ": toggle, arrowleft: back, arrowright: on });

  const now = useShown(at(frame), async (each) => ({ ...each, pictures: await Promise.all(each.pictures.map(paintable)) }));
  const shared = now && { objects: now.objects, names: landmarks, lines: skeleton.map((ends) => ends.map((name) => landmarks.indexOf(name))) };
  return html`
    <section class="stage">
      <div class="toolbar">
        <${Button} kind="quiet" icon="previous" label="Previous frame" disabled=${frame === first} onClick=${back} />
        <${Button} kind="quiet" icon=${playing ? "pause" : "play"} label=${playing ? "Pause" : "Play"} onClick=${toggle} />
        <${Button} kind="quiet" icon="next" label="Next frame" disabled=${frame === last} onClick=${on} />
        <span class="muted figures" role="timer" aria-label="Position">${now && (now.image ?? `Frame ${now.frame}`)}</span>
        ${!at(frame) && html`<span class="muted" role="status">Loading…</span>`}
        <input class="grow" type="range" aria-label="Frame" min=${first} max=${last} value=${frame}
          onInput=${({ target }) => stopAt(target.valueAsNumber)} onPointerUp=${({ target }) => target.blur()} />
      </div>
      ${
        now && !moments.error
          ? html`
            <div class="together" style="--columns: ${Math.ceil(Math.sqrt(cameras.length) - 0.5)}">
              <div class="views">
                ${cameras.map((camera, view) => html`<${View} camera=${camera} picture=${now.pictures[view]} ...${shared} />`)}
              </div>
              <${Space} ...${shared} unit=${unit} />
            </div>`
          : html`<${Pending} of=${moments} />`
      }
    </section>`;
}
