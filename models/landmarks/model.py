"""A trained landmark model."""

from collections.abc import Sequence
from dataclasses import dataclass

from models.arrays import Floats, Image, require_shape
from models.detection import Detection, DetectOptions, Placement
from models.geometry.pyramid import Pyramid, to_grey
from models.geometry.sizes import SizeRange
from models.landmarks.detector import LandmarkDetector
from models.landmarks.options import Features
from models.landmarks.parts.candidates import Candidate, PartDetector
from models.landmarks.parts.fallback import PartsFallback
from models.landmarks.refine.occlusion import OcclusionModel


@dataclass(frozen=True)
class LandmarkModel:
    names: tuple[str, ...]
    handed: bool
    detector: LandmarkDetector
    parts: PartDetector
    occlusion: OcclusionModel | None
    most_objects: int = 1

    def __post_init__(self) -> None:
        require_shape("shape", self.shape, len(self.names), 2)
        require_shape("the parts' counts", self.parts.counts, len(self.names))
        if self.occlusion:
            require_shape("the occlusion's mean", self.occlusion.mean, len(self.names), 2)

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

    def detect(self, image: Image, options: DetectOptions) -> list[Detection]:
        pyramid = self.detector.pyramid(image)
        return PartsFallback(
            self.detector, self.parts, self.occlusion, self.handed, pyramid, options
        ).detections()

    def follow(self, image: Image, previous: Sequence[Placement]) -> list[Detection]:
        """For each object of an earlier picture, in order, where it is now. Far quicker than a search."""
        return self.detector.follow(self.detector.pyramid(image), previous)

    def candidates(self, image: Image, count: int) -> list[list[Candidate]]:
        return self.parts.candidates(Pyramid(to_grey(image)), count, mirrors=self.handed)

    def likelihood_map(self, image: Image, landmark: int) -> Floats:
        return self.parts.likelihood_map(Pyramid(to_grey(image)), landmark, self.handed)
