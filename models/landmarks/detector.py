"""Detection as propose, verify, refine."""

from collections.abc import Iterable
from dataclasses import dataclass

from models.arrays import Floats, Image, require_shape
from models.detection import Box, Detection, DetectOptions, Placement
from models.geometry.frame import Frame
from models.geometry.pyramid import Pyramid, to_grey
from models.geometry.transforms import apply, is_inside, rotation_of, scale_of
from models.landmarks.confidence import Calibration, cues_of
from models.landmarks.locator import Locator
from models.landmarks.options import Features
from models.landmarks.proposal import Proposal, best_apart
from models.landmarks.refine.refiner import Refiner


@dataclass(frozen=True)
class LandmarkDetector:
    locator: Locator
    refiner: Refiner
    calibration: Calibration

    def __post_init__(self) -> None:
        require_shape("the locator's shape", self.locator.frame.shape, len(self.frame.shape), 2)
        require_shape("point_biases", self.calibration.point_biases, len(self.frame.shape))

    @property
    def frame(self) -> Frame:
        return self.refiner.frame

    @property
    def features(self) -> Features:
        return self.locator.features

    @property
    def uses_colour(self) -> bool:
        return self.locator.uses_colour

    def pyramid(self, image: Image) -> Pyramid:
        return pyramid_for(self.locator, image)

    def detect(self, image: Pyramid, options: DetectOptions) -> list[Detection]:
        return self.finish(image, self.search(image, options.max_objects), options)

    def follow(self, image: Pyramid, previous: Iterable[Placement]) -> list[Detection]:
        """For each object of an earlier picture, where it is now, however low the confidence."""
        proposals = [
            self.locator.follow(image, self.frame.align(each.points, each.mirrored)[0], each.mirrored)
            for each in previous
        ]
        return self.finish(image, proposals, DetectOptions(min_confidence=0))

    def search(self, image: Pyramid, objects: int) -> list[Proposal]:
        return best_apart(self.locator.propose(image, objects), objects, self.calibration.sure)

    def finish(
        self, image: Pyramid, proposals: Iterable[Proposal], options: DetectOptions
    ) -> list[Detection]:
        """Refine the proposals that are confident enough."""
        detections = []
        for proposal in proposals:
            confidence = self.calibration.of_object(proposal)
            if confidence >= options.min_confidence:
                points, cues = refined(self.refiner, image, proposal)
                box = self._box(points, proposal.mirrored)
                point_confidences = self.calibration.of_points(cues) * (1 - proposal.ambiguity)
                detections.append(
                    Detection(
                        confidence,
                        proposal.mirrored,
                        box,
                        points,
                        point_confidences,
                        is_inside(points, image.width, image.height),
                        proposal.explanation,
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
    return Pyramid(image if locator.uses_colour else to_grey(image))


def refined(refiner: Refiner, image: Pyramid, proposal: Proposal) -> tuple[Floats, Floats]:
    """A proposal's finished points, and the cues to their confidence."""
    grey = image if image.image.ndim == 2 else Pyramid(to_grey(image.image))
    points, signs = refiner.refine(grey, proposal.points, proposal.mirrored)
    return points, cues_of(proposal, signs)
