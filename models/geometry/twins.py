"""Twins: landmarks that take each other's names in a mirror, such as a left and a right wing tip."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import scipy  # its parts load on first use, and the API imports this

from models.arrays import Floats, Indices, Mask
from models.geometry.transforms import FLIP, apply, estimate, is_marked, similarity

Pairs = Sequence[tuple[int, int]]

TWIN_DISTANCE = 0.04  # spans between a reflected landmark and its twin, if neither moves


def named_pairs(names: Sequence[str]) -> list[tuple[int, int]]:
    """The positions of names that differ only in their side.

    >>> named_pairs(["nose", "leftear", "rightear", "legR2", "legL2", "l_foot", "r_foot", "tail"])
    [(1, 2), (4, 3), (5, 6)]
    """
    sides: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    for index, name in enumerate(names):
        for side in re.finditer(r"(?i:left|right)|[LR](?![a-z])|(?<![A-Za-z])[LRlr]|[lr](?![A-Za-z])", name):
            sides[name[: side.start()], name[side.end() :]][side[0][0].lower()] = index
    return disjoint([(both["l"], both["r"]) for both in sides.values() if len(both) == 2])


def disjoint(pairs: Pairs) -> list[tuple[int, int]]:
    """Without the pairs that claim a landmark of an earlier one."""
    kept: list[tuple[int, int]] = []
    taken: set[int] = set()
    for left, right in pairs:
        if left != right and taken.isdisjoint((left, right)):
            kept.append((left, right))
            taken |= {left, right}
    return kept


def exchanging(pairs: Pairs, landmarks: int) -> Indices:
    """(landmarks,): each one's twin, or itself."""
    twins = np.arange(landmarks)
    for left, right in pairs:
        twins[left], twins[right] = right, left
    return twins


def symmetry_of(shapes: Floats, pairs: Pairs = ()) -> Indices | None:
    """Each landmark's partner across the axis of (n, landmarks, 2) aligned shapes, and -1 for none.

    None if they have no axis. The known `pairs` stand, and the usual shape supplies the rest. A limb's usual
    place depends on what the animal happened to do, so it may lie further from its twin's.
    """
    shape = np.nanmedian(shapes, axis=0)
    if len(shape) < 3:
        return None
    known, own = exchanging(pairs, len(shape)), np.arange(len(shape))
    is_known = known != own
    barred = 10.0 * ((is_known[:, None] | is_known) & (known[:, None] != own))
    reflections = np.array([apply(similarity(1, degrees) @ FLIP, shape) for degrees in range(360)])
    gaps = np.where(
        is_known,
        np.linalg.norm(reflections - shape[known], axis=2),
        scipy.spatial.KDTree(shape).query(reflections)[0],
    )
    reflected = reflections[gaps.mean(axis=1).argmin()]
    for _ in range(2):
        twins = scipy.optimize.linear_sum_assignment(
            scipy.spatial.distance.cdist(reflected, shape, "sqeuclidean") + barred
        )[1]
        reflected = apply(estimate(reflected, shape[twins]), reflected)
    scatter = np.sqrt(np.nanmean((shapes - shape) ** 2, axis=(0, 2)))
    leeway = np.sqrt(8 * scatter * scatter[twins]).clip(0, np.where(is_known, 1, 3 * TWIN_DISTANCE))
    near = np.linalg.norm(reflected - shape[twins], axis=1) < np.hypot(TWIN_DISTANCE, leeway)
    matched = (twins[twins] == own) & near
    return np.where(matched | is_known, twins, -1) if matched.mean() >= 0.8 else None


def change_sides(shapes: Floats, mirrored: Mask, pairs: Pairs) -> bool:
    """Whether the twins of (n, landmarks, 2) aligned shapes lie the other way round in the `mirrored` ones.

    A horse's left legs are the near ones if it faces left, and else the far ones. They are not, where the
    labeller called the near side left throughout.
    """
    if not pairs:
        return False
    lefts, rights = np.transpose(pairs)
    gaps = shapes[:, lefts] - shapes[:, rights]
    gaps = np.where(is_marked(gaps)[..., None], gaps, 0).reshape(len(gaps), -1)
    # Each direction counts by its own scatter, or the stride would drown the small step from near to far.
    gaps /= np.sqrt((gaps**2).mean(axis=0)) + 1e-9
    plain, other = gaps[~mirrored].sum(axis=0), gaps[mirrored].sum(axis=0)
    return bool(plain @ other < -0.3 * np.linalg.norm(plain) * np.linalg.norm(other))
