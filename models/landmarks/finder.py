"""Detection as propose, verify, polish."""

from collections.abc import Iterable
from dataclasses import dataclass

from models.arrays import Floats, Image, require_shape
from models.detection import Box, Detection, DetectOptions
from models.geometry.pyramid import Pyramid, to_grey
from models.geometry.transforms import apply, rotation_of, scale_of
from models.landmarks.confidence import Calibration, cues_of
from models.landmarks.deep_locator import DeepLocator
from models.landmarks.frame import Frame
from models.landmarks.locator import GradientLocator
from models.landmarks.options import Features
from models.landmarks.polisher import Polisher
from models.landmarks.proposal import Proposal, best_apart

Locator = GradientLocator | DeepLocator


@dataclass(frozen=True)
class Finder:
    locator: Locator
    polisher: Polisher
    calibration: Calibration

    def __post_init__(self) -> None:
        require_shape("the locator's shape", self.locator.frame.shape, len(self.frame.shape), 2)
        require_shape("point_biases", self.calibration.point_biases, len(self.frame.shape))

    @property
    def frame(self) -> Frame:
        return self.polisher.frame

    @property
    def features(self) -> Features:
        return "dinov2" if isinstance(self.locator, DeepLocator) else "gradient"

    @property
    def uses_colour(self) -> bool:
        return self.features == "dinov2"

    def pyramid(self, image: Image) -> Pyramid:
        return pyramid_for(self.locator, image)

    def detect(self, image: Pyramid, options: DetectOptions) -> list[Detection]:
        return self.finish(image, self.search(image, options.max_objects), options)

    def search(self, image: Pyramid, objects: int) -> list[Proposal]:
        return best_apart(self.locator.propose(image, objects), objects, self.calibration.sure)

    def finish(
        self, image: Pyramid, proposals: Iterable[Proposal], options: DetectOptions
    ) -> list[Detection]:
        """Polish the proposals that are confident enough."""
        detections = []
        for proposal in proposals:
            confidence = self.calibration.of_object(proposal)
            if confidence >= options.min_confidence:
                points, cues = polished(self.polisher, image, proposal)
                box = self._box(points, proposal.mirrored)
                point_confidences = self.calibration.of_points(cues)
                detections.append(
                    Detection(
                        confidence, proposal.mirrored, box, points, point_confidences, proposal.explanation
                    )
                )
        return detections

    def _box(self, points: Floats, mirrored: bool) -> Box:
        pose, aligned = self.frame.align(points, mirrored)
        low, high = aligned.min(axis=0), aligned.max(axis=0)
        (cx, cy), (width, height) = apply(pose, (low + high) / 2), (high - low) * scale_of(pose)
        return Box(float(cx), float(cy), float(width), float(height), rotation_of(pose))


def pyramid_for(locator: Locator, image: Image) -> Pyramid:
    """The image, in colour only if the locator looks at colour."""
    return Pyramid(image if isinstance(locator, DeepLocator) else to_grey(image))


def polished(polisher: Polisher, image: Pyramid, proposal: Proposal) -> tuple[Floats, Floats]:
    """A proposal's finished points, and the cues to their confidence."""
    grey = image if image.image.ndim == 2 else Pyramid(to_grey(image.image))
    points, signs = polisher.polish(grey, proposal.points, proposal.mirrored)
    return points, cues_of(proposal, signs)
