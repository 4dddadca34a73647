"""A whole recording in three dimensions, a piece at a time: first a survey of the rig, then every frame."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations, pairwise
from typing import Protocol

import numpy as np

from models.arrays import Floats, Indices
from models.cameras.agreement import GROSS, Jury, agreeing_views
from models.cameras.camera import STRAY, Camera, RigError
from models.cameras.matching import Matcher
from models.cameras.reports import Fault
from models.cameras.timing import MOST_LAG, find_lags
from models.cameras.triangulation import reprojection_errors, triangulate

POINTS_AT_ONCE = 20_000
_STRETCHES, _STRETCH = 6, 120  # that the survey looks at, and the frames in each
_POINTS_TIMED = 16  # of a frame


class View(Protocol):
    """One camera's tracks. An array of (frames, tracks, landmarks, 3) is one: x, y and confidence, or NaN."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, frames: slice, /) -> Floats: ...


@dataclass(frozen=True)
class Recording:
    cameras: Sequence[Camera]
    views: Sequence[View]
    lags: Indices  # a view's own number of a frame, less the recording's
    left_out: frozenset[int] = frozenset()
    tolerance: float = np.inf  # pixels

    @property
    def frames(self) -> int:
        return int(max(view.shape[0] - lag for view, lag in zip(self.views, self.lags, strict=True)))

    @property
    def animals(self) -> int:
        return max(view.shape[1] for view in self.views)

    @property
    def leader(self) -> int:
        """The view whose tracks give the animals their numbers."""
        return max(
            range(len(self.views)), key=lambda view: (view not in self.left_out, self.views[view].shape[1])
        )

    @property
    def layout(self) -> np.dtype:
        return frame_layout(len(self.views), self.animals, self.views[0].shape[2])

    def pieces(self) -> Iterator[Floats]:
        """All frames in order, as arrays of `layout`."""
        matcher, step = self._matcher(), max(1, POINTS_AT_ONCE // (self.animals * self.views[0].shape[2]))
        for start in range(0, self.frames, step):
            sightings, sources = matcher.matched(self._read(start, min(start + step, self.frames)))
            points, used, _ = triangulate(self.cameras, sightings, self.tolerance)
            piece = np.empty(len(points), self.layout)
            piece["points"], piece["error"] = (
                points,
                reprojection_errors(self.cameras, sightings, points, used),
            )
            for field, values in (("sightings", sightings), ("used", used), ("tracks", sources)):
                piece[field] = values.swapaxes(0, 1)
            yield piece

    def sample(self) -> Floats:
        """(cameras, frames, points, 3): stretches from all over, matched, with gaps between them."""
        count = min(_STRETCHES, -(-self.frames // _STRETCH))
        stretches = [
            self._matcher().matched(self._read(start, start + _STRETCH))[0]
            for start in self._busiest(np.linspace(0, self.frames, count + 1).astype(int))
        ]
        gap = np.full_like(stretches[0][:, :MOST_LAG], np.nan)
        joined = np.concatenate([each for stretch in stretches for each in (gap, stretch)][1:], axis=1)
        return joined.reshape(*joined.shape[:2], -1, 3)

    def _busiest(self, edges: Indices) -> Iterator[int]:
        """In each part, a stretch in which much is seen twice: the animal may be away most of the time."""

        def shared(start: int) -> int:
            seen = np.isfinite(self._read(start, start + _STRETCH)[..., 0]).any(axis=2)
            return int((seen.sum(axis=0) > 1).sum())

        for start, stop in pairwise(edges):
            best, most = start, -1
            for each in range(start, stop, _STRETCH):
                if (count := shared(each)) > most:
                    best, most = each, count
                if 2 * most >= _STRETCH * self.views[0].shape[2]:
                    break
            yield best

    def _matcher(self) -> Matcher:
        return Matcher(self.cameras, self.animals, self.tolerance, self.leader)

    def _read(self, start: int, stop: int) -> Floats:
        shape = len(self.views), stop - start, self.animals, self.views[0].shape[2], 3
        sightings = np.full(shape, np.nan, np.float32)
        for index, (view, lag) in enumerate(zip(self.views, self.lags, strict=True)):
            if index not in self.left_out:
                rows = view[max(0, start + lag) : max(0, stop + lag)]
                sightings[index, max(0, -start - lag) :][: len(rows), : view.shape[1]] = rows
        return sightings


def frame_layout(cameras: int, animals: int, landmarks: int) -> np.dtype:
    return np.dtype(
        [
            ("points", "<f8", (animals, landmarks, 3)),
            ("error", "<f4", (animals, landmarks)),
            ("sightings", "<f4", (cameras, animals, landmarks, 3)),
            ("used", "?", (cameras, animals, landmarks)),
            ("tracks", "<i2", (cameras, animals)),  # which of the view's own each animal is, or -1
        ]
    )


def survey(
    cameras: Sequence[Camera], views: Sequence[View], lags: Sequence[int] | None = None, in_time: bool = True
) -> tuple[Recording, list[Fault]]:
    """The recording with its views in step, wrong cameras left out, and a tolerance to suit its noise.

    `lags` are those that are known already. Without `in_time`, the frames are photos that have no order.

    >>> lens = np.array([[500.0, 0, 320], [0, 500, 240], [0, 0, 1]])
    >>> rig = [Camera("", (640, 480), lens, np.zeros(5), np.zeros(3), np.array([x, 0.0, 0])) for x in (0, -1)]
    >>> truth = np.random.default_rng(0).normal((0.5, 0, 5), 0.3, (20, 1, 4, 3))
    >>> views = [np.insert(camera.project(truth), 2, 1, axis=3) for camera in rig]
    >>> recording, faults = survey(rig, views)
    >>> faults, np.allclose(next(recording.pieces())["points"], truth, atol=1e-3)
    ([], True)
    """
    side = max(max(camera.size) for camera in cameras)
    recording = Recording(cameras, views, np.array(lags or [0] * len(views)), tolerance=STRAY * GROSS * side)
    sample = recording.sample()
    _refuse_hopeless(jury := Jury.of(cameras, sample))
    best = np.argsort(-np.isfinite(sample[..., 0]).sum(axis=(0, 1)), kind="stable")[:_POINTS_TIMED]
    if in_time and (found := find_lags(cameras, sample[:, :, best])).any():
        with suppress(RigError):  # the lags were then a symptom of something else
            in_step = replace(recording, lags=recording.lags + found)
            in_step, faults = _judged(in_step, Jury.of(cameras, in_step.sample()))
            found[list(in_step.left_out)] = 0
            late = [
                _out_of_step(camera, lag) for camera, lag in zip(cameras, found.tolist(), strict=True) if lag
            ]
            return replace(in_step, lags=recording.lags + found), late + faults
    return _judged(recording, jury)


def _judged(
    recording: Recording,
    jury: Jury,
    *,
    least_tolerance: float = 0.004,  # of the picture's long side
) -> tuple[Recording, list[Fault]]:
    trusted, faults = agreeing_views(jury)
    tolerance = float(np.fmax(STRAY * jury.among(trusted).noise(), least_tolerance * jury.long_side))
    left_out = frozenset(range(len(jury.cameras))) - set(trusted)
    return replace(recording, left_out=left_out, tolerance=tolerance), faults


def _refuse_hopeless(jury: Jury) -> None:
    cameras = jury.cameras
    if not jury.sightings.size:
        raise RigError("No point is seen by two cameras in the same frame, so none can be placed.")
    if all(np.allclose(a.centre, b.centre) for a, b in combinations(cameras, 2)):
        names = " and ".join(camera.name for camera in cameras)
        raise RigError(
            f"The calibration puts {names} in the same place, which gives no depth. Calibrate again."
        )
    for view in jury.overflowing():
        camera, (right, bottom) = cameras[view], np.nanmax(jury.sightings[view, :, :2], axis=0)
        raise RigError(
            f"The points of {camera.name} reach to x = {right:.0f} and y = {bottom:.0f}, but its picture "
            f"size in the calibration is {camera.size[0]} by {camera.size[1]}. Track videos of the size "
            "that was calibrated."
        )


def _out_of_step(camera: Camera, lag: int) -> Fault:
    detail = (
        f"The video of {camera.name} is {abs(lag)} frame{'s' * (abs(lag) > 1)} out of step: what the others "
        f"show in frame {max(0, -lag)}, it shows in frame {max(0, lag)}. Its frames were shifted to match."
    )
    return Fault(code="out_of_step", camera=camera.name, detail=detail)
