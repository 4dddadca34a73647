"""What the labels of a video's frames do to its tracks: they correct the points, and they give names."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from models.arrays import Floats
from store.jobs.tracks import Frames

Named = tuple[str, float]  # with the confidence


class Marked(NamedTuple):
    objects: Floats  # (objects, landmarks, 2), NaN where missing
    individuals: Sequence[str]  # empty for an object without a name


def correct(frames: Frames, index: int, marked: Marked, individuals: Sequence[str]) -> None:
    """Each marked object joins the track of its name, or else the one that is, or lately was, nearest."""
    from scipy.optimize import linear_sum_assignment

    objects = marked.objects
    waits = np.where(frames.present, np.abs(np.arange(len(frames.times)) - index)[:, None], np.inf)
    nearest = frames.sightings[waits.argmin(axis=0), np.arange(waits.shape[1])]
    costs = np.where(frames.present.any(axis=0), _distances(objects, nearest["points"]), 1e9)
    for row, name in enumerate(marked.individuals):
        if name and name in individuals:
            costs[row, individuals.index(name)] = -1e9
    columns = linear_sum_assignment(costs)[1]
    rows, placed = nearest[columns], np.isfinite(objects[..., 0])
    low, high = np.nanmin(objects, axis=1), np.nanmax(objects, axis=1)
    # A point that was left out keeps its place among the others.
    shifts = np.nanmean(objects - rows["points"], axis=1, keepdims=True)
    rows["points"] = np.where(placed[..., None], objects, rows["points"] + shifts)
    rows["confidence"], rows["point_confidences"], rows["visible"] = 1, placed, placed
    rows["box"] = np.column_stack([(low + high) / 2, high - low, np.zeros(len(rows))])
    frames.sightings[index, columns], frames.corrected[index] = rows, True
    frames.present[index] = np.isin(np.arange(waits.shape[1]), columns)


def names_by_labels(moments: Sequence[tuple[Frames, Marked]]) -> Iterator[tuple[int, Named]]:
    """Tracks with the name of labels that lie on them and the share of those, the most labels first.

    Each moment is a single frame, and its labels.
    """
    votes = Counter(each for frames, marked in moments for each in named_tracks(frames, marked))
    for (track, name), count in votes.most_common():
        yield track, (name, count / sum(n for (other, _), n in votes.items() if other == track))


def named_tracks(frame: Frames, marked: Marked) -> Iterator[tuple[int, str]]:
    """For each named label of a single frame, the track that it lies on, if any, and its name."""
    (sightings,), (present,) = frame.sightings, frame.present
    spans = np.where(present, _distances(marked.objects, sightings["points"]), np.inf)
    spans /= sightings["box"][:, 2:4].max(axis=1).clip(1)
    for row, name in zip(spans, marked.individuals, strict=True):
        if name and row.min() < 0.3:
            yield int(row.argmin()) + 1, name


def one_name_each(offers: Iterable[tuple[int, Named]]) -> dict[int, Named]:
    """Each track takes the first name that is still free. An empty one leaves it without."""
    named: dict[int, Named] = {}
    for track, (name, confidence) in offers:
        if not name or all(name != taken for taken, _ in named.values()):
            named.setdefault(track, (name, confidence))
    return {track: each for track, each in named.items() if each[0]}


def _distances(objects: Floats, tracked: Floats) -> Floats:
    """(objects, tracks) means over the marked points."""
    return np.nanmean(np.linalg.norm(objects[:, None] - tracked, axis=3), axis=2)
