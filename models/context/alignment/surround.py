"""Looking for the root's surround in a training image, at any rotation and size and in both hands."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.arrays import Floats
from models.context.alignment.mesh import Mesh, Mesher
from models.examples import Example
from models.geometry.frame import Frame
from models.geometry.pyramid import Pyramid
from models.geometry.sizes import SizeRange
from models.geometry.transforms import FLIP, apply, scale_of, similarity
from models.learning.pose_search import PoseSearch, fit_pose_searches
from models.learning.specimens import Specimen
from models.learning.training_set import TrainingSet

SPAN = 0.75  # of the window; the pose search also sees a margin about its span
SIZES_PER_OCTAVE = 3
TRIED = 4  # poses for each hand
SAME_POSE, OTHER_PLACE = 0.15, 0.25  # of the window, between two poses' edges
CONVINCING = 0.45  # likeness that chance seldom reaches
_CROSS = np.array([(-0.5, 0), (0.5, 0), (0, -0.5), (0, 0.5)])


@dataclass(frozen=True)
class Match:
    mesh: Mesh
    likeness: float


@dataclass(frozen=True)
class Finding:
    """The best fit to one image in each hand."""

    plain: Match
    mirrored: Match
    rival: float  # the likeness of the best fit by chance

    def best(self, handicap: float = 1.0) -> Match:
        return self.mirrored if self.mirrored.likeness > handicap * self.plain.likeness else self.plain


@dataclass(frozen=True)
class SurroundSearch:
    search: PoseSearch
    sizes: SizeRange

    @classmethod
    def of(cls, meshes: Sequence[Mesh], rng: np.random.Generator) -> "SurroundSearch":
        """A search for the mean of what lies under the meshes."""
        poses, count = np.array([mesh.pose @ similarity(SPAN) for mesh in meshes]), len(meshes)
        specimens = [_specimen(mesh.image, pose) for mesh, pose in zip(meshes, poses, strict=True)]
        frame, truths = Frame(_CROSS, np.full(4, 0.25)), np.tile(_CROSS, (count, 1, 1))
        training_set = TrainingSet(
            specimens, frame, poses, truths, np.ones((count, 4), bool), np.full(count, -1), 0
        )
        # The first image may be among the smallest or the largest.
        spans = scale_of(poses[0]) * np.array([0.6, 1, 1.6])
        sizes = SizeRange.of(spans, np.full(3, meshes[0].image.width * meshes[0].image.height))
        return cls(fit_pose_searches(training_set, rng)[0], sizes)

    def poses(self, image: Pyramid) -> list[Floats]:
        """The best few poses of the window in each hand."""
        spans = self.sizes.spans(image.width, image.height, SIZES_PER_OCTAVE, most_across=20)
        peaks = [peak for span in spans for peak in self.search.peaks(image, span, TRIED)]
        peaks.sort(key=lambda peak: -peak.score)
        hands: tuple[list[Floats], list[Floats]] = [], []
        for peak in peaks:
            pose, kept = peak.pose @ similarity(1 / SPAN), hands[peak.mirrored]
            if len(kept) < TRIED and not any(_same_pose(pose, other, SAME_POSE) for other in kept):
                kept.append(pose)
        # A hand may have had no peak, and a symmetric surround is its own reflection.
        return [*hands[0], *hands[1], peaks[0].pose @ similarity(1 / SPAN) @ FLIP]


def examine(mesher: Mesher, image: Pyramid, poses: Sequence[Floats], template: Floats) -> Finding:
    """Bend the mesh from each pose. There must be one in each hand."""
    meshes = [mesher.bend(image, pose, template) for pose in poses]
    matches = sorted((Match(mesh, mesh.likeness(template)) for mesh in meshes), key=lambda m: -m.likeness)
    plain, mirrored = ([match for match in matches if match.mesh.mirrored == hand] for hand in (False, True))
    best, *others = mirrored if matches[0].mesh.mirrored else plain
    others = [match for match in others if not _same_pose(match.mesh.pose, best.mesh.pose, OTHER_PLACE)]
    rival = next((match for match in others if not _is_second(match, best)), (others or matches)[-1])
    return Finding(plain[0], mirrored[0], rival.likeness)


def _is_second(match: Match, best: Match) -> bool:
    """Whether a fit is a further object, and so no measure of chance."""
    apart = np.linalg.norm(match.mesh.pose[:2, 2] - best.mesh.pose[:2, 2]) / scale_of(best.mesh.pose)
    return bool(apart > 0.5 and match.likeness > max(CONVINCING, 0.75 * best.likeness))


def _same_pose(first: Floats, second: Floats, within: float) -> bool:
    apart = np.linalg.norm(apply(first, _CROSS) - apply(second, _CROSS), axis=1)
    return bool(apart.mean() < within * scale_of(first))


def _specimen(image: Pyramid, pose: Floats) -> Specimen:
    points = apply(pose, _CROSS)
    example = Example("", "", points[None], lambda: image.image)
    return Specimen(example, 0, image, points, np.eye(3), (image.width, image.height))
