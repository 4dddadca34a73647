"""Which object is which from frame to frame, by position, pose and build."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linear_sum_assignment

from models.arrays import Complexes, Floats
from models.detection import Placement

# How far an object strays from what is expected of it: at once, and further for each frame unseen.
POSITION_SPREAD = 0.08, 0.02  # spans
TURN_SPREAD = 0.15, 0.03  # radians
# How far its outline departs from its build. Each track learns its own: a beetle little, a mouse much.
FIRST_SPREAD, LEAST_SPREAD = 0.05, 0.01
BUILD_DIMENSIONS = 4
MOST_HINDSIGHT = 4.0  # frames' worth of evidence that any number of them give of a build
NEWCOMER_COST = 30.0  # above which an object is sooner taken for a new one
MOTION_MEMORY, BUILD_MEMORY = 0.7, 0.98  # share of the past that each frame keeps
LEAP = 1.0  # spans from where it was expected, past which its motion says nothing
COASTING = 30.0  # frames over which an unseen object is expected to come to rest


@dataclass(frozen=True)
class Build(Placement):
    """An object's shape and size, in any pose, as the middle of what so many frames show."""

    frames: int = 1
    scatter: float = 0.0  # of their outlines about it, as a share of its size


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
        frames = COASTING * -np.expm1(-(self.unseen + 1) / COASTING)
        return Placement(self.points + frames * self.velocity, self.mirrored)

    def move_to(self, found: Placement) -> None:
        """Take in the next frame's sighting."""
        build, outline = _centred(self.build), outline_of(found.points, found.mirrored)
        miss = np.linalg.norm((found.points - self.expected().points).mean(axis=0))
        leapt = miss > LEAP * 2 * np.abs(build).max()
        step = (found.points - self.points).mean(axis=0) / (self.unseen + 1)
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
        self.build = np.column_stack([build.real, build.imag])
        self.spread = max(LEAST_SPREAD, self.spread + rate * (min(departure, 2 * self.spread) - self.spread))


@dataclass
class Identities:
    """Numbers objects from 1 to `most`. Once all numbers are given, a newcomer takes a lost object's."""

    most: int
    tracks: list[Track] = field(default_factory=list)

    def assign(self, objects: Sequence[Placement], hindsight: Sequence[Build] = ()) -> list[Track]:
        """The track of each of the next frame's objects, of which there are at most `most`.

        With `hindsight`, their builds are known from more frames than this one.
        """
        known = len(self.tracks)
        costs = np.full((len(objects), min(self.most, known + len(objects))), NEWCOMER_COST)
        if known and objects and self.most > 1:
            costs[:, :known] = self._motion_costs(objects) + self._build_costs(
                hindsight or [Build(each.points, each.mirrored) for each in objects]
            )
        partners = linear_sum_assignment(costs)[1].tolist()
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

    def _motion_costs(self, objects: Sequence[Placement]) -> Floats:
        """(objects, tracks) negative log-likelihoods that each track has moved and turned to each object."""
        points = np.array([each.points for each in objects])
        expected = np.array([track.expected().points for track in self.tracks])
        distances = np.linalg.norm(points.mean(axis=1)[:, None] - expected.mean(axis=1), axis=2)
        spans = 2 * np.abs(_centred(expected)).max(axis=1) + 1e-9
        turns = np.angle(_centred(points) @ _centred(expected).conj().T)
        doubt = np.array([(1, min(track.unseen, 2 * COASTING)) for track in self.tracks])
        moving = _surprise(distances / spans, doubt @ POSITION_SPREAD, POSITION_SPREAD[0], 2)
        return moving + _surprise(turns, doubt @ TURN_SPREAD, TURN_SPREAD[0], 1)

    def _build_costs(self, builds: Sequence[Build]) -> Floats:
        """Likewise, that each track has each build."""
        seen = np.array([outline_of(each.points, each.mirrored) for each in builds])
        usual = _centred(np.array([track.build for track in self.tracks]))
        sizes, usual_sizes = ((np.abs(each) ** 2).sum(axis=1) + 1e-9 for each in (seen, usual))
        squares = (sizes[:, None] + usual_sizes - 2 * np.abs(seen @ usual.conj().T)) / usual_sizes
        spreads = np.hypot([track.spread for track in self.tracks], [[each.scatter] for each in builds])
        costs = _surprise(
            np.sqrt(np.abs(squares)), spreads, spreads.min(axis=1, keepdims=True), BUILD_DIMENSIONS
        )
        # Successive frames are far from independent. Only the lead of one track over another grows with them.
        weights = np.minimum(np.sqrt([[each.frames] for each in builds]), MOST_HINDSIGHT)
        least = costs.min(axis=1, keepdims=True)
        return least + weights * (costs - least)


def outline_of(points: Floats, mirrored: bool) -> Complexes:
    """(landmarks,) x + iy about their centre, in the model's own hand."""
    return _centred(points).conj() if mirrored else _centred(points)


def _surprise(departures: Floats, spreads: Floats, narrowest: Floats | float, dimensions: int) -> Floats:
    """By Student's t with 3 degrees of freedom, since animals dart and points are sometimes wrong."""
    tail = (3 + dimensions) / 2 * np.log1p((departures / spreads) ** 2 / 3)
    return tail + dimensions * np.log(spreads / narrowest)


def _centred(points: Floats) -> Complexes:
    places = points[..., 0] + 1j * points[..., 1]
    return places - places.mean(axis=-1, keepdims=True)
