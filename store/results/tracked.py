"""A detect job on videos that has succeeded, beside its data set as that is now."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from runtime.errors import Invalid, NotFound
from runtime.settings import Settings
from store.datasets.dataset import Dataset
from store.datasets.store import DatasetStore
from store.datasets.videos import Video, VideoRecord, list_videos
from store.jobs.records import JobRecord
from store.jobs.store import JobStore
from store.jobs.tracks import Tracks
from store.results.columns import Arrangement
from store.results.resolution import Resolution, resolve
from store.results.table import Table
from store.results.video_tracks import VideoTracks
from store.wording import natural_key


@dataclass(frozen=True)
class TrackedJob:
    record: JobRecord
    resolution: Resolution
    videos: list[VideoTracks]

    def table(self, video: str | None = None) -> Table:
        """Of the one video that is named, or else of all."""
        chosen = self.videos if video is None else [self.video(video)]
        rows = (row for each in chosen for frames in each for row in each.rows(frames))
        return self.resolution.table(rows=rows, videos=chosen)

    def video(self, key: str | None) -> VideoTracks:
        """By its name in the job, or its digest."""
        if key is None and len(self.videos) > 1:
            detail = (
                f"The job has several videos. Name one with `video`, such as {self.videos[0].record.name!r}."
            )
            raise Invalid(detail, code="video_needed")
        for video in self.videos:
            if key in (None, video.record.name, video.record.digest):
                return video
        raise NotFound(f"Job {self.record.id} did not run on {str(key)[:200]!r}.", code="unknown_video")

    def footage(self, tracks: VideoTracks) -> Video:
        """The set's copy of a video, under any name. A job that has ended keeps none."""
        standing = self.resolution.standing
        for video in list_videos(standing.folder) if standing else ():
            if video.record.digest == tracks.record.digest:
                return video
        detail = (
            f"The data set no longer holds the video that was tracked as {tracks.record.name}. Add it again."
        )
        raise NotFound(detail, code="unknown_video")


def open_tracks(
    settings: Settings,
    job_id: str,
    *,
    current: bool | None = None,
    corrected: bool = False,
    smooth: int = 1,
    all_points: bool = False,
) -> TrackedJob:
    """The model's landmarks under the set's names; with `current` the set's, or if false the model's."""
    jobs = JobStore(settings)
    if not (job := jobs.get(job_id)).videos:
        raise Invalid(f"Job {job_id} ran on no video, so it has no tracks.", code="wrong_kind")
    arrangement: Arrangement = "set" if current or corrected else "renamed" if current is None else "model"
    resolution = resolve(jobs, DatasetStore(settings), job, arrangement, corrected=corrected)
    tracks = Tracks.of_job(jobs.folder(job_id))
    videos = [
        VideoTracks(tracks[name], resolution, smooth, all_points) for name in sorted(tracks, key=natural_key)
    ]
    return TrackedJob(job, resolution, videos)


class Tracking(NamedTuple):
    job: str
    video: str  # its name in that job


def last_trackings(
    settings: Settings, dataset: Dataset, videos: Sequence[VideoRecord]
) -> dict[str, Tracking]:
    """By the present name of each of the set's `videos` whose content a job has tracked."""
    identity, found = dataset.identity(), dict[str, Tracking]()
    for job in JobStore(settings).newest_first():
        if job.status == "succeeded" and job.dataset_id == identity:
            digests = dict(zip(job.videos, job.video_digests, strict=False))
            names = {digest: name for name, digest in digests.items()}
            for each in videos:
                if then := each.name if digests.get(each.name) == each.digest else names.get(each.digest):
                    found.setdefault(each.name, Tracking(job.id, then))
    return {each.name: found[each.name] for each in videos if each.name in found}
