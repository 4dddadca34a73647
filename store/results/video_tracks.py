"""One video's tracks as they are asked for: under their final names, perhaps smoothed and corrected."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from models.arrays import Floats, Indices
from models.detection import Box
from models.shapes.scales import Scale
from models.tracking.smoothing import smooth_paths
from store.datasets.dataset import ImageRecord, named_records
from store.datasets.edits import individuals_of
from store.datasets.footage import frames_of, video_facts
from store.datasets.index import open_index
from store.datasets.videos import VideoRecord
from store.formats.records import Specimen
from store.jobs.roster import Roster
from store.jobs.tracks import Frames, Tracks, sighting_type
from store.replies import CONFIDENCE_DIGITS, PIXEL_DIGITS, TIME_DIGITS
from store.results.columns import pick
from store.results.resolution import Resolution
from store.results.scales import own_scale
from store.results.table import Moment, Row, or_blank
from store.results.track_labels import Marked, correct, named_tracks, names_by_labels, one_name_each

_POINTS_AT_ONCE = 50_000
_FRAMES_TO_LOOK_AROUND = 60  # for the track of an object that the model missed
_LEAST_WEIGHT = 0.01
_MOST_LABELS_CHECKED = 200


@dataclass(frozen=True)
class VideoTracks:
    """Iterating gives all its frames, a block at a time."""

    tracks: Tracks
    resolution: Resolution
    smooth: int = 1  # frames in a window
    all_points: bool = False  # hidden ones are written too

    @property
    def record(self) -> VideoRecord:
        return self.tracks.video.record

    @cached_property
    def count(self) -> int:
        return max([self.tracks.count, *(len(each.objects) for each in self.corrections.values())])

    @cached_property
    def names(self) -> dict[int, tuple[str, float]]:
        """By track, with the confidence: as given by hand, by the labels of this video, or by looks."""
        guessed = {track: named for track, named in enumerate(Roster.read(self.tracks).names, 1) if named[0]}
        marked = self._named_labels
        moments = [(self._as_tracked(frame), each) for frame, each in marked[:: 1 + len(marked) // 25]]
        edits = self.tracks.edits
        return one_name_each(
            [*edits.given().items(), *names_by_labels(moments), *edits.renamed(guessed).items()]
        )

    @cached_property
    def labels_at_odds(self) -> dict[int, tuple[int, int]]:
        """By frame, a track that a label lies on, and the other one that it goes to by its name."""
        track_of, marked = {name: track for track, (name, _) in self.names.items()}, self._named_labels
        return {
            frame: (track, track_of[name])
            for frame, each in marked[:: 1 + len(marked) // _MOST_LABELS_CHECKED]
            for track, name in named_tracks(self._as_tracked(frame), each)
            if track_of.get(name, track) != track
        }

    @cached_property
    def individuals(self) -> Sequence[str]:
        """Each track's name, or nothing if they have none."""
        return [self.name_of(track + 1) for track in range(self.count)] if self.names else ()

    def name_of(self, track: int) -> str:
        return self.names[track][0] if track in self.names else ""

    @cached_property
    def own_scale(self) -> Scale | None:
        """Set for the video or on one of its frames, or else given with a frame's labels."""
        specimens = (specimen for record in self._frames.values() for specimen in record.specimens)
        return own_scale(self._facts, specimens)

    @cached_property
    def labels(self) -> Mapping[int, Marked]:
        """By frame."""
        in_set, labels = [each.in_set for each in self.resolution.columns], {}
        for frame, record in self._frames.items():
            if record.origin:
                placed = np.isfinite(objects := pick(record.objects, in_set)).any(axis=(1, 2))
                labels[frame] = Marked(
                    objects[placed], [individuals_of(record)[n] for n in np.flatnonzero(placed)]
                )
        return labels

    @cached_property
    def corrections(self) -> Mapping[int, Marked]:
        if not self.resolution.corrected:
            return {}
        if any(len(record.objects) for record in self._frames.values()):
            self.resolution.check_correctable()
        return self.labels

    def slots(self) -> Indices:
        """Each frame's row in a table that has no times, where a dropped frame leaves a gap."""
        return self.tracks.video.file.timeline.slots()

    def __iter__(self) -> Iterator[Frames]:
        step = max(32, min(2000, _POINTS_AT_ONCE // (self.count * len(self.resolution.columns))))
        for start in range(0, self.record.frames, step):
            yield self.frames(start, start + step)

    def frames(self, start: int, stop: int) -> Frames:
        corrected = [frame for frame in self.corrections if start <= frame < stop]
        margin = max(self.smooth // 2, _FRAMES_TO_LOOK_AROUND * bool(corrected))
        frames = self._in_columns(self.tracks.frames(start - margin, stop + margin, self.count))
        table = frames.sightings
        if self.smooth > 1 and len(table):
            weights = np.maximum(table["point_confidences"], _LEAST_WEIGHT) * table["visible"]
            table["points"] = smooth_paths(frames.times, table["points"], weights, self.smooth | 1)
        for frame in corrected:
            correct(frames, frame - frames.start, self.corrections[frame], self.individuals)
        return frames.within(start, stop)

    def points(self, frames: Frames) -> Floats:
        """(frames, tracks, landmarks, 2), NaN where there is none to write."""
        predicted = ~frames.corrected[:, None, None] & [
            each.in_model is not None for each in self.resolution.columns
        ]
        written = frames.present[..., None] & (frames.sightings["visible"] | (self.all_points & predicted))
        return np.where(
            written[..., None], frames.sightings["points"].astype(float).round(PIXEL_DIGITS), np.nan
        )

    def likelihoods(self, frames: Frames) -> Floats:
        """(frames, tracks, landmarks): 1 for a correction, and 0 for a missing point."""
        return np.where(np.isnan(self.points(frames)[..., 0]), 0, _rounded(frames, "point_confidences"))

    def scales(self, objects: Floats) -> list[Scale | None]:
        """Of each of (objects, landmarks, 2). They differ only if a ruler is among the landmarks."""
        measurer, size = self.resolution.measurer, (self.record.width, self.record.height)
        if measurer.plan.ruler:
            return [measurer.scale(points, size, self.own_scale) for points in objects]
        return [self._steady_scale] * len(objects)

    @property
    def any_scale(self) -> Scale | None:
        """Of an object without points. Where a ruler gives the scale, only its unit is known."""
        return self.scales(np.full((1, len(self.resolution.landmarks), 2), np.nan))[0]

    def rows(self, frames: Frames) -> Iterator[Row]:
        record, points, times = self.record, self.points(frames), frames.times.round(TIME_DIGITS).tolist()
        of_objects, of_points = _rounded(frames, "confidence"), _rounded(frames, "point_confidences")
        boxes = frames.sightings["box"].astype(float).round(PIXEL_DIGITS)
        is_boxed, named = (
            self.resolution.model.kind == "context",
            [Specimen(individual=n) for n in self.individuals],
        )
        for index, present in enumerate(frames.present):
            tracks, status, objects = (
                np.flatnonzero(present).tolist(),
                frames.status(index),
                points[index, present],
            )
            yield Row(
                record.name,
                record.width,
                record.height,
                objects,
                self.scales(or_blank(objects)),
                group=record.name,
                specimens=tuple(named[track] for track in tracks if track < len(named)),
                confidences=() if status == "corrected" else tuple(of_objects[index, present].tolist()),
                point_confidences=of_points[index, present],
                boxes=[Box(*box) for box in boxes[index, present].tolist()] if is_boxed else (),
                moment=Moment(frames.start + index, times[index], status, [track + 1 for track in tracks]),
            )

    @cached_property
    def _steady_scale(self) -> Scale | None:
        return self.resolution.measurer.scale(
            np.empty((0, 2)), (self.record.width, self.record.height), self.own_scale
        )

    @cached_property
    def _facts(self) -> dict[str, Any]:
        with open_index(self.resolution.dataset.folder) as index:
            return video_facts(index, self.record.digest, self.record.pixel_aspect)

    @cached_property
    def _frames(self) -> dict[int, ImageRecord]:
        """The set's images of this video's frames, preferring those with labels."""
        with open_index(self.resolution.dataset.folder) as index:
            numbers = frames_of(index, self.record.digest, self.record.name)
            records = sorted(named_records(index, numbers), key=lambda record: not record.origin)
        return {
            numbers[each.name]: each for each in reversed(records) if numbers[each.name] < self.record.frames
        }

    @cached_property
    def _named_labels(self) -> list[tuple[int, Marked]]:
        return [(frame, each) for frame, each in sorted(self.labels.items()) if any(each.individuals)]

    def _as_tracked(self, frame: int) -> Frames:
        return self._in_columns(self.tracks.frames(frame, frame + 1, self.tracks.count))

    def _in_columns(self, frames: Frames) -> Frames:
        """A landmark that the model lacks is hidden, at its object's centre."""
        places, old = [each.in_model for each in self.resolution.columns], frames.sightings
        if places == list(range(len(self.tracks.landmarks))):
            return frames
        table, known = (
            np.zeros(old.shape, sighting_type(len(places))),
            np.array([n is not None for n in places]),
        )
        table["points"] = old["box"][:, :, None, :2]
        for name in old.dtype.names or ():
            if name in ("points", "point_confidences", "visible"):
                table[name][:, :, known] = old[name][:, :, [place for place in places if place is not None]]
            else:
                table[name] = old[name]
        return replace(frames, sightings=table)


def _rounded(frames: Frames, field: str) -> Floats:
    return frames.sightings[field].astype(float).round(CONFIDENCE_DIGITS)
