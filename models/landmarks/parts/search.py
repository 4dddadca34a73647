"""Poses from the parts: pairs of candidates vote for the object's centre, so much of it may be hidden."""

import math
from dataclasses import dataclass

import numpy as np

from models.arrays import Complexes, Floats, Indices, Mask
from models.detection import Box, Explanation
from models.geometry.mean_shift import clusters
from models.geometry.pyramid import Pyramid
from models.geometry.transforms import FLIP, apply, similarity
from models.geometry.voting import Layout, Matches, Votes, votes_of_pairs
from models.landmarks.parts.candidates import SPARE_POSES, Candidate, PartDetector
from models.landmarks.proposal import overlap

CANDIDATES = 8  # for each part, beyond one for each pose wanted
MOST_CANDIDATES = 40
NEAR = 0.06  # of the span, between a candidate and the place that a pose gives its part
DOMINANCE = 1.5  # times a pose's strength, from which another at the same place rules it out


@dataclass(frozen=True)
class PoseProposal:
    pose: Floats  # 3x3 similarity from the canonical shape to the image
    mirrored: bool
    backers: Indices  # the landmarks whose candidates agree with it
    places: Floats  # (backers, 2), where they were seen
    strength: float  # their log-likelihoods, less for those that were not their landmark's best
    explanation: Explanation


@dataclass(frozen=True)
class _Matches:
    """The candidates of all chosen parts that are of one hand, in flat arrays. Points are x + iy."""

    mirrored: bool
    parts: Indices
    learned: Complexes  # the part's place in the canonical shape
    seen: Complexes
    turns: Complexes  # the candidate's own rotation and span, as a factor from canonical space to the image
    weights: Floats


def propose_poses(
    parts: PartDetector,
    shape: Floats,
    image: Pyramid,
    count: int,
    mirrors: bool = False,
    least_span: float = 0,
) -> list[PoseProposal]:
    """Up to `count` poses of the (landmarks, 2) canonical shape, best supported first.

    Where no two candidates agree, that of the likeliest one.
    """
    chosen = np.array(choose_parts(shape, parts.distinctness))
    wanted = min(CANDIDATES + count, MOST_CANDIDATES)
    found = parts.candidates(image, wanted, chosen.tolist(), mirrors, least_span, refine=False)
    hands = {place.mirrored for places in found for place in places}
    by_hand = [_matches_of(found, shape[chosen], parts.sizes.pixels[1], mirrored) for mirrored in hands]
    largest = [
        (*cluster, matches) for matches in by_hand for cluster in _vote_clusters(matches, count + SPARE_POSES)
    ]
    largest = sorted(largest, key=lambda cluster: -cluster[0])[: count + SPARE_POSES]
    if not largest:
        matches = max(by_hand, key=lambda each: each.weights.max())
        return [_proposal(matches, chosen, matches.weights.argmax(0, keepdims=True), 0, np.empty((0, 2)))]
    proposals = [
        _proposal(seen, chosen, *_best_supported(votes, seen), votes.points) for _, votes, seen in largest
    ]
    kept: list[PoseProposal] = []
    for proposal in sorted(proposals, key=lambda proposal: -proposal.strength):
        rivals = (other for other in kept if other.strength > DOMINANCE * proposal.strength)
        if not any(overlap(apply(proposal.pose, shape), apply(other.pose, shape)) for other in rivals):
            kept.append(proposal)
        if len(kept) == count:
            break
    return kept


def choose_parts(
    shape: Floats,
    distinctness: Floats,
    *,
    most: int = 12,
    spacing: float = 0.3,  # of the span; a part nearer than this to a chosen one is worth less
) -> list[int]:
    """Indices of the most distinct landmarks that are also spread over the (landmarks, 2) shape."""
    chosen: list[int] = []
    room = np.ones(len(shape))
    for _ in range(min(most, len(shape))):
        worth = np.maximum(distinctness, 1e-9) * room
        worth[chosen] = -1
        chosen.append(int(worth.argmax()))
        room = np.minimum(room, np.linalg.norm(shape - shape[chosen[-1]], axis=1) / spacing)
    return chosen


