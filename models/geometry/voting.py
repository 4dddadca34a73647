"""Matched fragments vote for the place of their root: section 4.2 of Goh, West and Okada."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from models.arrays import Complexes, Floats, Indices, Mask, require_range, require_shape

MOST_VOTES = 1000


@dataclass(frozen=True)
class Layout:
    """Where the root lies as seen from each fragment, at rotation 0 and scale 1."""

    offsets: Floats  # (fragments, 2), the root minus the fragment
    covariances: Floats  # (fragments, 2, 2)

    def __post_init__(self) -> None:
        require_shape("offsets", self.offsets, None, 2)
        require_shape("covariances", self.covariances, len(self.offsets), 2, 2)
        require_range("the covariances' spectrum", np.linalg.eigvalsh(self.covariances), 1e-12, 1e12)

    @classmethod
    def about(cls, places: Floats, scatter: float) -> "Layout":
        """Of fragments at (n, 2) places about the root, whose votes all have one standard deviation."""
        return cls(-places, np.tile(scatter**2 * np.eye(2), (len(places), 1, 1)))


@dataclass(frozen=True)
class Matches:
    """Places in an image where fragments were seen. A fragment may have several, or none."""

    fragments: Indices  # (matches,), into the layout
    points: Floats  # (matches, 2)


@dataclass(frozen=True)
class Votes:
    points: Floats  # (votes, 2), the root
    covariances: Floats  # (votes, 2, 2)
    turns: Complexes  # (votes,), the factor that takes x + iy in the layout to the image
    voters: Indices  # (votes, 1 to 3), into the matches

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, chosen: Mask | Indices) -> "Votes":
        return Votes(self.points[chosen], self.covariances[chosen], self.turns[chosen], self.voters[chosen])

    @property
    def scales(self) -> Floats:
        return np.abs(self.turns)

    @property
    def rotations(self) -> Floats:
        """Degrees, counter-clockwise as seen."""
        return -np.degrees(np.angle(self.turns))


def single_votes(layout: Layout, matches: Matches) -> Votes:
    """Equation 4, which holds only at the layout's own rotation and scale."""
    voters = np.arange(len(matches.points))[:, None]
    return _votes(layout, matches, voters, np.tile(np.eye(2), (len(voters), 1, 1)))


def pair_votes(layout: Layout, matches: Matches, most: int = MOST_VOTES, seed: int = 0) -> Votes:
    """Equation 10 for every pair of matches of different fragments, or for a sample of `most` pairs."""
    return votes_of_pairs(layout, matches, _subsets(len(matches.points), 2, most, seed))


def votes_of_pairs(layout: Layout, matches: Matches, pairs: Indices) -> Votes:
    """Equation 10 for the chosen (pairs, 2) of matches, leaving out those that fix no rotation and scale."""
    learned, seen = (_complex(sides[:, 0]) for sides in _sides(layout, matches, pairs))
    usable = (learned != 0) & (seen != 0)
    turns = seen[usable] / learned[usable]
    linear = np.stack([turns.real, -turns.imag, turns.imag, turns.real], axis=1).reshape(-1, 2, 2)
    return _votes(layout, matches, pairs[usable], linear)


def triple_votes(
    layout: Layout,
    matches: Matches,
    most: int = MOST_VOTES,
    seed: int = 0,
    *,
    flattest: float = 0.1,  # twice the area over the squared longest side; flatter ones magnify errors
) -> Votes:
    """Three matches fix an affine view. Flat and mirrored triangles do not vote."""
    triples = _subsets(len(matches.points), 3, most, seed)
    learned, seen = _sides(layout, matches, triples)
    plump = np.abs(_plumpness(learned)) > flattest
    usable = plump & (_plumpness(seen) * np.sign(_plumpness(learned)) > flattest / 2)
    linear = np.linalg.solve(learned[usable], seen[usable]).transpose(0, 2, 1)
    return _votes(layout, matches, triples[usable], linear)


def _votes(layout: Layout, matches: Matches, voters: Indices, linear: Floats) -> Votes:
    """Carry the voters' mean offset and mean covariance (equation 11) into the image by `linear`."""
    fragments = matches.fragments[voters]
    offsets = np.einsum("vij,vj->vi", linear, layout.offsets[fragments].mean(axis=1))
    covariances = linear @ layout.covariances[fragments].mean(axis=1) @ linear.transpose(0, 2, 1)
    turns = (linear[:, 0, 0] + linear[:, 1, 1] + 1j * (linear[:, 1, 0] - linear[:, 0, 1])) / 2
    return Votes(matches.points[voters].mean(axis=1) + offsets, covariances, turns, voters)


def _sides(layout: Layout, matches: Matches, voters: Indices) -> tuple[Floats, Floats]:
    """Vectors from each subset's first fragment to its others, in the layout and in the image."""
    offsets, points = layout.offsets[matches.fragments[voters]], matches.points[voters]
    return offsets[:, :1] - offsets[:, 1:], points[:, 1:] - points[:, :1]


def _plumpness(sides: Floats) -> Floats:
    """Twice the signed area over the squared longest side, of triangles given by (n, 2, 2) sides."""
    first, second = _complex(sides[:, 0]), _complex(sides[:, 1])
    longest = np.abs([first, second, first - second]).max(axis=0)
    return (first.conj() * second).imag / np.maximum(longest**2, 1e-30)


def _subsets(count: int, size: int, most: int, seed: int) -> Indices:
    """All subsets of range(count), or `most` random draws. A draw that repeats a member casts no vote."""
    if math.comb(count, size) > most:
        return np.random.default_rng(seed).integers(count, size=(most, size))
    return np.array(list(itertools.combinations(range(count), size)), dtype=np.intp).reshape(-1, size)


def _complex(points: Floats) -> Complexes:
    return points[..., 0] + 1j * points[..., 1]
