"""How far a figure from a few held-out groups may lie from that of many more."""

from collections.abc import Sequence

import numpy as np
from scipy.special import betaincinv, stdtrit

from models.arrays import Floats

Interval = tuple[float, float]


def mean_interval(errors: Floats, groups: Sequence[str]) -> Interval | None:
    """The 95% interval for the mean of (objects, landmarks) errors, NaN where unmarked. None for one group.

    The objects of a group err together, so groups are the samples. It is Student's interval on the
    logarithm, since a few samples are likelier to lack the rare large error than to have too many.

    >>> low, high = mean_interval(np.array([[1.0], [2.0], [1.5], [1.5]]), "abcd")
    >>> round(low, 1), round(high, 1)
    (1.0, 2.3)
    """
    members = np.unique(list(groups), return_inverse=True)[1]
    sums, counts = (np.bincount(members, np.nansum(each, axis=1)) for each in (errors, np.isfinite(errors)))
    count, mean = int((counts > 0).sum()), sums.sum() / max(counts.sum(), 1)
    if count < 2 or not mean:
        return None
    spread = np.sqrt(((sums - mean * counts) ** 2).sum() * count / (count - 1)) / sums.sum()
    factor = np.exp(stdtrit(count - 1, 0.975) * spread)
    return float(mean / factor), float(mean * factor)


def share_interval(share: float, count: int) -> Interval:
    """The exact 95% interval (Clopper and Pearson) for a share of `count` independent trials."""
    hits = share * count
    low = betaincinv(hits, count - hits + 1, 0.025) if hits else 0
    high = betaincinv(hits + 1, count - hits, 0.975) if hits < count else 1
    return float(low), float(high)
