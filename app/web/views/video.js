// Video: add a clip, track it with a model, then play the tracks, correct them and download them.
import { Pending } from "../components/controls.js";
import { path } from "../lib/api.js";
import { isActive } from "../lib/jobs.js";
import { useLoaded } from "../lib/loading.js";
import { html } from "../lib/preact.js";
import { useWorkspace } from "../lib/workspace.js";
import { TrackReview } from "../video/review.js";
import { NewTracking, NoVideo } from "../video/start.js";

export function VideoView() {
  const { api, dataset, set, jobs, route } = useWorkspace();
  const videos = useLoaded(set && ((signal) => api.json(path`datasets/${set}/videos`, { signal })), [
    set,
    dataset?.videos,
  ]);
  if (!set || videos.value?.length === 0) return html`<${NoVideo} />`;
  const waiting = [videos, jobs].find(({ value }) => !value);
  if (waiting) return html`<${Pending} of=${waiting} />`;

  const video = videos.value.find(({ name }) => name === route.video) ?? videos.value[0];
  const runs = jobs.value.filter((job) => job.videos?.includes(video.name));
  const finished = runs.filter(({ status }) => status === "succeeded");
  const job = route.new
    ? null
    : (runs.find(({ id }) => id === route.job) ?? runs.find(isActive) ?? finished[0]);
  const shared = { videos: videos.value, video };
  if (!finished.includes(job)) return html`<${NewTracking} ...${shared} last=${job} />`;
  return html`<${TrackReview} key="${job.id}/${video.name}" ...${shared} job=${job} runs=${finished} />`;
}
