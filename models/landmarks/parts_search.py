"""Poses from the parts alone: pairs of candidates vote for the object's centre, so much of it may be hidden."""

import math
from dataclasses import dataclass

import numpy as np

from models.arrays import Complexes, Floats, Indices, Mask
from models.detection import Box, Explanation
from models.geometry.mean_shift import clusters
from models.geometry.pyramid import Pyramid
from models.geometry.transforms import estimate
from models.geometry.voting import Layout, Matches, Votes, votes_of_pairs
from models.landmarks.candidates import PartDetector

MOST_PARTS = 12
CANDIDATES = 5  # for each part, beyond one for each pose wanted
MOST_CANDIDATES = 40
ELBOW_ROOM = 0.3  # of the span; a part nearer than this to a chosen one is worth less
SCATTER = 0.05  # of the span, the standard deviation of a vote
NEAR = 0.08  # of the span, between a candidate and the place that a pose gives its part
TWIST = math.radians(30)  # between a candidate's own rotation and the pose's
STRETCH = 1.6  # likewise for scale
FRAGMENT = 0.15  # of the span, the side of the box that stands for a part in an explanation


@dataclass(frozen=True)
class PoseProposal:
    pose: Floats  # 3x3 similarity from the canonical shape to the image
    support: float  # the share of the parts that agree with it
    explanation: Explanation


@dataclass(frozen=True)
class _Sightings:
    """The candidates of all chosen parts, in flat arrays. Points are x + iy."""

    parts: Indices
    learned: Complexes  # the part's place in the canonical shape
    seen: Complexes
    turns: Complexes  # the candidate's own rotation and span, as a factor from canonical space to the image
    weights: Floats


def propose_poses(parts: PartDetector, shape: Floats, image: Pyramid, count: int) -> list[PoseProposal]:
    """Up to `count` poses at separate places, best supported first. None if no two candidates agree."""
    chosen = choose_parts(shape, parts.distinctness)
    sightings = _sight(parts, shape, chosen, image, min(CANDIDATES + count, MOST_CANDIDATES))
    layout = Layout(-shape[chosen], np.tile(SCATTER**2 * np.eye(2), (len(chosen), 1, 1)))
    matches = Matches(sightings.parts, _xy(sightings.seen))
    votes = votes_of_pairs(layout, matches, _agreeing_pairs(sightings))
    if not len(votes):
        return []
    weights = sightings.weights[votes.voters].prod(axis=1)
    proposals = []
    for cluster in clusters(votes.points, votes.covariances, weights, most=2 * count):
        members = votes[cluster.members]
        backers, strength = _best_backed(members, sightings)
        pose = estimate(_xy(sightings.learned[backers]), _xy(sightings.seen[backers]))
        explanation = Explanation(tuple(_box(sightings, index) for index in backers), members.points)
        proposals.append((strength, PoseProposal(pose, len(backers) / len(chosen), explanation)))
    return [proposal for _, proposal in sorted(proposals, key=lambda pair: -pair[0])[:count]]


def choose_parts(shape: Floats, distinctness: Floats) -> list[int]:
    """The most distinct landmarks that are also spread over the object."""
    chosen: list[int] = []
    room = np.ones(len(shape))
    for _ in range(min(MOST_PARTS, len(shape))):
        worth = np.maximum(distinctness, 1e-9) * room
        worth[chosen] = -1
        chosen.append(int(worth.argmax()))
        room = np.minimum(room, np.linalg.norm(shape - shape[chosen[-1]], axis=1) / ELBOW_ROOM)
    return chosen


def _sight(parts: PartDetector, shape: Floats, chosen: list[int], image: Pyramid, count: int) -> _Sightings:
    rows = [
        (part, rank, place.x, place.y, place.rotation, place.scale)
        for part, places in enumerate(parts.candidates(image, count, chosen))
        for rank, place in enumerate(places)
    ]
    owners, ranks, x, y, rotation, scale = np.array(rows).T
    turns = scale * parts.sizes.pixels[1] * np.exp(-1j * np.radians(rotation))
    learned = shape[chosen][owners.astype(int)] @ np.array([1, 1j])
    return _Sightings(owners.astype(int), learned, x + 1j * y, turns, (1 + ranks) ** -0.25)


def _agreeing_pairs(sightings: _Sightings) -> Indices:
    """Pairs whose places imply the rotation and scale at which both were seen."""
    pairs = np.argwhere(sightings.parts[:, None] < sightings.parts)
    learned, seen = np.diff(sightings.learned[pairs]), np.diff(sightings.seen[pairs])
    return pairs[_alike(seen, learned * sightings.turns[pairs]).all(axis=1)]


def _best_backed(votes: Votes, sightings: _Sightings) -> tuple[Indices, float]:
    """A cluster shares a centre, but perhaps no rotation: find the vote that most parts agree with.

    Gives their sightings, one for each part, and their total weight.
    """
    turns, centres = votes.turns[:, None], votes.points @ np.array([[1], [1j]])
    misses = np.abs((sightings.seen - centres) / turns - sightings.learned) / NEAR
    fits = sightings.weights * np.maximum(1 - misses**2, 0) * _alike(turns, sightings.turns)
    np.put_along_axis(fits, votes.voters, sightings.weights[votes.voters], axis=1)
    starts = np.flatnonzero(np.diff(sightings.parts, prepend=-1))
    strengths = np.maximum.reduceat(fits, starts, axis=1).sum(axis=1)
    best = fits[strengths.argmax()]
    nearest = starts + np.array([own.argmax() for own in np.split(best, starts[1:])])
    return nearest[best[nearest] > 0], float(strengths.max())


def _alike(first: Complexes, second: Complexes) -> Mask:
    """Whether two factors have roughly the same rotation and scale. Zero is like nothing."""
    lengths, others = np.abs(first), np.abs(second)
    parallel = (first * second.conj()).real > math.cos(TWIST) * lengths * others
    return parallel & (lengths < STRETCH * others) & (others < STRETCH * lengths)


def _box(sightings: _Sightings, index: int) -> Box:
    place, turn = complex(sightings.seen[index]), complex(sightings.turns[index])
    side = FRAGMENT * abs(turn)
    return Box(place.real, place.imag, side, side, -math.degrees(np.angle(turn)))


def _xy(points: Complexes) -> Floats:
    return np.column_stack([points.real, points.imag])
