import { useLoaded } from "./loading.js";
import { useEffect } from "./preact.js";

const POLL_MS = 600;

export const isActive = (job) => job.status === "queued" || job.status === "running";

/** A set's jobs, newest first, kept fresh while any is active. One request follows them all. */
export function useJobs(api, set, identity) {
  const jobs = useLoaded(set && ((signal) => api.json("jobs", { query: { dataset: set }, signal })), [
    api,
    set,
    identity,
  ]);
  useEffect(() => {
    if (!jobs.value?.some(isActive)) return;
    const timer = setTimeout(jobs.reload, POLL_MS);
    return () => clearTimeout(timer);
  }, [jobs.value, jobs.error]);

  async function submit(request) {
    const job = await api.json("jobs", { method: "POST", json: { ...request, dataset: set } });
    jobs.update((known) => [job, ...known.filter(({ id }) => id !== job.id)]);
    jobs.reload();
    return job;
  }
  return { ...jobs, submit };
}
