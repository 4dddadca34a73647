"""What sets individuals apart, learned from looks, and the names that labels have given them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.arrays import Floats, Indices, require_range, require_shape
from models.tracking.motion import surprise
from models.tracking.pieces import group_sums


def scatter(looks: Floats, groups: Indices, weights: Floats | None = None) -> Floats:
    """(numbers, numbers) covariance of (n, numbers) looks about the means of their groups."""
    groups = np.unique(groups, return_inverse=True)[1]
    weights = np.ones(len(looks)) if weights is None else weights
    totals = np.bincount(groups, weights)[groups]
    departures = looks - group_sums(looks * weights[:, None], groups)[groups] / totals[:, None]
    return (departures.T * weights) @ departures / max(float(weights @ (1 - weights / totals)), 1e-6)


def discriminants(between: Floats, within: Floats, most: int) -> tuple[Floats, Floats]:
    """Fisher's (numbers, most) axes, along which an individual varies by 1, and the variance `between`.

    Chance's own share is added to `within`, so that an animal that sits still is not taken to never change.
    """
    from scipy.linalg import eigh

    if not (most := min(most, len(within))):
        return np.zeros((len(within), 0)), np.zeros(0)
    variances, axes = eigh(
        between, within + np.eye(len(within)), subset_by_index=(len(within) - most, len(within) - 1)
    )
    return axes[:, ::-1], variances[::-1]


@dataclass(frozen=True)
class Individuals:
    """The named animals of a model's labels."""

    names: tuple[str, ...]
    looks: Floats  # (examples, numbers)
    owners: Indices  # (examples,) into `names`

    def __post_init__(self) -> None:
        require_shape("owners", self.owners, None)
        require_shape("looks", self.looks, len(self.owners), None)
        require_range("looks", self.looks, -1e4, 1e4)
        require_range("a look's length", self.looks.shape[1], 1, 1000)
        if self.owners.dtype.kind != "i" or set(self.owners.tolist()) != set(range(len(self.names))):
            raise ValueError("each name needs a look, and each look a name")

    @classmethod
    def of(cls, named: Sequence[tuple[str, Floats]]) -> "Individuals":
        """From pairs of a name and a look."""
        numbers = {name: number for number, name in enumerate(dict.fromkeys(name for name, _ in named))}
        looks = np.array([look for _, look in named], np.float32)
        return cls(tuple(numbers), looks, np.array([numbers[name] for name, _ in named]))

    @property
    def means(self) -> Floats:
        return group_sums(self.looks, self.owners) / np.bincount(self.owners)[:, None]

    @property
    def within(self) -> Floats:
        return scatter(self.looks, self.owners)

    @property
    def between(self) -> Floats:
        return scatter(self.means, np.zeros(len(self.names), int))

    def consistency(self) -> float:
        """From 0, if the names say nothing of the looks, to 1: how well each half of them names the other."""
        halves, right = np.zeros(len(self.owners), int), 0
        for owner in range(len(self.names)):
            own = np.flatnonzero(self.owners == owner)
            halves[own] = np.arange(len(own)) % 2 if len(own) > 1 else -1
        if len(self.names) < 2 or (halves < 0).all():
            return 0.0
        for half in (0, 1):
            rest = Individuals(self.names, self.looks[halves != half], self.owners[halves != half])
            axes, _ = discriminants(rest.between, rest.within, len(self.names) - 1)
            gaps = (self.looks[halves == half] @ axes)[:, None] - rest.means @ axes
            right += int((np.linalg.norm(gaps, axis=2).argmin(axis=1) == self.owners[halves == half]).sum())
        return max(0.0, 2 * right / int((halves >= 0).sum()) - 1)

    def namer(self, within: Floats | float = 0.0, between: Floats | float = 0.0) -> "Namer":
        """`within` is how looks vary along a video's tracks, and `between` how they differ among them."""
        between = self.between if len(self.names) > 1 else self.between + between
        axes, variety = discriminants(between, self.within + within, 8)
        axes, centre = axes[:, variety > 1e-3], self.means.mean(axis=0)
        return Namer(
            self.names, centre, axes, (self.means - centre) @ axes, np.sqrt(1 + variety[variety > 1e-3])
        )

    @cached_property
    def live_namer(self) -> "Namer":
        """By the labels alone."""
        return self.namer()


@dataclass(frozen=True)
class Namer:
    names: tuple[str, ...]
    centre: Floats  # (numbers,)
    axes: Floats  # (numbers, traits)
    known: Floats  # (names, traits)
    spreads: Floats  # (traits,) among individuals

    def traits(self, looks: Floats) -> Floats:
        return (looks - self.centre) @ self.axes

    def name(self, traits: Floats, frames: Floats) -> list[tuple[str, float]]:
        """For each track's mean traits, its name and the probability of that; ("", 0) for a stranger.

        `frames` are the tracks' lengths.
        """
        from scipy.optimize import linear_sum_assignment

        shares, count = frames / frames.max(initial=1), len(self.spreads)
        all_here = (main := shares > 0.1).sum() == len(self.names)
        if all_here:  # so what they have in common is the other day's light or lens
            traits = traits - traits[main].mean(axis=0)
        as_named = surprise(np.linalg.norm(traits[:, None] - self.known, axis=2), 1.0, 1.0, count)
        as_stranger = surprise(np.linalg.norm(traits / self.spreads, axis=1), 1.0, 1.0, count)
        as_stranger += np.log(self.spreads).sum() + (5 if all_here else 2)
        # A brief track takes no name from a long one.
        gains = (as_stranger[:, None] - as_named).clip(0, 50) * np.minimum(1, 10 * shares)[:, None]
        tracks, names = linear_sum_assignment(gains, maximize=True)
        named = [("", 0.0)] * len(traits)
        for track, name in zip(tracks, names, strict=True):
            barred = gains.copy()
            barred[track, name] = 0
            lead = gains[tracks, names].sum() - barred[linear_sum_assignment(barred, maximize=True)].sum()
            if gains[track, name]:
                named[track] = self.names[name], float(1 / (1 + np.exp(-lead)))
        return named
