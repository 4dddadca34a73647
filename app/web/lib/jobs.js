import { useLoaded } from "./loading.js";
import { useEffect } from "./preact.js";

const POLL_MS = 600;

export const isActive = (job) => job.status === "queued" || job.status === "running";

/** A list of jobs, as `useLoaded` gives it, kept fresh while any is active. One request follows them all. */
export function useFollowed(load, inputs) {
  const jobs = useLoaded(load, inputs);
  useEffect(() => {
    if (!jobs.value?.some(isActive)) return;
    const timer = setTimeout(jobs.reload, POLL_MS);
    return () => clearTimeout(timer);
  }, [jobs.value, jobs.error]);
  return jobs;
}

/** A set's jobs, newest first. */
export function useJobs(api, set, identity) {
  const load = (signal) => api.json("jobs", { query: { dataset: set }, signal });
  const jobs = useFollowed(set && load, [api, set, identity]);

  async function submit(request) {
    const job = await api.json("jobs", { method: "POST", json: { ...request, dataset: set } });
    jobs.update((known) => [job, ...known.filter(({ id }) => id !== job.id)]);
    jobs.reload();
    return job;
  }
  return { ...jobs, submit };
}
