"""Which track of each view is which animal. Each view numbers its tracks its own way, and may swap them."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from models.arrays import Floats, Indices
from models.cameras.camera import Camera, epipolar_gaps

_CLEARLY = 1.5  # times better, for a pairing to displace another


class Matcher:
    """Is given a recording piece by piece. The animals start with the numbers of the view `leader`.

    Tracks whose rays meet within `tolerance` pixels are one animal. It keeps the number of the animal that
    was last near, or that had those tracks. A place is a track of a view: view * tracks + track.
    """

    def __init__(self, cameras: Sequence[Camera], tracks: int, tolerance: float, leader: int = 0) -> None:
        self._cameras, self._tracks, self._tolerance = cameras, tracks, tolerance
        self._view_of = np.repeat(np.arange(len(cameras)), tracks)
        self._animal_of = np.where(self._view_of == leader, np.arange(len(self._view_of)) % tracks, -1)
        self._last_seen = np.full((len(cameras), tracks, 2), np.nan)

    def matched(self, sightings: Floats) -> tuple[Floats, Indices]:
        """(cameras, frames, tracks, landmarks, 3) sightings by animal, and the track of each, or -1."""
        sources = np.zeros(sightings.shape[:3], int)
        if self._tracks == 1:
            return sightings, sources
        gaps, centres = self._gaps(sightings), _mean(sightings[..., :2], axis=3)
        starts = np.flatnonzero(self._changes(gaps, centres))
        for start, stop in zip(starts, [*starts[1:], len(gaps)], strict=True):
            self._assign(self._groups(gaps[start]), centres[:, start].reshape(-1, 2))
            table = np.full((len(self._cameras), self._tracks), -1)
            (places,) = np.nonzero(self._animal_of >= 0)
            table[self._view_of[places], self._animal_of[places]] = places % self._tracks
            sources[:, start:stop] = table[:, None]
            latest = np.take_along_axis(centres[:, stop - 1], table[..., None], axis=1)
            np.copyto(self._last_seen, latest, where=np.isfinite(latest) & (table >= 0)[..., None])
        ordered = np.take_along_axis(sightings, sources[..., None, None], axis=2)
        ordered[sources < 0] = np.nan
        return ordered, sources

    def _gaps(self, sightings: Floats) -> Floats:
        """(frames, places, places), NaN within a view and where no landmark is in both."""
        views, frames, tracks = sightings.shape[:3]
        rays = [camera.rays(view[..., :2]) for camera, view in zip(self._cameras, sightings, strict=True)]
        gaps = np.full((frames, views, tracks, views, tracks), np.nan, np.float32)
        for a, b in combinations(range(views), 2):
            each = epipolar_gaps(self._cameras[a], self._cameras[b], rays[a][:, :, None], rays[b][:, None])
            gaps[:, a, :, b] = _mean(np.abs(each).clip(max=2 * self._tolerance), axis=3)
            gaps[:, b, :, a] = gaps[:, a, :, b].swapaxes(1, 2)
        return gaps.reshape(frames, views * tracks, -1)

    def _changes(self, gaps: Floats, centres: Floats) -> Floats:
        """The frames that need thought: other tracks are there or fit each other, or two changed places."""
        by_view = gaps.reshape(*gaps.shape[:2], len(self._cameras), self._tracks)
        best = np.fmin.reduce(by_view, axis=3, keepdims=True)
        pattern = np.isfinite(by_view) * np.int8(1) + (by_view <= np.fmin(_CLEARLY * best, self._tolerance))
        moves = np.linalg.norm(centres[:, 1:, :, None] - centres[:, :-1, None], axis=4)
        jumped = np.diagonal(moves, axis1=2, axis2=3) > np.fmin.reduce(moves, axis=3)
        return np.append(True, (pattern[1:] != pattern[:-1]).any(axis=(1, 2, 3)) | jumped.any(axis=(0, 2)))

    def _groups(self, gaps: Floats) -> list[list[int]]:
        """The places that are one animal. Two rays may meet by chance, so the other views have a say."""
        one, other = np.nonzero(np.triu(gaps < self._tolerance))
        by_third = (gaps[one] + gaps[other]).reshape(len(one), len(self._cameras), self._tracks) / 2
        support = np.fmin.reduce(by_third, axis=2).clip(max=self._tolerance)
        costs = _mean(np.column_stack([gaps[one, other], support]), axis=1)
        costs[(self._animal_of[one] == self._animal_of[other]) & (self._animal_of[one] >= 0)] /= _CLEARLY
        group_of = {place: [place] for place in range(len(gaps))}
        for pair in np.argsort(costs):
            first, second = group_of[one[pair]], group_of[other[pair]]
            apart = {place // self._tracks for place in first}.isdisjoint(
                each // self._tracks for each in second
            )
            if apart and _mean(gaps[first][:, second].ravel(), axis=0) < self._tolerance:
                first += second
                group_of |= dict.fromkeys(second, first)
        return [group for place, group in group_of.items() if group[0] == place and len(group) > 1]

    def _assign(self, groups: list[list[int]], centres: Floats) -> None:
        from scipy.optimize import linear_sum_assignment

        costs, far = np.empty((len(groups), self._tracks)), max(self._cameras[0].size)
        for row, group in zip(costs, groups, strict=True):
            moved = np.linalg.norm(self._last_seen[self._view_of[group]] - centres[group, None], axis=2)
            kept = (self._animal_of[group, None] == np.arange(self._tracks)).mean(axis=0)
            row[:] = np.log(np.fmin(_mean(moved, axis=0), far) + self._tolerance) - kept
        chosen = np.full_like(self._animal_of, -1)
        for row, animal in zip(*linear_sum_assignment(costs), strict=True):
            chosen[groups[row]] = animal
        # A track that fits no other stays with its animal, where its error will show.
        taken = np.zeros((len(self._cameras), self._tracks + 1), bool)
        taken[self._view_of, chosen] = True
        stays = (chosen < 0) & ~taken[self._view_of, self._animal_of]
        self._animal_of = np.where(stays, self._animal_of, chosen)


def _mean(values: Floats, axis: int) -> Floats:
    """Of the finite ones, and quietly NaN where there is none."""
    finite = np.isfinite(values)
    with np.errstate(invalid="ignore"):
        return np.where(finite, values, 0).sum(axis) / finite.sum(axis)
