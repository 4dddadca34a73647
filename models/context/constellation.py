"""The default pipeline: the root and its fragments as landmarks that nobody had to mark."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from models.arrays import Floats, Image, Indices, require_range, require_shape
from models.context.alignment.mesh import pose_of
from models.context.alignment.root_alignment import RootAlignment, RootInstance
from models.context.fragments import ContextFragment, layout_of
from models.context.options import ContextOptions
from models.context.roots import box_at, root_detection
from models.detection import LIKELY, Detection, DetectOptions, Explanation
from models.examples import Example, Progress, part_of
from models.geometry.transforms import apply, similarity
from models.geometry.voting import Layout, Matches, pair_votes
from models.landmarks.detector import LandmarkDetector
from models.landmarks.options import Features
from models.landmarks.training.choice import fit_chosen
from models.landmarks.training.mirroring import gather_training_set
from models.learning.specimens import cut_specimens


@dataclass(frozen=True)
class Constellation:
    detector: LandmarkDetector  # of the root, then the fragments
    layout: Layout  # in units
    size: Floats  # the root's width and height, in units
    fragment_side: float

    def __post_init__(self) -> None:
        require_shape("the detector's shape", self.detector.frame.shape, 1 + len(self.layout.offsets), 2)
        require_range("the spread of the offsets", np.ptp(self.layout.offsets, axis=0).max(), 1e-3, 1e6)
        require_shape("size", self.size, 2)
        require_range("sizes", np.array([*self.size, self.fragment_side]), 1e-3, 1e6)

    @property
    def features(self) -> Features:
        return self.detector.features

    @property
    def uses_colour(self) -> bool:
        return self.detector.uses_colour

    def detect(self, image: Image, options: DetectOptions) -> list[Detection]:
        """The roots in the image, most confident first."""
        found = self.detector.detect(self.detector.pyramid(image), options)
        return [self._root(detection, options.explain) for detection in found]

    def _root(self, found: Detection, explain: bool) -> Detection:
        pose = pose_of(-self.layout.offsets, found.points[1:], found.mirrored)
        pose[:2, 2] = found.points[0]
        # The root may look like anything, so it is the context that tells whether it is in place.
        in_place = float(np.median(found.point_confidences))
        explanation = self._explain(found, pose) if explain else None
        return root_detection(pose, self.size, found.confidence, in_place, explanation)

    def _explain(self, found: Detection, pose: Floats) -> Explanation:
        seen = np.flatnonzero(found.point_confidences[1:] >= LIKELY)
        points, hand = found.points[1 + seen], (-1 if found.mirrored else 1, 1)
        votes = pair_votes(self.layout, Matches(seen, points * hand)).points * hand
        boxes = (box_at(pose, np.full(2, self.fragment_side), point) for point in points)
        return Explanation(tuple(boxes), votes)


def fit_constellation(
    fragments: Sequence[ContextFragment],
    alignment: RootAlignment,
    options: ContextOptions,
    rng: np.random.Generator,
    progress: Progress,
    *,
    covered_copies: int = 14,
) -> tuple[Constellation, bool]:
    """The pipeline, and whether it looks for mirror images.

    Some images come a second time with the root covered, so that the context alone can place it.
    """
    nodes = np.array([fragment.node for fragment in fragments])
    examples = [
        _marked(instance, nodes, f"{number}", alignment.handed)
        for number, instance in enumerate(alignment.instances)
    ]
    for index in rng.permutation(len(examples))[:covered_copies]:
        instance = alignment.instances[index]
        examples.append(
            _marked(instance, nodes, f"{index} covered", alignment.handed, _cover(alignment.size, rng))
        )
    specimens = cut_specimens(examples, part_of(progress, 0.0, 0.1))
    features = options.features or ("dinov2" if alignment.features == "dinov2" else None)
    # On a symmetric object the root keeps its side. Otherwise the placements are labels like any others.
    hands = options.hands if alignment.handed else "one"
    training_set = gather_training_set(specimens, rng, hands, options.upright)
    fit = fit_chosen(training_set, features, rng, part_of(progress, 0.1, 1.0))
    return Constellation(
        fit.detector, layout_of(fragments), alignment.size, fragments[0].cutout.width
    ), fit.handed


def _cover(size: Floats, rng: np.random.Generator) -> tuple[Floats, Image]:
    """The corners, in units, of something that hides the root, and its tones: plain or blotched."""
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * size / 2 * rng.uniform(0.9, 1.3, 2)
    tones = rng.integers(256, size=(rng.choice([1, 1, 1, 200]),) * 2, dtype=np.uint8)
    return apply(similarity(1, rng.normal(0, 4), rng.normal(0, 0.1, 2) * size), corners), tones


def _marked(
    instance: RootInstance, nodes: Indices, name: str, handed: bool, cover: tuple[Floats, Image] | None = None
) -> Example:
    """The instance's image with its landmarks, flipped if it is a symmetric object's reflection."""
    example, flipped = instance.photo.example, instance.mesh.mirrored and not handed
    points = np.vstack([instance.pose[:2, 2], instance.mesh.nodes[nodes]]) * instance.photo.step
    if flipped:
        points[:, 0] = instance.photo.width - 1 - points[:, 0]

    def load() -> Image:
        image = example.load()
        if cover:
            corners = apply(instance.to_example, cover[0]).round().astype(np.int32)
            inside = cv2.fillConvexPoly(np.zeros(image.shape[:2], np.uint8), corners, (1,))
            paint = cv2.resize(cover[1], inside.shape[::-1])
            image = cv2.copyTo(cv2.merge([paint] * (image.size // paint.size)), inside, image.copy())
        return cv2.flip(image, 1) if flipped else image

    return replace(example, name=name, objects=points[None], load=load)
