"""A video's tracks as they are asked for: perhaps smoothed, and with labels in place of predictions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from models.arrays import Floats
from models.tracking.smoothing import smooth_paths
from runtime.errors import Conflict
from store.datasets.dataset import Dataset
from store.datasets.frame_names import frame_number, video_of_frame
from store.datasets.videos import find_same_video
from store.jobs.tracks import Frames, Tracks

_POINTS_AT_ONCE = 50_000
_FRAMES_TO_LOOK_AROUND = 60  # for the track of an object that the model missed
_LEAST_WEIGHT = 0.01


@dataclass(frozen=True)
class EditedTracks:
    tracks: Tracks
    smooth: int = 1  # frames in a window
    corrections: Mapping[int, Floats] = field(default_factory=dict)  # by frame, (objects, landmarks, 2)

    @property
    def count(self) -> int:
        return max([self.tracks.count, *map(len, self.corrections.values())])

    def __iter__(self) -> Iterator[Frames]:
        step = max(32, min(2000, _POINTS_AT_ONCE // (self.count * len(self.tracks.landmarks))))
        for start in range(0, self.tracks.video.record.frames, step):
            yield self.frames(start, start + step)

    def frames(self, start: int, stop: int) -> Frames:
        corrected = [frame for frame in self.corrections if start <= frame < stop]
        margin = max(self.smooth // 2, _FRAMES_TO_LOOK_AROUND * bool(corrected))
        frames = self.tracks.frames(start - margin, stop + margin, self.count)
        table = frames.sightings
        if self.smooth > 1 and len(table):
            weights = np.maximum(table["point_confidences"], _LEAST_WEIGHT) * table["visible"]
            table["points"] = smooth_paths(frames.times, table["points"], weights, self.smooth | 1)
        for frame in corrected:
            _correct(frames, frame - frames.start, self.corrections[frame])
        return frames.within(start, stop)


def corrections_of(tracks: Tracks, dataset: Dataset, names: tuple[str, ...]) -> dict[int, Floats]:
    """The labels of the video's frames. `names` are the data set's landmarks, as the model calls them."""
    video = tracks.video.record
    find_same_video(dataset.folder, video)
    marked = [
        record
        for record in dataset.records()
        if video_of_frame(record.name) == video.name
        and frame_number(record.name) < video.frames
        and (len(record.objects) or record.cleared)
    ]
    if any(len(record.objects) for record in marked) and set(names).isdisjoint(tracks.landmarks):
        raise Conflict(
            f"The data set's labels cannot correct these tracks: it has no landmark {tracks.landmarks[0]!r}.",
            code="landmark_mismatch",
        )
    order = [names.index(name) if name in names else -1 for name in tracks.landmarks]
    corrections = {}
    for record in marked:
        objects = np.pad(record.objects, ((0, 0), (0, 1), (0, 0)), constant_values=np.nan)[:, order]
        corrections[frame_number(record.name)] = objects[np.isfinite(objects).any(axis=(1, 2))]
    return corrections


def _correct(frames: Frames, index: int, objects: Floats) -> None:
    """Each marked object joins the track that is, or most lately was, nearest to it."""
    from scipy.optimize import linear_sum_assignment

    waits = np.where(frames.present, np.abs(np.arange(len(frames.times)) - index)[:, None], np.inf)
    nearest = frames.sightings[waits.argmin(axis=0), np.arange(waits.shape[1])]
    distances = np.nanmean(np.linalg.norm(objects[:, None] - nearest["points"], axis=3), axis=2)
    columns = linear_sum_assignment(np.where(frames.present.any(axis=0), distances, 1e9))[1]
    rows, placed = nearest[columns], np.isfinite(objects[..., 0])
    rows["points"] = np.where(placed[..., None], objects, rows["points"])
    rows["confidence"], rows["point_confidences"], rows["visible"] = 1, placed, placed
    low, high = np.nanmin(objects, axis=1), np.nanmax(objects, axis=1)
    rows["box"] = np.column_stack([(low + high) / 2, high - low, np.zeros(len(rows))])
    frames.sightings[index, columns], frames.corrected[index] = rows, True
    frames.present[index] = np.isin(np.arange(waits.shape[1]), columns)
