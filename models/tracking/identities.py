"""Which object is which from frame to frame, by position, pose and build, with no look ahead."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linear_sum_assignment

from models.arrays import Complexes, Floats
from models.detection import Placement
from models.tracking.motion import coasted, motion_cost, newcomer_cost, surprise

# How far its outline departs from its build. Each track learns its own: a beetle little, a mouse much.
FIRST_SPREAD, LEAST_SPREAD = 0.05, 0.01
MOTION_MEMORY, BUILD_MEMORY = 0.7, 0.98  # share of the past that each frame keeps
LEAP = 1.0  # spans from where it was expected, past which its motion says nothing


@dataclass
class Track:
    number: int
    points: Floats  # (landmarks, 2) where it was last seen
    mirrored: bool
    velocity: Floats  # (2,) pixels a frame
    build: Floats  # (landmarks, 2) its usual shape and size, unmirrored, in any pose
    spread: float = FIRST_SPREAD  # of its outline about its build, as a share of its size
    seen: int = 1  # frames
    unseen: int = 0  # frames since the last of them
    run: int = 1  # the last of them that followed each other with no gap and no leap
    best: float = 0.0  # the highest confidence in that run
    shortfall: float = 0.0  # of its last confidence from what is asked, in log odds
    doubt: float = 0.0  # gathered since it last had none

    def expected(self) -> Placement:
        """Where it should be in the next frame."""
        return Placement(self.points + coasted(self.unseen) * self.velocity, self.mirrored)

    def move_to(self, found: Placement) -> None:
        """Take in the next frame's sighting."""
        build, outline = _centred(self.build), outline_of(found.points, found.mirrored)
        shift = (found.points - self.points).sum(axis=0) / len(build)
        leapt = math.dist(shift, coasted(self.unseen) * self.velocity) > LEAP * 2 * np.abs(build).max()
        step = shift / (self.unseen + 1)
        memory = min(MOTION_MEMORY, 1 - 1 / self.seen) ** (self.unseen + 1)
        self.velocity = 0 * step if leapt else memory * self.velocity + (1 - memory) * step
        self.run = 1 if leapt or self.unseen else self.run + 1
        self._learn_build(build, outline)
        self.points, self.mirrored, self.seen, self.unseen = found.points, found.mirrored, self.seen + 1, 0

    def _learn_build(self, build: Complexes, outline: Complexes) -> None:
        """An odd outline counts for little, since it is most often that of a half-hidden object."""
        build = build * np.exp(1j * np.angle(np.vdot(build, outline)))
        departure = float(np.linalg.norm(outline - build) / (np.linalg.norm(build) + 1e-9))
        rate = max(1 - BUILD_MEMORY, 1 / (self.seen + 1))
        build += rate * min(1, self.spread / (departure + 1e-9)) * (outline - build)
        self.build = build.view(float).reshape(-1, 2)
        self.spread = max(LEAST_SPREAD, self.spread + rate * (min(departure, 2 * self.spread) - self.spread))


@dataclass
class Identities:
    """Numbers objects from 1 to `most`. Once all numbers are given, a newcomer takes a lost object's."""

    most: int
    tracks: list[Track] = field(default_factory=list)

    def assign(self, objects: Sequence[Placement]) -> list[Track]:
        """The track of each of the next frame's objects, of which there are at most `most`."""
        known = len(self.tracks)
        partners = self._partners(objects) if objects and self.most > 1 else [0] * len(objects)
        for index, track in enumerate(self.tracks):
            track.unseen += index not in partners
        assigned = []
        for found, partner in zip(objects, partners, strict=True):
            if partner < known:
                (track := self.tracks[partner]).move_to(found)
            else:
                build = found.points * (1, -1 if found.mirrored else 1)
                track = Track(len(self.tracks) + 1, found.points, found.mirrored, np.zeros(2), build)
                self.tracks.append(track)
            assigned.append(track)
        return assigned

    def _partners(self, objects: Sequence[Placement]) -> list[int]:
        """For each object, the index of its track. One past the tracks makes it a newcomer."""
        known, unseen = len(self.tracks), sorted(track.unseen for track in self.tracks)
        # Each further newcomer leaves a track without an object that was seen more lately.
        absences = np.array([*unseen, *[np.inf] * len(objects)])[: len(objects)][::-1]
        arrivals = newcomer_cost(absences)[: self.most - known]
        costs = np.tile(np.concatenate([np.zeros(known), arrivals]), (len(objects), 1))
        if known:
            builds = self._build_costs(objects)
            costs[:, :known] = self._motion_costs(objects) + builds - builds.min(axis=1, keepdims=True)
        return linear_sum_assignment(costs)[1].tolist()

    def _motion_costs(self, objects: Sequence[Placement]) -> Floats:
        """(objects, tracks) negative log-likelihoods that each track has moved and turned to each object."""
        points = np.array([each.points for each in objects])
        expected = np.array([track.expected().points for track in self.tracks])
        distances = np.linalg.norm(points.mean(axis=1)[:, None] - expected.mean(axis=1), axis=2)
        spans = 2 * np.abs(_centred(expected)).max(axis=1) + 1e-9
        turns = np.angle(_centred(points) @ _centred(expected).conj().T)
        return motion_cost(distances / spans, turns, np.array([track.unseen for track in self.tracks]))

    def _build_costs(self, objects: Sequence[Placement]) -> Floats:
        """Likewise, that each track has each object's shape and size."""
        seen = np.array([outline_of(each.points, each.mirrored) for each in objects])
        usual = _centred(np.array([track.build for track in self.tracks]))
        sizes, usual_sizes = ((np.abs(each) ** 2).sum(axis=1) + 1e-9 for each in (seen, usual))
        squares = (sizes[:, None] + usual_sizes - 2 * np.abs(seen @ usual.conj().T)) / usual_sizes
        spreads = np.array([track.spread for track in self.tracks])
        return surprise(np.sqrt(np.abs(squares)), spreads, spreads.min(), 4)


def outline_of(points: Floats, mirrored: bool) -> Complexes:
    """(landmarks,) x + iy about their centre, in the model's own hand."""
    return _centred(points).conj() if mirrored else _centred(points)


def _centred(points: Floats) -> Complexes:
    places = np.ascontiguousarray(points, float).view(complex)[..., 0]
    return places - places.sum(axis=-1, keepdims=True) / places.shape[-1]
