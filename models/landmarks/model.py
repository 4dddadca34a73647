"""A trained landmark model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from models.arrays import Floats, Image, require_shape
from models.detection import Detection, DetectOptions, Placement
from models.geometry.sizes import SizeRange
from models.landmarks.detector import LandmarkDetector
from models.landmarks.options import Features
from models.landmarks.parts.candidates import Candidate, PartDetector
from models.landmarks.parts.fallback import PartsFallback
from models.landmarks.parts.training import Parts
from models.landmarks.refine.occlusion import OcclusionModel
from models.rulers.ruler import Ruler
from models.shapes.curves import Curve, with_even_curves
from models.tracking.individuals import Individuals


@dataclass(frozen=True)
class LandmarkModel:
    names: tuple[str, ...]
    handed: bool
    detector: LandmarkDetector
    parts: Parts
    occlusion: OcclusionModel | None
    most_objects: int = 1
    individuals: Individuals | None = None
    curves: tuple[Curve, ...] = ()
    ruler: Ruler | None = None

    def __post_init__(self) -> None:
        require_shape("shape", self.shape, len(self.names), 2)
        require_shape("the parts' distinctness", self.part_detector.distinctness, len(self.names))
        if not {point for curve in self.curves for point in curve.path} <= set(self.names):
            raise ValueError("a curve has a point that is no landmark")
        if self.occlusion:
            require_shape("the occlusion's mean", self.occlusion.prior.mean, len(self.names), 2)

    @property
    def shape(self) -> Floats:
        return self.detector.frame.shape

    @property
    def sizes(self) -> SizeRange:
        return self.detector.locator.sizes

    @property
    def features(self) -> Features:
        return self.detector.features

    @property
    def uses_colour(self) -> bool:
        return self.detector.uses_colour

    @property
    def part_detector(self) -> PartDetector:
        return self.parts.using(self.detector)

    def detect(self, image: Image, options: DetectOptions) -> list[Detection]:
        pyramid = self.detector.pyramid(image)
        search = PartsFallback(
            self.detector, self.part_detector, self.occlusion, self.handed, pyramid, options
        )
        return self._evenly_spaced(search.detections())

    def follow(self, image: Image, previous: Sequence[Placement]) -> list[Detection]:
        """For each object of an earlier picture, in order, where it is now. Far quicker than a search."""
        return self._evenly_spaced(self.detector.follow(self.detector.pyramid(image), previous))

    def detect_others(
        self, image: Image, known: Sequence[Placement], options: DetectOptions
    ) -> list[Detection]:
        """Whole objects of about the size of those `known`, which it may pass over. Quicker than `detect`."""
        pyramid = self.detector.pyramid(image)
        proposals = self.detector.search(pyramid, options.max_objects, options.min_confidence, known)
        return self._evenly_spaced(self.detector.finish(pyramid, proposals, options))

    def candidates(self, image: Image, count: int) -> list[list[Candidate]]:
        return self.part_detector.candidates(self.detector.pyramid(image), count, mirrors=self.handed)

    def likelihood_map(self, image: Image, landmark: int) -> Floats:
        return self.part_detector.likelihood_map(self.detector.pyramid(image), landmark, self.handed)

    def _evenly_spaced(self, found: list[Detection]) -> list[Detection]:
        if not self.curves:
            return found
        return [
            replace(each, points=with_even_curves(each.points, each.visible, self.names, self.curves))
            for each in found
        ]
