"""A trained context model."""

from dataclasses import dataclass

from models.arrays import Image
from models.context.constellation import Constellation
from models.context.voting.voter import Voter
from models.detection import Detection, DetectOptions
from models.landmarks.options import Features


@dataclass(frozen=True)
class ContextModel:
    pipeline: Constellation | Voter

    @property
    def names(self) -> tuple[str, ...]:
        return ("root",)

    @property
    def features(self) -> Features:
        return self.pipeline.features

    @property
    def uses_colour(self) -> bool:
        return self.pipeline.uses_colour

    @property
    def most_objects(self) -> int:
        return 1

    def detect(self, image: Image, options: DetectOptions) -> list[Detection]:
        """The roots in the image, most confident first, each as one landmark and a box."""
        return self.pipeline.detect(image, options)
