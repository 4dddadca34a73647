"""What the frames around a sighting tell about it, once a stretch of video has been seen."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from models.arrays import Complexes, Floats, Indices
from models.detection import Placement
from models.tracking.identities import Build, outline_of

STEP = 0.15  # spans that an object's points move in a frame, at most, for it to be plainly the same


def builds_of(frames: Sequence[Sequence[Placement]]) -> list[list[Build]]:
    """For each object of each frame, its median shape over the frames that it plainly continues in."""
    chains: list[list[Placement]] = []
    places: list[list[int]] = []  # each object's chain
    for before, now in pairwise([[], *frames]):
        places.append([])
        for found, earlier in zip(now, _predecessors(before, now), strict=True):
            places[-1].append(places[-2][earlier] if earlier >= 0 else len(chains))
            if earlier < 0:
                chains.append([])
            chains[places[-1][-1]].append(found)
    builds = [_median_build(chain) for chain in chains]
    return [[builds[chain] for chain in frame] for frame in places]


def _predecessors(before: Sequence[Placement], now: Sequence[Placement]) -> Indices:
    """Each object's index in the frame before; -1 unless the two are near each other and no third."""
    if not before or not now:
        return np.full(len(now), -1)
    old, new = (np.array([each.points for each in frame]) for frame in (before, now))
    spans = np.linalg.norm(np.ptp(new, axis=1), axis=1)
    near = np.linalg.norm(new[:, None] - old, axis=3).mean(axis=2) < STEP * spans[:, None]
    plain = near & (near.sum(axis=0) == 1) & (near.sum(axis=1, keepdims=True) == 1)
    return np.where(plain.any(axis=1), plain.argmax(axis=1), -1)


def _median_build(chain: list[Placement]) -> Build:
    outlines: Complexes = np.array([outline_of(each.points, each.mirrored) for each in chain])
    outlines *= np.exp(1j * np.angle(outlines.conj() @ outlines[len(chain) // 2]))[:, None]
    points: Floats = np.median(np.stack([outlines.real, outlines.imag], axis=-1), axis=0)
    departures = np.linalg.norm(outlines - points @ [1, 1j], axis=1) / (np.linalg.norm(points) + 1e-9)
    return Build(points, False, len(chain), float(np.median(departures)))
