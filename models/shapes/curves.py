"""Curves: runs of semilandmarks, whose place along their line means nothing of itself."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from models.arrays import Floats, Indices, Mask

_STEPS = 12  # straight pieces that stand for the smooth line between two points


@dataclass(frozen=True)
class Curve:
    """Its `points` are landmarks. `start` and `end` are fixed landmarks that it runs between."""

    name: str
    points: tuple[str, ...]
    start: str | None = None
    end: str | None = None
    closed: bool = False

    @property
    def path(self) -> tuple[str, ...]:
        """All that the line goes through. A closed one comes back to its first point."""
        path = tuple(filter(None, (self.start, *self.points, self.end)))
        return path + path[:1] * self.closed

    @property
    def sliders(self) -> list[tuple[str, str, str]]:
        """Each point that may slide, between its neighbours. The ends of an open line may not."""
        path = self.path[-2:-1] * self.closed + self.path
        triples = zip(path, path[1:], path[2:], strict=False)
        return [triple for triple in triples if triple[1] in self.points]


def renamed_curves(curves: Iterable[Curve], names: Mapping[str, str | None]) -> tuple[Curve, ...]:
    """As far as `names` has their landmarks."""
    return tuple(
        replace(each, points=points, start=names.get(each.start or ""), end=names.get(each.end or ""))
        for each in curves
        if (points := tuple(filter(None, map(names.get, each.points))))
    )


def curves_among(curves: Iterable[Curve], names: Iterable[str]) -> tuple[Curve, ...]:
    return renamed_curves(curves, {name: name for name in names})


def fixed_first(names: Sequence[str], curves: Sequence[Curve]) -> list[str]:
    """The order of a TPS record: the fixed landmarks, and then each curve's points."""
    on_curves = dict.fromkeys(point for curve in curves for point in curve.points)
    return [*(name for name in names if name not in on_curves), *on_curves]


def columns_of(wanted: Iterable[str], names: Sequence[str]) -> Indices:
    column = {name: place for place, name in enumerate(names)}
    return np.array([column[name] for name in wanted], int)


def smooth_line(knots: Floats, closed: bool = False) -> Floats:
    """Many points on the cubic through (n, 2) `knots`, of which a closed line's last is its first.

    Its direction at a knot is that of the parabola through the knot and its neighbours (Bessel's rule).
    """
    knots = knots[np.r_[True, np.diff(knots, axis=0).any(axis=1)]]
    if len(knots) < 3:
        return knots
    lengths = np.linalg.norm(chords := np.diff(knots, axis=0), axis=1, keepdims=True)
    ahead = chords / lengths
    behind, before = np.roll(ahead, 1, axis=0), np.roll(lengths, 1, axis=0)
    leaving = (lengths * behind + before * ahead) / (lengths + before)
    arriving = np.roll(leaving, -1, axis=0)
    if not closed:
        leaving[0], arriving[-1] = 2 * ahead[0] - arriving[0], 2 * ahead[-1] - leaving[-1]
    t = np.arange(_STEPS)[:, None, None] / _STEPS
    bulge = t * (1 - t) * ((1 - t) * (leaving - ahead) - t * (arriving - ahead))
    return np.vstack([*(knots[:-1] + lengths * (t * ahead + bulge)).swapaxes(0, 1), knots[-1]])


def spaced_along(line: Floats, count: int) -> Floats:
    """`count` points at equal distances from end to end of the (n, 2) `line`."""
    travelled = np.r_[0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum()]
    stops = np.linspace(0, travelled[-1], count)
    return np.column_stack([np.interp(stops, travelled, axis) for axis in line.T])


def respaced(knots: Floats, curve: Curve) -> Floats:
    """The points of `curve`, evenly spaced on the smooth line through (n, 2) `knots`."""
    first = bool(curve.start)
    return spaced_along(smooth_line(knots, curve.closed), len(curve.path))[first : first + len(curve.points)]


def with_even_curves(points: Floats, visible: Mask, names: Sequence[str], curves: Iterable[Curve]) -> Floats:
    """One object's (landmarks, 2) points. A guess at a hidden one moves no other."""
    points = points.copy()
    for curve in curves:
        if visible[path := columns_of(curve.path, names)].all():
            points[columns_of(curve.points, names)] = respaced(points[path], curve)
    return points


def nearest_on_curves(points: Floats, truth: Floats, names: Sequence[str], curves: Iterable[Curve]) -> Floats:
    """`truth`, with each point that may slide moved along its curve to where `points` has it nearest."""
    targets = truth.copy()
    for curve in curves:
        sliding = columns_of((point for _, point, _ in curve.sliders), names)
        knots = truth[columns_of(curve.path, names)]
        if np.isfinite(knots).all() and np.isfinite(points[sliding]).all() and np.ptp(knots, axis=0).any():
            line = smooth_line(knots, curve.closed)
            pieces, offsets = np.diff(line, axis=0), points[sliding, None] - line[:-1]
            shares = ((offsets * pieces).sum(axis=2) / (pieces**2).sum(axis=1)).clip(0, 1)
            gaps = offsets - shares[..., None] * pieces
            nearest = (gaps**2).sum(axis=2).argmin(axis=1)
            targets[sliding] = points[sliding] - gaps[np.arange(len(sliding)), nearest]
    return targets
