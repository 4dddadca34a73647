// Video: add a clip, track it with a model, then play the tracks, correct them and download them.
import { Pending } from "../components/controls.js";
import { path } from "../lib/api.js";
import { isActive } from "../lib/jobs.js";
import { useLoaded } from "../lib/loading.js";
import { html } from "../lib/preact.js";
import { useWorkspace } from "../lib/workspace.js";
import { DeletedVideo, deletedVideos } from "../video/deleted.js";
import { TrackReview } from "../video/review.js";
import { NewTracking, NoVideo } from "../video/start.js";

export function VideoView() {
  const { api, dataset, set, jobs, route } = useWorkspace();
  const videos = useLoaded(set && ((signal) => api.json(path`datasets/${set}/videos`, { signal })), [
    set,
    dataset?.videos,
  ]);
  if (!set) return html`<${NoVideo} />`;
  const waiting = [videos, jobs].find(({ value }) => !value);
  if (waiting) return html`<${Pending} of=${waiting} />`;

  const listed = [...videos.value, ...deletedVideos(videos.value, jobs.value)];
  const video = listed.find(({ name }) => name === route.video) ?? listed[0];
  if (!video) return html`<${NoVideo} />`;
  const runs = jobs.value.filter((job) => job.video_digests.includes(video.digest));
  const finished = runs.filter(({ status }) => status === "succeeded");
  const job = route.new
    ? null
    : (runs.find(({ id }) => id === route.job) ?? runs.find(isActive) ?? finished[0]);
  const shared = { videos: listed, video };
  if (video.deleted) return html`<${DeletedVideo} ...${shared} job=${finished.includes(job) ? job : finished[0]} runs=${finished} />`;
  if (!finished.includes(job)) return html`<${NewTracking} ...${shared} last=${job} />`;
  return html`<${TrackReview} key="${job.id}/${video.name}" ...${shared} job=${job} runs=${finished} />`;
}
