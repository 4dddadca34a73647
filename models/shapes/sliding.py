"""The thin-plate spline, and semilandmarks that slide so as to bend it least.

Bookstein, Landmark methods for forms without landmarks (1997).
"""

from collections.abc import Sequence

import numpy as np

from models.arrays import Complexes, Floats
from models.shapes.curves import Curve, columns_of
from models.shapes.procrustes import align

_NUMBERS_AT_ONCE = 500_000  # in the systems that are solved together


def bending_energy(mean: Floats) -> Floats:
    """(landmarks, landmarks): the quadratic form, in each coordinate, of bending the (landmarks, 2) mean."""
    return _inverse_system(mean)[: len(mean), : len(mean)]


def spline_weights(mean: Floats, places: Floats) -> Floats:
    """(places, landmarks): how far each of (n, 2) places moves with each landmark of the mean."""
    return _basis(places, mean) @ _inverse_system(mean)[:, : len(mean)]


def slide(
    aligned: Floats,
    names: Sequence[str],
    curves: Sequence[Curve],
    *,
    rounds: int = 5,  # as geomorph's gpagen at most
) -> Floats:
    """Aligned (objects, landmarks, 2) shapes, slid and aligned again.

    Each round finds the best step along the tangents, and takes it along the object's own curve, so that no
    point leaves its line.

    >>> shapes = align(np.array([[[0, 0], [x, 0], [2, 0], [1, 1]] for x in (0.8, 1.2)]))
    >>> slid = slide(shapes, ["a", "b", "c", "top"], [Curve("base", ("a", "b", "c"))])
    >>> np.allclose(*slid, atol=1e-3)  # they differed only in where `b` lay on its line
    True
    """
    curves = [curve for curve in curves if curve.sliders]
    if not curves:
        return aligned
    triples = [triple for curve in curves for triple in curve.sliders]
    before, sliding, after = (columns_of(each, names) for each in zip(*triples, strict=True))
    shapes = aligned @ np.array([1, 1j])
    rails = [_Rail(shapes, names, curve) for curve in curves]
    ends = np.cumsum([len(curve.sliders) for curve in curves])[:-1]
    for _ in range(rounds):
        energy = bending_energy(aligned.mean(axis=0))
        chords = shapes[:, after] - shapes[:, before]
        tangents = np.exp(1j * np.angle(chords))
        # An affine map bends nothing, so neither the mean nor an object's turn need be taken out.
        pulls = (tangents.conj() * (shapes @ energy[:, sliding])).real
        steps = _best_steps(energy[np.ix_(sliding, sliding)], tangents, pulls)
        # A tangent holds only so far, and a round outline could otherwise turn on itself without end.
        spacing = np.abs(chords).mean(axis=1, keepdims=True) / 2
        steps /= np.maximum(1, np.abs(steps).max(axis=1, keepdims=True) / spacing.clip(1e-12))
        moved = map(_Rail.advance, rails, np.split(steps, ends, axis=1))
        shapes[:, sliding] = np.hstack(list(moved))
        aligned = align(np.stack([shapes.real, shapes.imag], axis=-1))
    return aligned


class _Rail:
    """One curve of every object, as straight pieces, and how far along it each sliding point is."""

    def __init__(self, shapes: Complexes, names: Sequence[str], curve: Curve) -> None:
        self.closed, self.knots = curve.closed, shapes[:, columns_of(curve.path, names)]
        travelled = np.abs(np.diff(self.knots, axis=1, prepend=self.knots[:, :1])).cumsum(axis=1)
        self.lengths = travelled[:, -1:].clip(1e-12)
        self.stops = travelled / self.lengths
        self.shares = self.stops[:, [curve.path.index(point) for _, point, _ in curve.sliders]]

    def advance(self, steps: Floats) -> Complexes:
        shares = self.shares + steps / self.lengths
        self.shares = shares % 1 if self.closed else shares.clip(0, 1)
        apart = 2 * np.arange(len(shares))[:, None]  # so that one interpolation serves all objects
        return np.interp(self.shares + apart, (self.stops + apart).ravel(), self.knots.ravel())


def _best_steps(energy: Floats, tangents: Complexes, pulls: Floats) -> Floats:
    steps, count = np.empty_like(pulls), max(1, _NUMBERS_AT_ONCE // energy.size)
    energy = energy + np.eye(len(energy)) * (1e-9 * np.abs(energy).max() + 1e-9)  # some slides bend nothing
    directions = np.stack([tangents.real, tangents.imag], axis=-1)
    for first in range(0, len(steps), count):
        some = slice(first, first + count)
        systems = directions[some] @ directions[some].swapaxes(1, 2).copy()
        systems *= energy
        steps[some] = -np.linalg.solve(systems, pulls[some, :, None])[..., 0]
    return steps


def _basis(places: Floats, mean: Floats) -> Floats:
    squares = np.square(places[:, None] - mean).sum(axis=2)
    return np.column_stack([squares * np.log(squares.clip(1e-300)) / 2, np.ones(len(places)), places])


def _inverse_system(mean: Floats) -> Floats:
    """A pseudo-inverse, since a curve's end often repeats a landmark."""
    basis = _basis(mean, mean)
    return np.linalg.pinv(
        np.vstack([basis, np.column_stack([basis[:, -3:].T, np.zeros((3, 3))])]), 1e-12, hermitian=True
    )
