"""What a triangulation's frames add up to: errors, doubts, and the frames in which one view disagrees."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from models.arrays import Floats
from models.cameras.recording import Recording
from models.cameras.triangulation import distances
from runtime.errors import Invalid
from store.cameras.points import Disagreement
from store.cameras.rows import RowFile

_BIN, _BINS = 0.05, 20_000  # pixels, in the histograms that give medians
_SPELL = 15  # frames, of which only the worst is listed
_LISTED = 30  # for each camera
_MANY = 0.25  # of a view's points
_MANY_AT_ODDS = 0.01
_DRIFT = 0.75  # of a frame


class Tally:
    def __init__(
        self, recording: Recording, landmarks: Sequence[str], first: int, photos: list[list[str]]
    ) -> None:
        self._recording, self._landmarks, self._first, self._photos = recording, landmarks, first, photos
        views = len(recording.cameras)
        self._histograms = np.zeros((views + 1, _BINS), int)  # the last is of the points' own errors
        self._dropped, self._at_odds, self._frames = np.zeros(views, int), 0, 0
        self._worst: list[list[tuple[float, int]]] = [[] for _ in range(views)]
        self._clocks = np.full((2, views), np.nan)  # the least and the most that each is ahead of the first
        self._interval = np.nan

    def add(self, rows: Floats, times: Floats) -> None:
        """`times` is (cameras, frames), by each view's own clock."""
        off, dropped = self._disagreeing(rows)
        for histogram, values in zip(self._histograms, [*off, rows["error"]], strict=True):
            histogram += np.bincount(
                (values[np.isfinite(values)] / _BIN).clip(0, _BINS - 1).astype(int), minlength=_BINS
            )
        self._dropped += dropped.sum(axis=(1, 2, 3))
        self._at_odds += int(
            ((np.isfinite(rows["sightings"][..., 0]).sum(axis=1) > 1) & np.isnan(rows["error"])).sum()
        )
        spell = 1 if self._photos else _SPELL
        for worst, errors in zip(self._worst, np.where(dropped, off, 0).max(axis=(2, 3)), strict=True):
            spells = np.pad(errors, (0, -len(errors) % spell)).reshape(-1, spell)
            peaks = spells.argmax(axis=1) + spell * np.arange(len(spells))
            worst += [(float(errors[at]), self._frames + at) for at in peaks[errors[peaks] > 0].tolist()]
            kept: list[tuple[float, int]] = []
            for error, at in sorted(worst, reverse=True):
                if len(kept) < _LISTED and all(abs(at - other) >= spell for _, other in kept):
                    kept.append((error, at))
            worst[:] = kept
        ahead = np.column_stack([*self._clocks, times - times[0]])
        self._clocks = np.array([np.fmin.reduce(ahead, axis=1), np.fmax.reduce(ahead, axis=1)])
        self._interval = np.fmax.reduce([self._interval, np.fmin.reduce(np.diff(times[0]), initial=np.nan)])
        self._frames += len(rows)

    def totals(self) -> dict[str, Any]:
        if (error := _median(self._histograms[-1])) is None:
            raise Invalid("No two cameras agree on any point, so none can be placed.", code="bad_rig")
        return {"points": int(self._histograms[-1].sum()), "at_odds": self._at_odds, "error": error}

    def of_view(self, view: int) -> dict[str, Any]:
        return {
            "left_out": view in self._recording.left_out,
            "error": _median(self._histograms[view]),
            "dropped": round(float(self._dropped[view] / max(1, self._histograms[view].sum())), 4),
        }

    def doubts(self) -> list[str]:
        names, doubts = [camera.name for camera in self._recording.cameras], []
        for view, name in enumerate(names):
            if (share := self.of_view(view)["dropped"]) > _MANY:
                doubts.append(
                    f"{share:.0%} of the points of {name} disagree with the other views, and were dropped. "
                    "Its tracks are poor, or it moved or fell out of step during the recording."
                )
            if (drift := self._clocks[1, view] - self._clocks[0, view]) > _DRIFT * self._interval > 0:
                doubts.append(
                    f"By their times, {name} and {names[0]} drift {drift:.2f} s out of step: one has lost "
                    "frames, or has another frame rate. Frames were paired by their numbers."
                )
        if self._at_odds > _MANY_AT_ODDS * self._histograms[-1].sum():
            doubts.append(f"{self._at_odds:,} points are missing because the views that see them disagree.")
        return doubts

    def disagreements(self, file: RowFile) -> list[Disagreement]:
        """Worst first."""
        found = [
            self._described(view, at, file.read(at, at + 1))
            for view, own in enumerate(self._worst)
            for _, at in own
        ]
        return sorted(found, key=lambda each: -each.error)

    def _disagreeing(self, rows: Floats) -> tuple[Floats, Floats]:
        """(cameras, frames, animals, landmarks): how far each sighting is off, and whether it was dropped."""
        off = distances(self._recording.cameras, rows["sightings"].swapaxes(0, 1), rows["points"])
        return off, np.isfinite(off) & ~rows["used"].swapaxes(0, 1)

    def _described(self, view: int, at: int, rows: Floats) -> Disagreement:
        camera, (off, dropped) = (
            self._recording.cameras[view],
            (each[view, 0] for each in self._disagreeing(rows)),
        )
        answer = np.where(
            dropped[..., None], camera.project(rows["points"][0]), rows["sightings"][0, view, ..., :2]
        )
        objects = [
            {name: (x, y) for name, (x, y) in zip(self._landmarks, points, strict=True) if x == x}
            for points in answer.round(2).tolist()
        ]
        return Disagreement(
            camera=camera.name,
            frame=self._first + at + int(self._recording.lags[view]),
            moment=self._first + at,
            image=self._photos[view][at] if self._photos else None,
            error=round(float(off[dropped].max()), 1),
            landmarks=[
                name for name, is_off in zip(self._landmarks, dropped.any(axis=0), strict=True) if is_off
            ],
            objects=list(filter(None, objects)),
        )


def _median(histogram: Floats) -> float | None:
    counts = histogram.cumsum()
    return round(_BIN * (int(np.searchsorted(counts, counts[-1] / 2)) + 0.5), 2) if counts[-1] else None
