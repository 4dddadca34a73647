// Tracks outlive their video, and can still be downloaded.
import { Empty, Select } from "../components/controls.js";
import { moment } from "../lib/format.js";
import { html } from "../lib/preact.js";
import { amendRoute } from "../lib/route.js";
import { AddVideo } from "./add.js";
import { TrackDownloads } from "./downloads.js";
import { VideoPicker } from "./start.js";

/** The footage that `jobs` have tracked, and that is not among `videos` under any name. */
export function deletedVideos(videos, jobs) {
  const gone = new Map();
  for (const job of jobs.filter(({ status }) => status === "succeeded").reverse())
    job.video_digests.forEach((digest, index) => gone.set(digest, job.videos[index]));
  for (const { digest } of videos) gone.delete(digest);
  return [...gone].map(([digest, was], index, all) => {
    const namesakes = all.slice(0, index).filter(([, other]) => other === was).length;
    return { digest, was, name: `${was} (deleted${namesakes ? ` ${namesakes + 1}` : ""})`, deleted: true };
  });
}

export const DeletedVideo = ({ videos, video, job, runs }) => html`
  <${Empty} icon="video" title="${video.was} was deleted" text="Its tracks and corrections are kept. Add the same file again to play them.">
    <div class="stack narrow">
      <${VideoPicker} videos=${videos} video=${video} />
      <${Select} aria-label="Tracking" value=${job.id} onChange=${(id) => amendRoute({ job: id })}
        options=${runs.map((each) => [each.id, `${each.model}, version ${each.version} · ${moment(each.created_at)}`])} />
      <${TrackDownloads} job=${job} name=${video.was} query=${{ video: video.digest, corrected: job.model_kind !== "context" }} />
      <${AddVideo} />
    </div>
  <//>`;
