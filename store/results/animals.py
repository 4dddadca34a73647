"""Each tracked animal of a video as series in time, in the video's own unit."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.arrays import Floats, Mask
from models.behaviour.movement import Clock, Path, degrees_of
from models.behaviour.plan import BehaviourPlan
from models.shapes.scales import PIXELS, Scale
from runtime.errors import Conflict
from store.jobs.tracks import Frames
from store.results.video_tracks import VideoTracks


@dataclass(frozen=True)
class Animal:
    """Arrays have a row for each frame in which it was seen. What needs a hidden point is NaN."""

    track: int
    individual: str
    path: Path  # through the frames in which its place is known
    frames: Floats
    pixels: Floats  # (n, 2) its place in the picture
    headings: Floats
    nearest: Floats  # the distance to the nearest other animal
    spans: Floats  # its length
    measured: Floats  # (n, measurements)

    @cached_property
    def placed(self) -> Mask:
        return np.isfinite(self.pixels[:, 0])

    def along(self, values: Floats) -> Floats:
        """Values along its path, for all its frames."""
        spread = np.full(len(self.frames), np.nan, values.dtype)
        spread[self.placed] = values
        return spread


@dataclass(frozen=True)
class Arena:
    """One video's animals."""

    video: VideoTracks
    clock: Clock
    scale: Scale
    animals: list[Animal]

    @classmethod
    def of(cls, video: VideoTracks, plan: BehaviourPlan) -> "Arena":
        names, timeline = video.resolution.found_landmarks, video.tracks.video.file.timeline
        if unknown := [name for name in plan.landmarks if name not in names]:
            raise Conflict(
                f"The centre or heading needs the landmark {unknown[0][:80]!r}, which the tracks of "
                f"{video.record.name} lack. Choose one of {', '.join(names[:100])}, "
                "or track with a model that has it.",
                code="unknown_landmark",
            )
        clock = Clock.of(timeline.times(slice(None)), video.slots(), video.record.rate)
        blocks = [tuple(_columns(video, frames, plan)) for frames in video]
        tracks, frames, pixels, axes, spans, nearest, measured, sizes = map(
            np.concatenate, zip(*blocks, strict=True)
        )
        scale, animals = _scale(video, sizes), []
        for track in np.unique(tracks).tolist():
            own = tracks == track
            places = (pixels[own] @ [scale.aspect, 1j]) * scale.per_pixel
            path = Path(clock, frames[own][np.isfinite(places)], places[np.isfinite(places)])
            lengths = nearest[own] * scale.per_pixel, spans[own] * scale.per_pixel
            name = video.name_of(track)
            animals.append(
                Animal(
                    track,
                    name,
                    path,
                    frames[own],
                    pixels[own],
                    degrees_of(axes[own]),
                    *lengths,
                    measured[own],
                )
            )
        return cls(video, clock, scale, animals)


def _columns(video: VideoTracks, frames: Frames, plan: BehaviourPlan) -> Iterator[Floats]:
    """A row for each sighting. Lengths are in pixels' heights, but for the measurements."""
    measurer, (rows, tracks) = video.resolution.measurer, np.nonzero(frames.present)
    points, stretch = video.points(frames), np.array([video.record.pixel_aspect, 1j])
    if plan.centre:
        centres = points[:, :, list(map(measurer.names.index, plan.centre))].mean(axis=2)
    else:  # hidden points count where the model has them, or the centre would jump as each comes and goes
        body = [each for each in measurer.body if video.resolution.columns[each].in_model is not None]
        centres = frames.sightings["points"][:, :, body or slice(None)].astype(float).mean(axis=2)
    places = np.where(frames.present, centres @ stretch, np.nan)
    gaps = np.abs(places[rows, tracks, None] - places[rows])
    gaps[np.arange(len(rows)), tracks] = np.nan
    objects = points[rows, tracks]
    ends = objects[:, list(map(measurer.names.index, plan.heading))] @ stretch if plan.heading else None
    scales = video.scales(objects)
    yield from (tracks + 1, rows + frames.start, centres[rows, tracks])
    yield np.full(len(rows), np.nan) if ends is None else ends[:, 1] - ends[:, 0]
    yield frames.sightings["box"][rows, tracks, 2:4].max(axis=1)
    yield from (np.fmin.reduce(gaps, axis=1), measurer.measure(objects, scales))
    yield np.array([each.per_pixel if each else 1.0 for each in scales])


def _scale(video: VideoTracks, sizes: Floats) -> Scale:
    """Where a ruler gives each frame its own, their median: a ruler's jitter is no movement."""
    if (scale := video.any_scale) and np.isfinite(sizes).any():
        scale = scale._replace(per_pixel=float(np.nanmedian(sizes)))
    return scale if scale and scale.is_known else Scale(1.0, PIXELS, "image", video.record.pixel_aspect)
