"""Candidates from the dense features of the model's own locator.

Such features cannot be turned and scaled as Gabor features can. So the image is registered to the canonical
space by each rough pose that the locator proposes, and the mixtures score every cell of those views.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from models.arrays import Floats, require_range, require_shape
from models.detection import LIKELY
from models.features.dense import DenseFeatures
from models.features.tokens import Grid, centred, places_of
from models.geometry.pyramid import Pyramid
from models.geometry.sizes import SizeRange
from models.geometry.suppression import first_apart
from models.geometry.transforms import apply, is_inside, is_mirroring, rotation_of, scale_of, similarity
from models.landmarks.confidence import NEAR
from models.landmarks.detector import LandmarkDetector
from models.landmarks.parts.candidates import FARTHEST, SPARE_POSES, Candidate
from models.landmarks.parts.likelihoods import Likelihoods
from models.landmarks.proposal import Proposal

PLACES_PER_SPAN = 70  # at which the cells' likelihoods are interpolated
MOST_OBJECTS = 32  # each costs a view
MAP_SIDE = 256  # cells along a likelihood map's longer side


@dataclass(frozen=True)
class DenseMixtures:
    sizes: SizeRange
    bounds: Floats  # (2, 2) least and greatest corner of a view, in the canonical space
    projection: Floats  # (channels, d), to the space of the mixtures
    likelihoods: Likelihoods
    distinctness: Floats  # (landmarks,)
    objects: int  # looked for in an image

    def __post_init__(self) -> None:
        require_shape("bounds", self.bounds, 2, 2)
        require_range("bounds", self.bounds, -FARTHEST, FARTHEST)
        require_shape("projection", self.projection, None, self.likelihoods.background.means.shape[1])
        require_shape("distinctness", self.distinctness, len(self.likelihoods.counts))
        require_range("objects", self.objects, 1, MOST_OBJECTS)

    def using(self, detector: LandmarkDetector) -> "DensePartDetector":
        """The part detector that reads the features of this detector's locator."""
        if not (features := detector.locator.dense_features):
            raise ValueError("its mixtures are of features that its locator lacks")
        return DensePartDetector(self, features, detector)


@dataclass(frozen=True)
class DensePartDetector:
    mixtures: DenseMixtures
    features: DenseFeatures
    detector: LandmarkDetector

    @property
    def sizes(self) -> SizeRange:
        return self.mixtures.sizes

    @property
    def distinctness(self) -> Floats:
        return self.mixtures.distinctness

    def candidates(
        self,
        image: Pyramid,
        count: int,
        landmarks: Sequence[int] | None = None,
        mirrors: bool = False,
        least_span: float = 0,
        refine: bool = True,
    ) -> list[list[Candidate]]:
        """See `PartDetector`. Sizes and hands are those that the locator proposes."""
        proposals = self._proposals(image)
        poses = [self._pose_of(each) for each in proposals]
        maps = [self._log_ratios(image, each, landmarks) for each in proposals]
        spans = np.array([scale_of(pose) for pose in poses])
        rotations, scales = [rotation_of(pose) for pose in poses], (spans / self.sizes.pixels[1]).tolist()
        places = [apply(to_image, places_of(grid)) for to_image, grid, _ in maps]
        views = np.repeat(np.arange(len(poses)), [len(each) for each in places])
        size = np.array([image.width, image.height])
        everywhere = np.concatenate(places)
        inside, everywhere = is_inside(everywhere, *size), everywhere.clip(0, size - 1)
        found = []
        for planes in zip(*(each for _, _, each in maps), strict=True):
            logs = np.concatenate([plane.ravel() for plane in planes])
            order = np.argsort(-logs)
            order = order[inside[order]] if inside.any() else order
            best = order[first_apart(everywhere[order], NEAR * spans[views[order]], count)]
            rows = zip(everywhere[best].tolist(), views[best], logs[best].tolist(), strict=True)
            found.append(
                [
                    Candidate(x, y, rotations[v], scales[v], log, is_mirroring(poses[v]))
                    for (x, y), v, log in rows
                ]
            )
        return found

    def likelihood_map(self, image: Pyramid, landmark: int, mirrors: bool = False) -> Floats:
        """See `PartDetector`. What no view shows has the lowest value that one does."""
        shrink = MAP_SIDE / max(image.width, image.height)
        size = math.ceil(shrink * image.width), math.ceil(shrink * image.height)
        cell = np.array([image.width, image.height]) / size
        from_map = similarity(1, 0, (cell - 1) / 2) @ np.diag([*cell, 1])
        views = [self._log_ratios(image, each, [landmark]) for each in self._proposals(image)]
        planes = [((np.linalg.inv(from_map) @ to_image)[:2], next(each)) for to_image, _, each in views]
        lowest = min(float(plane.min()) for _, plane in planes)
        return np.max(
            [cv2.warpAffine(plane, to_map, size, borderValue=(lowest,)) for to_map, plane in planes], 0
        )

    def _proposals(self, image: Pyramid) -> list[Proposal]:
        detector = self.detector
        proposals = detector.search(image, self.mixtures.objects)
        if detector.calibration.of_object(proposals[0]) < LIKELY:
            proposals = detector.search(image, self.mixtures.objects + SPARE_POSES)
        return proposals

    def _pose_of(self, proposal: Proposal) -> Floats:
        return self.detector.frame.align(proposal.points, proposal.mirrored)[0]

    def _log_ratios(
        self, image: Pyramid, proposal: Proposal, landmarks: Sequence[int] | None
    ) -> tuple[Floats, Grid, Iterator[Floats]]:
        """The transform from a fine grid to the image, the grid, and each landmark's map on it."""
        pose = self._pose_of(proposal)
        if proposal.camera is not None:
            pose[:2, :2] = proposal.camera
        to_image, grid = lay_view(image, pose, self.mixtures.bounds, self.features.cells_per_span)
        cells = self.features.describe(image, to_image, grid).reshape(grid[0] * grid[1], -1)
        cells, likelihoods = cells @ self.mixtures.projection, self.mixtures.likelihoods
        zoom = math.ceil(PLACES_PER_SPAN / self.features.cells_per_span)
        fine = grid[0] * zoom, grid[1] * zoom
        planes = (
            cv2.resize(
                likelihoods.log_ratio(n, cells).reshape(grid[::-1]), fine, interpolation=cv2.INTER_CUBIC
            )
            for n in (range(len(self.distinctness)) if landmarks is None else landmarks)
        )
        return to_image @ similarity(1 / zoom, 0, np.full(2, 0.5 / zoom - 0.5)), fine, planes


def lay_view(image: Pyramid, pose: Floats, bounds: Floats, cells_per_span: float) -> tuple[Floats, Grid]:
    """A grid over the (2, 2) `bounds` of the canonical space, as far as the image reaches under `pose`.

    Gives the 3x3 transform from (column, row) to the image, and the grid.
    """
    corners = apply(np.linalg.inv(pose), places_of((2, 2)) * (image.width, image.height))
    low, high = corners.min(axis=0).clip(*bounds), corners.max(axis=0).clip(*bounds)
    columns, rows = np.ceil((high - low) * cells_per_span).clip(2).astype(int).tolist()
    return pose @ centred((columns, rows), (low + high) / 2, 1 / cells_per_span), (columns, rows)
