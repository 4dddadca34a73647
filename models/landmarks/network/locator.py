"""Finding objects with the networks: estimate poses in the whole image, then read each object's window."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import ClassVar

import numpy as np

from models.arrays import Floats, require_range, require_shape
from models.features.tokens import Grid
from models.geometry.frame import Frame
from models.geometry.hands import SHARPNESS, PosePrior
from models.geometry.pyramid import Pyramid
from models.geometry.sizes import SizeRange
from models.geometry.transforms import is_mirroring, rotation_of, scale_of, similarity
from models.landmarks.network.landmark_maps import Reading, read_landmarks
from models.landmarks.network.pose_maps import POSE_MAPS, POSE_SPAN, POSE_STRIDE, PoseEstimate, read_poses
from models.landmarks.network.weights import Network
from models.landmarks.network.window import LANDMARK_STRIDE, Window
from models.landmarks.options import Features
from models.landmarks.proposal import Proposal, overlap

FAINT_PEAK = 0.04  # strength below which a peak is not read
HOPELESS = 0.15  # evidence below which a window is not read again
FOUND = 0.65  # evidence from which an object is not looked for at further sizes
CERTAIN = 0.85  # and from which a window that fits is not read a second time
OTHER_SIZES = 1.4  # beyond the sizes of the objects found, where further ones are looked for
SIZE_TOLERANCE = 1.35  # within which a size counts as searched
MOST_SIZES = 4  # that are searched once an object is found
UNLIKELY = 0.03  # a pose's chance over the likeliest's, below which it is not read
MOST_POSES = 4  # that are read for one peak
ROUGH, FITTED = 0.15, 0.05  # spans by which a window may be off: as estimated, and as fitted to landmarks
PIXELS_AT_ONCE = 500_000  # of the windows in one pass, which bounds its memory
TILE, OVERLAP = 896, 64  # pixels that the pose network reads at once, and sees beyond them


@dataclass(frozen=True)
class NetworkLocator:
    features: ClassVar[Features] = "network"
    uses_colour: ClassVar[bool] = True

    frame: Frame
    sizes: SizeRange
    prior: PosePrior
    window: Window
    pose_network: Network
    landmark_network: Network

    def __post_init__(self) -> None:
        landmarks = len(self.frame.shape)
        require_shape("the window's shape", self.window.frame.shape, landmarks, 2)
        require_range("maps of landmarks", self.landmark_network.outputs, 2 * landmarks, 2 * landmarks)
        require_range("maps of poses", self.pose_network.outputs, POSE_MAPS, 100)
        if (self.pose_network.stride, self.landmark_network.stride) != (POSE_STRIDE, LANDMARK_STRIDE):
            raise ValueError("its networks have other strides")

    @property
    def dense_features(self) -> "NetworkFeatures":
        return NetworkFeatures(self.landmark_network, self.window.span / LANDMARK_STRIDE, self.window.turns)

    def propose(self, image: Pyramid, objects: int, known: Sequence[Floats] = ()) -> Iterator[Proposal]:
        """Proposals for up to `objects` objects, made lazily so that a caller who is sure saves the rest."""
        if known and self.window.turns:
            for estimate in self._estimate_poses(image, np.median([scale_of(pose) for pose in known]))[
                : 2 * objects + 1
            ]:
                if self.frame.distances(estimate.poses[0], known).min() >= ROUGH:
                    yield self._examine(image, estimate)
            return
        spans, searched = self._spans(image), []
        found: list[tuple[Floats, Proposal]] = []  # each with the pose that led to it
        while spans:
            searched.append(spans.pop(0))
            for estimate in self._estimate_poses(image, searched[-1])[: 2 * objects + 1]:
                pose = estimate.poses[0]
                if any(self.window.distance(own, pose) < ROUGH for own, _ in found):
                    continue
                yield (proposal := self._examine(image, estimate))
                is_new = not any(overlap(proposal.points, each.points) for _, each in found)
                if is_new and proposal.evidence >= FOUND:
                    found.append((pose, proposal))
            if len(found) >= objects:
                return
            if found:  # a small object beside a large one has no peak of its own until it is seen closer
                low, high = np.percentile([scale_of(pose) for pose, _ in found], [25, 75])
                ends = [low / OTHER_SIZES, high * OTHER_SIZES] if len(searched) < MOST_SIZES else []
                spans = [s for s in ends if np.abs(np.log(s / searched)).min() > np.log(SIZE_TOLERANCE)]

    def follow(self, image: Pyramid, pose: Floats, mirrored: bool) -> Proposal:
        """The proposal that a rough 3x3 pose, from the frame to the image, leads to."""
        return self.follow_all(image, [pose])[0]

    def follow_all(self, image: Pyramid, poses: Sequence[Floats]) -> list[Proposal]:
        """The windows of all the poses share one pass."""
        if self.window.turns:
            readings = self._read(image, poses, ROUGH)
            return [self._proposal(self._settled(image, each, 2 * FITTED)) for each in readings]
        # The landmarks' pose is not the window's, which most likely stands as it did in training.
        readings = self._read(
            image, [similarity(self._spans(image)[0], 0, each[:2, 2]) for each in poses], ROUGH
        )
        proposals = [self._proposal(self._settled(image, each, ROUGH)) for each in readings]
        if all(each.evidence >= FOUND for each in proposals):
            return proposals
        searched = next(self.propose(image, 1))
        return [each if each.evidence >= min(FOUND, searched.evidence) else searched for each in proposals]

    def _spans(self, image: Pyramid) -> list[float]:
        """Sizes an octave apart, likeliest first. The costly smallest is left out if the next covers it."""
        least = min(self.sizes.pixels[0], self.sizes.shares[0] * math.sqrt(image.width * image.height))
        first, *others = self.sizes.spans(image.width, image.height, 1)
        return [first, *(span for span in others if span > least / 2.2)]

    def _estimate_poses(self, image: Pyramid, span: float) -> list[PoseEstimate]:
        """For objects of about `span` pixels. A large image goes by tiles, in bounded memory."""
        step, sides = span / POSE_SPAN, np.array([image.width, image.height])
        size = 16 * np.ceil(sides / step / 16 + 0.3).astype(int)
        to_image = similarity(step, 0, (sides - step * (size - POSE_STRIDE + 1)) / 2)
        maps = np.empty((POSE_MAPS, *size[::-1] // POSE_STRIDE), np.float32)
        for corner in map(np.array, product(range(0, size[0], TILE), range(0, size[1], TILE))):
            low, high = np.maximum(corner - OVERLAP, 0), np.minimum(corner + TILE + OVERLAP, size)
            view = image.view(to_image @ similarity(1, 0, low), tuple((high - low).tolist()))
            (x, y), (left, top), cells = (
                corner // POSE_STRIDE,
                (corner - low) // POSE_STRIDE,
                TILE // POSE_STRIDE,
            )
            tile = self.pose_network.maps([view])[0]
            maps[:, y : y + cells, x : x + cells] = tile[:POSE_MAPS, top : top + cells, left : left + cells]
        return read_poses(maps, to_image, FAINT_PEAK)

    def _examine(self, image: Pyramid, estimate: PoseEstimate) -> Proposal:
        """Read the window in each pose that a peak may stand for, and settle on the likeliest."""
        chances = estimate.chances * [self._odds(pose) for pose in estimate.poses]
        tried = [n for n in np.argsort(-chances)[:MOST_POSES] if chances[n] >= UNLIKELY * chances.max()]
        readings = self._read(image, list(estimate.poses[tried]), ROUGH)
        evidences = [each.evidence for each in readings] * estimate.chances[tried] ** (1 / SHARPNESS)
        best, ambiguity = self.prior.choose(list(estimate.poses[tried]), list(evidences))
        tolerance = 2 * ROUGH
        if self.window.turns:
            tolerance = 2 * FITTED if readings[best].evidence > CERTAIN else 0
        reading = self._settled(image, readings[best], tolerance)
        return self._proposal(reading, estimate.strength, ambiguity)

    def _odds(self, pose: Floats) -> float:
        mirrored = is_mirroring(pose)
        return self.prior.odds(rotation_of(pose), mirrored) * (self.prior.handed or not mirrored)

    def _settled(self, image: Pyramid, reading: Reading, tolerance: float) -> Reading:
        """Read again if the landmarks put the window over `tolerance` spans elsewhere, or stray from it."""
        if reading.evidence < HOPELESS:
            return reading
        pose = self.window.pose_of(reading.points, reading.evidences, reading.pose)
        if self.window.distance(pose, reading.pose) >= tolerance:
            reading = self._read(image, [pose], FITTED)[0].joined(reading)
        if (reading.strays & self.window.loose).any():
            reading = reading.joined(self._read(image, [pose], FITTED, widely=True)[0])
        return reading

    def _read(
        self, image: Pyramid, poses: Sequence[Floats], slack: float, widely: bool = False
    ) -> list[Reading]:
        window = self.window.widened if widely else self.window
        views = [image.view(pose @ window.to_frame, window.size) for pose in poses]
        batch = max(1, PIXELS_AT_ONCE // math.prod(window.size))
        maps = (
            own
            for n in range(0, len(views), batch)
            for own in self.landmark_network.maps(views[n : n + batch])
        )
        return [read_landmarks(own, window, pose, slack) for pose, own in zip(poses, maps, strict=True)]

    def _proposal(self, reading: Reading, strength: float = 1.0, ambiguity: float = 0.0) -> Proposal:
        """A faint peak of the pose network counts a little against what the landmark network saw."""
        return Proposal(
            reading.points,
            is_mirroring(reading.pose),
            reading.evidence * min(1.0, strength + 0.01) ** 0.15,
            reading.evidences,
            ambiguity=ambiguity,
            prior=self.prior.weight(reading.pose),
            presence=reading.presence,
            camera=None if self.window.turns else reading.pose[:2, :2],
        )


@dataclass(frozen=True)
class NetworkFeatures:
    """The landmark network's last hidden layer and its heat maps, for candidates."""

    network: Network
    cells_per_span: float
    turns: bool

    def describe(self, image: Pyramid, to_image: Floats, grid: Grid) -> Floats:
        """Float32 (rows, columns, channels). The 3x3 `to_image` takes (column, row) to a cell's centre."""
        width, height = (16 * math.ceil(cells * LANDMARK_STRIDE / 16) for cells in grid)
        features, maps = self.network.run(
            [image.view(to_image @ similarity(1 / LANDMARK_STRIDE), (width, height))]
        )
        channels = np.concatenate([features[0], maps[0, : self.network.outputs // 2]])
        return channels[:, : grid[1], : grid[0]].transpose(1, 2, 0)
