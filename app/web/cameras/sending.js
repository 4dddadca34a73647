// Starting a job that comes with files.
import { useAction } from "../lib/loading.js";
import { useState } from "../lib/preact.js";
import { amendRoute } from "../lib/route.js";
import { useWorkspace } from "../lib/workspace.js";

/**
 * An action whose `run(request, uploads)` sends each { name, file, field } to `route`. `share` is what has gone.
 * `onAccepted(job)` gives the changes to the address that show the job.
 */
export function useSending(route, onAccepted) {
  const { api, jobs, saver } = useWorkspace();
  const [share, setShare] = useState(0);
  const action = useAction(async (request, uploads) => {
    await saver.finish();
    const form = new FormData();
    form.append("request", JSON.stringify(request));
    for (const { name, file, field = "files" } of uploads) form.append(field, file, name);
    const job = await api.upload(route, {}, form, setShare);
    jobs.update((known) => [job, ...known.filter(({ id }) => id !== job.id)]);
    jobs.reload();
    return onAccepted(job);
  }, amendRoute);
  return { ...action, share };
}
