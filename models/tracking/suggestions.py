"""The frames of a tracked video whose labels would teach the model most."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import cycle
from typing import Literal, get_args

import numpy as np

from models.arrays import Complexes, Floats, Mask

Reason = Literal["new_pose", "disagreement", "unsure"]


@dataclass(frozen=True)
class Suggestion:
    frame: int
    track: int  # from 1
    reason: Reason
    score: float  # in sizes of the object; for `unsure`, 1 less the confidence
    shape: Complexes


@dataclass
class Suggester:
    """Takes a video a block of frames at a time, and keeps the best of each `window` frames for each reason.

    - `new_pose`: the shape is far from every marked one.
    - `disagreement`: a point lies far from where the frames around it have it, whatever its confidence.
    - `unsure`: the model says so itself.
    """

    marked: Floats  # (objects, landmarks, 2), NaN where missing
    window: int
    _best: dict[tuple[Reason, int], Suggestion] = field(default_factory=dict)
    _reference: Complexes | None = None

    def add(self, start: int, points: Floats, present: Mask, confidences: Floats) -> None:
        """`points` is (frames, tracks, landmarks, 2), and `confidences` (frames,)."""
        places = np.where(present[..., None], points @ np.array([1, 1j]), np.nan)
        shapes, novelty = np.zeros(places.shape, complex), np.zeros(present.shape)
        if present.any() and places.shape[2] > 2:
            if self._reference is None:
                self._reference = places[present][0]
                if not np.isfinite(
                    self.marked
                ).any():  # the labels are elsewhere, so the usual pose stands in
                    first = _aligned(places[present], self._reference)
                    self.marked = np.median(np.stack([first.real, first.imag], axis=-1), axis=0)[None]
            shapes[present] = _aligned(places[present], self._reference)
            novelty[present] = _gaps(shapes[present], _aligned(self.marked @ [1, 1j], self._reference))
        scores = novelty, _flicker(places), (1 - confidences[:, None]) * (1 + 1e-6 * present)
        for reason, score in zip(get_args(Reason), scores, strict=True):
            tracks, highest = score.argmax(axis=1).tolist(), score.max(axis=1).tolist()
            for index, (track, value) in enumerate(zip(tracks, highest, strict=True)):
                key = reason, (start + index) // self.window
                if value > (self._best[key].score if key in self._best else 0.05):
                    self._best[key] = Suggestion(
                        start + index, track + 1, reason, value, shapes[index, track].copy()
                    )

    def choose(self, count: int, taken: Iterable[int]) -> list[Suggestion]:
        """The reasons take turns. None is near a frame that is `taken`, and a new pose is offered once."""
        left, chosen = list(self._best.values()), list[Suggestion]()
        for frame in taken:
            left = [each for each in left if abs(each.frame - frame) > self.window // 4]
        scores = {id(each): each.score for each in left}
        for reason in cycle(("new_pose", "disagreement", "new_pose", "unsure")):
            if len(chosen) == count or not left:
                break
            if own := [each for each in left if each.reason == reason]:
                chosen.append(best := max(own, key=lambda each: scores[id(each)]))
                for each in left:
                    if each.reason == "new_pose":
                        scores[id(each)] = min(
                            scores[id(each)], float(np.linalg.norm(each.shape - best.shape))
                        )
                left = [each for each in left if abs(each.frame - best.frame) >= self.window]
        return chosen


def _aligned(places: Complexes, reference: Complexes) -> Complexes:
    """(n, landmarks) fitted to the reference, of size 1, in whichever hand fits better. NaN stays."""
    known = np.isfinite(places)
    reference = reference / (np.linalg.norm(reference - reference.mean()) + 1e-9)
    reference = reference - reference.mean()
    counts = known.sum(axis=1, keepdims=True).clip(1)
    own = np.where(known, places - np.nansum(places, axis=1, keepdims=True) / counts, 0)
    own = np.where((np.abs(own @ reference) > np.abs(own.conj() @ reference))[:, None], own.conj(), own)
    turns = own.conj() @ reference / ((np.abs(own) ** 2).sum(axis=1) + 1e-9)
    return np.where(known, own * turns[:, None] + (known @ reference)[:, None] / counts, np.nan)


def _gaps(shapes: Complexes, marked: Complexes) -> Floats:
    """(n,) distances to the nearest marked shape, over the landmarks that it has, if it has most."""
    known = np.isfinite(marked)
    usable = known.sum(axis=1) >= max(2, np.median(known.sum(axis=1))) if len(marked) else np.zeros(0, bool)
    known, marked = known[usable], np.nan_to_num(marked[usable])
    squares = (
        np.abs(shapes) ** 2 @ known.T
        + (np.abs(marked) ** 2).sum(axis=1)
        - 2 * (shapes @ marked.conj().T).real
    )
    return np.sqrt(squares.min(axis=1, initial=1).clip(0))


def _flicker(places: Complexes) -> Floats:
    """(frames, tracks) how far the worst point lies from its median over five frames, in spans."""
    from scipy.ndimage import median_filter

    seen = np.nan_to_num(places)
    usual = sum(unit * median_filter(part, (5, 1, 1)) for unit, part in ((1, seen.real), (1j, seen.imag)))
    spans = 2 * np.abs(seen - seen.mean(axis=2, keepdims=True)).max(axis=2)
    whole = np.lib.stride_tricks.sliding_window_view(np.pad(spans > 0, ((2, 2), (0, 0))), 5, axis=0).all(
        axis=2
    )
    return np.where(whole, np.abs(seen - usual).max(axis=2) / spans.clip(1), 0)
