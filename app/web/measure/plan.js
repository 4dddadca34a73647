import { path } from "../lib/api.js";
import { useAction, useLoaded } from "../lib/loading.js";
import { useRef } from "../lib/preact.js";
import { useWorkspace } from "../lib/workspace.js";

/** The open set's measurement plan, what it gives on `image`, and the ways to change both. */
export function usePlan(image, onSaved) {
  const { api, set, saver } = useWorkspace();
  const route = path`datasets/${set}/measurements`;
  const query = { image: image.name };
  const plan = useLoaded((signal) => api.json(route, { signal }), [set]);
  const measured = useLoaded(
    (signal) => saver.finish().then(() => api.json(path`datasets/${set}/measured`, { query, signal })),
    [set, image.name],
  );

  // Read again first, so that what another tab has added is not written over.
  async function amend(change) {
    const now = await api.json(route);
    const json = { ...now, ...(typeof change === "function" ? change(now) : change) };
    const saved = await api.json(route, { method: "PUT", json });
    plan.update(() => saved);
  }
  // In turn, since leaving the unit's field and pressing a button come together.
  const queue = useRef(Promise.resolve());
  const action = useAction(async (work) => {
    await (queue.current = queue.current.then(work, work));
    measured.reload();
    onSaved();
  });
  const imageScale = (per_pixel, unit) =>
    action.run(async () => {
      if (unit) await amend({ unit });
      const request = per_pixel === null ? { method: "DELETE" } : { method: "PUT", json: { per_pixel } };
      await api.json(path`datasets/${set}/scale`, { query, ...request });
    });
  return { plan, measured, changes: { ...action, imageScale, plan: (change) => action.run(() => amend(change)) } };
}
