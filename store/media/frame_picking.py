"""Choosing varied frames of a video to mark."""

import numpy as np

from models.arrays import Floats, Indices
from store.media.streams import Size
from store.media.timeline import Timeline
from store.media.video import VideoFile

_CANDIDATES = 400
_PIXELS_TO_DECODE = 800_000_000  # a few seconds' work, however long the video
_THUMBNAIL = (48, 36)
_ROUNDS = 10


def pick_frames(video: VideoFile, size: Size, count: int, taken: frozenset[int] = frozenset()) -> list[int]:
    """Up to `count` frames, in order: each typical of a cluster that no frame already `taken` stands for."""
    stretches = _affordable(video.timeline, _PIXELS_TO_DECODE // (size[0] * size[1]), count + len(taken))
    wanted = [*stretches, *(range(frame, frame + 1) for frame in sorted(taken))]
    thumbnails = dict(video.frames(*wanted, colour=False, size=_THUMBNAIL))
    numbers = np.array(sorted(thumbnails), int)
    known = np.flatnonzero(np.isin(numbers, list(taken)))
    if len(numbers) - len(known) <= count:
        return np.delete(numbers, known).tolist()
    looks = np.array([thumbnails[number].ravel() for number in numbers], np.float32)
    looks -= looks.mean(axis=1, keepdims=True)  # a flickering lamp is no variety
    looks = np.column_stack([looks, numbers / len(video.timeline)])  # time decides between equal pictures
    return sorted(numbers[_medoids(looks, known, count)].tolist())


def _affordable(timeline: Timeline, budget: int, least: int) -> list[range]:
    """Frames all through the video, each soon after a keyframe, since decoding starts there."""
    starts = np.unique(timeline.keyframes[:, 0].clip(0, len(timeline) - 1))
    stops = np.append(starts[1:], len(timeline))
    budget, wanted = max(budget, 3 * least), max(_CANDIDATES, 3 * least)
    chosen = np.unique(np.linspace(0, len(starts) - 1, min(budget, wanted)).round().astype(int))
    each = -(-wanted // len(chosen))
    reach = 1 if each == 1 else max(1, budget // len(chosen))
    if len(chosen) < least:  # frames to mark must not be neighbours, whatever that costs
        reach = max(reach, 10 * least * 3 // len(chosen))
    lengths = np.minimum(stops - starts, reach)
    return [range(starts[at], starts[at] + lengths[at], max(1, lengths[at] // each)) for at in chosen]


def _medoids(looks: Floats, fixed: Indices, count: int) -> Indices:
    """k-medoids from a farthest-first start. The `fixed` rows are medoids that stay, and are not returned."""
    centred = looks.astype(float) - looks.mean(axis=0)
    norms = (centred**2).sum(axis=1)
    squares = norms[:, None] + norms - 2 * centred @ centred.T
    medoids = fixed.tolist() or [int(norms.argmin())]
    while len(medoids) < len(fixed) + count:
        gaps = squares[medoids].min(axis=0)
        gaps[medoids] = -np.inf
        medoids.append(int(gaps.argmax()))
    for _ in range(_ROUNDS):
        clusters = squares[medoids].argmin(axis=0)
        clusters[medoids] = range(len(medoids))
        for cluster in range(len(fixed), len(medoids)):
            members = np.flatnonzero(clusters == cluster)
            medoids[cluster] = int(members[squares[np.ix_(members, members)].sum(axis=1).argmin()])
    return np.array(medoids[len(fixed) :])
