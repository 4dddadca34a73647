// Cameras: calibrate a rig, triangulate what its cameras saw, then play the result and download it.
import { Reconstruction } from "../cameras/reconstruction.js";
import { Rigs } from "../cameras/rigs.js";
import { Triangulate } from "../cameras/triangulate.js";
import { Pending } from "../components/controls.js";
import { useFollowed } from "../lib/jobs.js";
import { useLoaded } from "../lib/loading.js";
import { html, useEffect } from "../lib/preact.js";
import { useWorkspace, Workspace } from "../lib/workspace.js";

export function CamerasView() {
  const workspace = useWorkspace();
  const { api, route } = workspace;
  const ofKind = (kind, signal) => api.json("jobs", { query: { kind, limit: 50 }, signal });
  const jobs = useFollowed(
    async (signal) => (await Promise.all([ofKind("calibrate", signal), ofKind("triangulate", signal)])).flat(),
    [],
  );
  const rigs = useLoaded((signal) => api.json("rigs", { signal }), []);
  const calibrations = jobs.value?.filter(({ kind }) => kind === "calibrate");
  useEffect(rigs.reload, [calibrations?.[0]?.id, calibrations?.[0]?.status]);
  const waiting = [jobs, rigs].find(({ value }) => !value);
  if (waiting) return html`<${Pending} of=${waiting} />`;

  const runs = jobs.value.filter(({ kind }) => kind === "triangulate");
  const open = runs.find(({ id, status }) => id === route.job && status === "succeeded");
  if (open) return html`<${Reconstruction} key=${open.id} job=${open} />`;

  const [newest] = rigs.value.toSorted((a, b) => Date.parse(b.created_at) - Date.parse(a.created_at));
  const rig = rigs.value.find(({ name }) => name === route.rig) ?? newest;
  // A job's status, with its Cancel, follows these jobs and not the data set's.
  return html`
    <${Workspace.Provider} value=${{ ...workspace, jobs }}>
      <div class="cameras">
        <${Rigs} rigs=${rigs} rig=${rig} last=${calibrations[0]} />
        <${Triangulate} key=${rig && `${rig.name}@${rig.version}`} rig=${rig} runs=${runs} tracked=${workspace.jobs.value ?? []} />
      </div>
    <//>`;
}
