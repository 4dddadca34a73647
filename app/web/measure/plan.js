import { path } from "../lib/api.js";
import { useAction, useLoaded } from "../lib/loading.js";
import { useRef } from "../lib/preact.js";
import { useWorkspace } from "../lib/workspace.js";

/**
 * The plan that the spreadsheet of `job` uses, or without one that of the labels; what it gives on `image`; and the
 * ways to change both. Changes go to the open set.
 */
export function usePlan(image, job, onSaved) {
  const { api, set, saver, dataset } = useWorkspace();
  const route = path`datasets/${set}/measurements`;
  const source = job ? path`jobs/${job.id}` : path`datasets/${set}`;
  const query = { image: image.name };
  async function load(signal) {
    const reply = await api.json(`${source}/measurements`, { signal });
    return job ? reply : { plan: reply, landmarks: dataset.landmarks, from_model: [] };
  }
  const used = useLoaded(load, [source, dataset.landmarks_etag]);
  const measured = useLoaded(
    (signal) => saver.finish().then(() => api.json(`${source}/measured`, { query, signal })),
    [source, image.name, image.etag],
  );
  const reload = () => [used.reload(), measured.reload()];

  // Read again first, so that what another tab has added is not written over.
  async function amend(change) {
    const now = await api.json(route);
    await api.json(route, { method: "PUT", json: { ...now, ...(typeof change === "function" ? change(now) : change) } });
  }
  // In turn, since leaving the unit's field and pressing a button come together.
  const queue = useRef(Promise.resolve());
  const action = useAction(async (work) => {
    await (queue.current = queue.current.then(work, work));
    reload();
    onSaved();
  });
  const plan = (change) => action.run(() => amend(change));
  /** A measurement by its name, the `scale` or the `ruler`. The model's must not take its place. */
  const remove = (name) =>
    plan((now) => ({
      ...(name === "scale" || name === "ruler" ? { [name]: null } : { measurements: now.measurements.filter((each) => each.name !== name) }),
      without: used.value.inherits ? [...new Set([...now.without, name])] : now.without,
    }));
  const imageScale = (per_pixel, unit, ends) =>
    action.run(async () => {
      if (unit) await amend((now) => ({ unit: now.unit ?? unit }));
      const request = per_pixel === null ? { method: "DELETE" } : { method: "PUT", json: { per_pixel, unit, ends } };
      await api.json(path`datasets/${set}/scale`, { query, ...request });
    });
  return { used, measured, reload, changes: { ...action, imageScale, plan, remove } };
}
