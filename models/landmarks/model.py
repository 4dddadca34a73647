"""A trained landmark model."""

from dataclasses import dataclass

from models.arrays import Floats, Image, require_shape
from models.detection import Detection, DetectOptions
from models.geometry.pyramid import Pyramid, to_grey
from models.geometry.sizes import SizeRange
from models.landmarks.candidates import Candidate, PartDetector
from models.landmarks.finder import Finder
from models.landmarks.options import Features
from models.landmarks.parts_fallback import Inquiry
from models.landmarks.salvage import Salvage


@dataclass(frozen=True)
class LandmarkModel:
    names: tuple[str, ...]
    handed: bool
    finder: Finder
    parts: PartDetector
    salvage: Salvage | None

    def __post_init__(self) -> None:
        require_shape("shape", self.shape, len(self.names), 2)
        require_shape("the parts' counts", self.parts.counts, len(self.names))
        if self.salvage:
            require_shape("the salvage's mean", self.salvage.mean, len(self.names), 2)

    @property
    def shape(self) -> Floats:
        return self.finder.frame.shape

    @property
    def sizes(self) -> SizeRange:
        return self.finder.locator.sizes

    @property
    def features(self) -> Features:
        return self.finder.features

    @property
    def uses_colour(self) -> bool:
        return self.finder.uses_colour

    def detect(self, image: Image, options: DetectOptions) -> list[Detection]:
        pyramid = self.finder.pyramid(image)
        return Inquiry(self.finder, self.parts, self.salvage, self.handed, pyramid, options).detections()

    def candidates(self, image: Image, count: int) -> list[list[Candidate]]:
        return self.parts.candidates(Pyramid(to_grey(image)), count, mirrors=self.handed)

    def likelihood_map(self, image: Image, landmark: int) -> Floats:
        return self.parts.likelihood_map(Pyramid(to_grey(image)), landmark, self.handed)
