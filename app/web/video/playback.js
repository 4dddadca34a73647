// Frames and their points arrive together, a batch at a time. So any codec plays, and a step is exactly one frame.
import { path } from "../lib/api.js";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "../lib/preact.js";
import { useWorkspace } from "../lib/workspace.js";

const BATCH = 50;
const BATCHES_AHEAD = 2;

async function loadBatch(api, set, job, video, query, range, signal) {
  const [page, pictures] = await Promise.all([
    api.json(path`jobs/${job.id}/tracks`, { query: { ...query, ...range }, signal }),
    // A batch that is all damage has no part, which browsers do not take for a form.
    api
      .request(path`datasets/${set}/frames`, { query: { video: video.name, ...range }, signal })
      .then((reply) => reply.formData().catch(() => new FormData())),
  ]);
  const frames = page.items.map((item) => ({ ...item, picture: pictures.get(`${item.frame}`) }));
  return { frames, skeleton: page.skeleton, tracks: page.tracks };
}

export function useFrames(job, video, query, frame) {
  const { api, set } = useWorkspace();
  const load = (range, signal) => loadBatch(api, set, job, video, query, range, signal);
  return useBatches(load, video.frames, frame, JSON.stringify(query));
}

/**
 * Keeps the batches about `frame` loaded, nearest first. `at(frame)` is undefined until that one has come.
 * A new `identity` starts afresh.
 */
export function useBatches(load, total, frame, identity) {
  const [round, setRound] = useState(0);
  const batches = useMemo(() => new Map(), [identity, round]);
  const [{ error, ...latest }, setLatest] = useState({});
  const current = Math.floor(frame / BATCH);
  const wanted = [...Array(BATCHES_AHEAD + 1).keys(), -1]
    .map((step) => current + step)
    .filter((index) => index >= 0 && index * BATCH < total);
  const missing = wanted.find((index) => !batches.has(index));
  for (const index of batches.keys()) if (Math.abs(index - current) > BATCHES_AHEAD) batches.delete(index);

  useEffect(() => {
    if (missing === undefined) return;
    const controller = new AbortController();
    load({ offset: missing * BATCH, limit: BATCH }, controller.signal).then(
      ({ frames, ...rest }) => batches.set(missing, frames) && setLatest(rest),
      (error) => controller.signal.aborted || setLatest({ error }),
    );
    return () => controller.abort();
  }, [batches, missing]);
  function reload() {
    setLatest({});
    setRound((count) => count + 1);
  }
  return { ...latest, error, reload, at: (each) => batches.get(Math.floor(each / BATCH))?.[each % BATCH] };
}

/** While there is a `speed`, calls `onFrame` with each frame as its time comes. It waits for frames to load. */
export function usePlaying(speed, frame, at, onFrame) {
  const latest = useRef(null);
  latest.current = { frame, at, onFrame };
  useEffect(() => {
    if (!speed) return;
    let before = performance.now();
    let ahead = 0; // seconds by which the clock has passed the frame that is shown
    let request = requestAnimationFrame(function tick(now) {
      const { frame, at, onFrame } = latest.current;
      ahead += (Math.max(0, now - before) / 1000) * speed;
      before = now;
      let due = frame;
      for (; at(due) && at(due + 1) && at(due + 1).time - at(due).time <= ahead; due++)
        ahead -= at(due + 1).time - at(due).time;
      if (!at(due) || !at(due + 1)) ahead = 0;
      if (due !== frame) onFrame((latest.current.frame = due));
      request = requestAnimationFrame(tick);
    });
    return () => cancelAnimationFrame(request);
  }, [speed]);
}

async function decoded(blob) {
  const image = Object.assign(new Image(), { src: URL.createObjectURL(blob), alt: "", draggable: false });
  await image.decode().finally(() => URL.revokeObjectURL(image.src));
  return image;
}

export const paintable = async (blob) => blob && decoded(blob).catch(() => null);

const withPicture = async (frame) => ({ ...frame, picture: await paintable(frame.picture) });

/**
 * The frame to show, once its picture is an <img> that is ready to paint, so that it and its points change together.
 * Until then the last one stays. Frames that pass meanwhile are skipped.
 */
export function useShown(wanted, prepare = withPicture) {
  const [shown, setShown] = useState({});
  const busy = useRef(false);
  useLayoutEffect(() => {
    if (!wanted || wanted === shown.source || busy.current) return;
    busy.current = true;
    prepare(wanted).then((frame) => {
      busy.current = false;
      setShown({ source: wanted, frame });
    });
  }, [wanted, shown]);
  return shown.frame;
}