def _matches_of(found: list[list[Candidate]], learned: Floats, span: float, mirrored: bool) -> _Matches:
    """The candidates of one hand."""
    rows = [
        (part, rank, place.x, place.y, place.rotation, place.scale, place.log_likelihood)
        for part, places in enumerate(found)
        for rank, place in enumerate(places)
        if place.mirrored == mirrored
    ]
    owners, ranks, x, y, rotation, scale, logs = np.array(rows).T
    turns, parts = scale * span * np.exp(-1j * np.radians(rotation)), owners.astype(int)
    places = learned[parts] @ np.array([-1 if mirrored else 1, 1j])
    return _Matches(mirrored, parts, places, x + 1j * y, turns, np.maximum(logs, 1) / (1 + ranks) ** 0.25)


def _vote_clusters(matches: _Matches, count: int) -> list[tuple[float, Votes]]:
    """The weights and votes of the `count` largest clusters."""
    each = np.arange(len(matches.seen))
    layout = Layout.about(_xy(matches.learned), scatter=0.05)  # of the span
    votes = votes_of_pairs(layout, Matches(each, _xy(matches.seen)), _agreeing_pairs(matches))
    if not len(votes):
        return []
    found = clusters(votes.points, votes.covariances, matches.weights[votes.voters].prod(axis=1), count)
    return [(cluster.weight, votes[cluster.members]) for cluster in found]


def _proposal(
    matches: _Matches, chosen: Indices, backers: Indices, strength: float, votes: Floats
) -> PoseProposal:
    pose = _pose_of(matches, backers) @ (FLIP if matches.mirrored else np.eye(3))
    explanation = Explanation(tuple(_box(matches, index) for index in backers), votes)
    landmarks, places = chosen[matches.parts[backers]], _xy(matches.seen[backers])
    return PoseProposal(pose, matches.mirrored, landmarks, places, strength, explanation)


def _pose_of(
    matches: _Matches,
    backers: Indices,
    *,
    turn_weight: float = 9e-4,  # a place's variance in spans, over that of a candidate's rotation in radians
) -> Floats:
    """Least squares, drawn to the backers' own rotations and scales: their places may lie close together."""
    learned, seen = matches.learned[backers], matches.seen[backers]
    centred = learned - learned.mean()
    turn = (np.vdot(centred, seen) + turn_weight * matches.turns[backers].sum()) / (
        np.vdot(centred, centred).real + turn_weight * len(backers)
    )
    shift = seen.mean() - turn * learned.mean()
    return similarity(abs(turn), -math.degrees(np.angle(turn)), (shift.real, shift.imag))


def _agreeing_pairs(matches: _Matches) -> Indices:
    """Pairs whose places imply the rotation and scale at which both were seen."""
    pairs = np.argwhere(matches.parts[:, None] < matches.parts)
    learned, seen = np.diff(matches.learned[pairs]), np.diff(matches.seen[pairs])
    return pairs[_alike(seen, learned * matches.turns[pairs]).all(axis=1)]


def _best_supported(votes: Votes, matches: _Matches) -> tuple[Indices, float]:
    """A cluster shares a centre, but perhaps no rotation: find the vote that most parts agree with.

    Gives their matches, one for each part, and their total weight.
    """
    turns, centres = votes.turns[:, None], votes.points @ np.array([[1], [1j]])
    misses = np.abs((matches.seen - centres) / turns - matches.learned) / NEAR
    fits = matches.weights * np.maximum(1 - misses**2, 0) * _alike(turns, matches.turns)
    np.put_along_axis(fits, votes.voters, matches.weights[votes.voters], axis=1)
    starts = np.flatnonzero(np.diff(matches.parts, prepend=-1))
    strengths = np.maximum.reduceat(fits, starts, axis=1).sum(axis=1)
    best = fits[strengths.argmax()]
    nearest = np.lexsort([-best, matches.parts])[starts]
    return nearest[best[nearest] > 0], float(strengths.max())


def _alike(first: Complexes, second: Complexes, *, most_degrees: float = 30, most_ratio: float = 1.6) -> Mask:
    """Whether two factors have roughly the same rotation and scale. Zero is like nothing."""
    lengths, others = np.abs(first), np.abs(second)
    parallel = (first * second.conj()).real > math.cos(math.radians(most_degrees)) * lengths * others
    return parallel & (lengths < most_ratio * others) & (others < most_ratio * lengths)


def _box(
    matches: _Matches,
    index: int,
    *,
    share: float = 0.15,  # of the span, the side of the box that stands for a part in an explanation
) -> Box:
    place, turn = complex(matches.seen[index]), complex(matches.turns[index])
    side = share * abs(turn)
    return Box(place.real, place.imag, side, side, -math.degrees(np.angle(turn)))


def _xy(points: Complexes) -> Floats:
    return np.column_stack([points.real, points.imag])
