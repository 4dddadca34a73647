"""What a job on cameras is given, in its folder until it ends.

data/calibration.toml     to triangulate with
data/<n>                  the n-th view's file, or the n-th picture or video of the board
data/<n>.json             for a view of our own results: a Gathered, whose objects are in <n>
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from runtime.settings import Settings
from store.cameras.views import gather
from store.datasets.store import DatasetStore
from store.datasets.videos import find_video
from store.formats.reading import faults_of
from store.formats.track_files import Sighted, TrackFile
from store.jobs.camera_requests import ViewSource
from store.jobs.store import JobStore
from store.results.batches import open_batch
from store.results.resolution import Resolution, standing_set
from store.results.table import Table
from store.results.tracked import open_tracks
from store.results.video_tracks import VideoTracks


def keep_results(
    settings: Settings, source: ViewSource, path: Path, least_confidence: float | None
) -> tuple[ViewSource, Resolution]:
    """Fix a detect job's results as they are now, with their corrections. Returns the source in full."""
    jobs, datasets = JobStore(settings), DatasetStore(settings)
    job = jobs.get(source.job or "")
    stands = standing_set(datasets, job) is not None
    size: tuple[int, int] | None
    if job.videos:
        video = (tracked := open_tracks(settings, job.id, corrected=stands)).video(source.video)
        resolution, record = tracked.resolution, video.record
        name, size, pieces = record.name, (record.width, record.height), _frames(video)
        source = source.model_copy(update={"video": name, "dataset": job.dataset, "digest": record.digest})
    else:
        resolution = (batch := open_batch(jobs, datasets, job, corrected=stands)).resolution
        name, (size, pieces) = f"Job {job.id}", _photos(batch.table(), source.folder or "")
        source = source.model_copy(update={"dataset": job.dataset})
    table = resolution.table()
    with faults_of(name):
        view = gather(TrackFile(table.landmarks, pieces, size, table.skeleton), name, path, least_confidence)
    path.with_suffix(".json").write_text(view.model_dump_json(), "utf-8")
    return source, resolution


def with_footage(settings: Settings, source: ViewSource) -> tuple[ViewSource, tuple[int, int], float]:
    """For a file of tracks whose video is in a data set: also that video's size and rate."""
    record = find_video(DatasetStore(settings).open(source.dataset or "").folder, source.video or "").record
    return source.model_copy(update={"digest": record.digest}), (record.width, record.height), record.rate


def _frames(video: VideoTracks) -> Iterator[Sighted]:
    labels = [str(track + 1) for track in range(video.count)]
    for frames in video:
        points = np.concatenate([video.points(frames), video.likelihoods(frames)[..., None]], axis=3)
        yield Sighted(
            np.repeat(frames.start + np.arange(len(points)), video.count).tolist(),
            labels * len(points),
            points.reshape(-1, *points.shape[2:]),
            np.repeat(frames.times, video.count),
            [*video.individuals, *[""] * video.count][: video.count] * len(points),
        )


def _photos(table: Table, folder: str) -> tuple[tuple[int, int] | None, Iterator[Sighted]]:
    rows = [row for row in table.rows if not folder or f"/{folder.strip('/')}/" in f"/{row.image}"]

    def pieces() -> Iterator[Sighted]:
        for row in rows:
            objects = row.or_blank()
            sure = [
                row.all_confidences(n)[1:] if len(row.objects) else objects[n, :, 0]
                for n in range(len(objects))
            ]
            yield Sighted(
                [row.image] * len(objects), [""] * len(objects), np.dstack([objects, np.array(sure)])
            )

    sizes = {(row.width, row.height) for row in rows}
    return (sizes.pop() if len(sizes) == 1 else (0, 0) if sizes else None), pieces()
