"""Detection as propose, verify, refine."""

from collections.abc import Iterable
from dataclasses import dataclass

from models.arrays import Floats, Image, require_shape
from models.detection import Box, Detection, DetectOptions, Placement
from models.geometry.frame import Frame
from models.geometry.pyramid import Pyramid, to_grey, without_idle_colour
from models.geometry.transforms import apply, is_inside, rotation_of, scale_of
from models.landmarks.confidence import Calibration, cues_of
from models.landmarks.locator import Locator
from models.landmarks.options import Features
from models.landmarks.proposal import Proposal, best_apart
from models.landmarks.refine.refiner import Refiner
from models.landmarks.visibility import Visibility

PLAUSIBLE = 0.2  # confidence from which a proposal is a reason to look for further objects


@dataclass(frozen=True)
class LandmarkDetector:
    locator: Locator
    refiner: Refiner
    calibration: Calibration
    visibility: Visibility | None = None

    def __post_init__(self) -> None:
        require_shape("the locator's shape", self.locator.frame.shape, len(self.frame.shape), 2)
        require_shape("point_biases", self.calibration.point_biases, len(self.frame.shape))
        if self.visibility:
            require_shape("the biases of visibility", self.visibility.biases, len(self.frame.shape))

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
        """The image as the locator takes it."""
        return pyramid_for(self.locator, image)

    def detect(self, image: Pyramid, options: DetectOptions) -> list[Detection]:
        """The objects in the image, most confident first."""
        return self.finish(image, self.search(image, options.max_objects, options.min_confidence), options)

    def follow(self, image: Pyramid, previous: Iterable[Placement]) -> list[Detection]:
        """For each object of an earlier picture, where it is now, however low the confidence."""
        proposals = self.locator.follow_all(image, self._poses(previous))
        return self.finish(image, proposals, DetectOptions(min_confidence=0))

    def search(
        self, image: Pyramid, objects: int, min_confidence: float = 0.0, known: Iterable[Placement] = ()
    ) -> list[Proposal]:
        """Up to `objects` proposals that do not overlap, best first. Those `known` may be left out."""
        least, calibration = min(min_confidence, PLAUSIBLE), self.calibration
        proposals = self.locator.propose(image, objects, self._poses(known))
        return best_apart(
            proposals, objects, calibration.sure, lambda each: calibration.of_object(each) >= least
        )

    def finish(
        self, image: Pyramid, proposals: Iterable[Proposal], options: DetectOptions
    ) -> list[Detection]:
        """Refine the proposals that are confident enough."""
        return [
            self.detection_of(proposal, *refined(self.refiner, image, proposal), (image.width, image.height))
            for proposal in proposals
            if self.calibration.of_object(proposal) >= options.min_confidence
        ]

    def detection_of(
        self, proposal: Proposal, points: Floats, cues: Floats, image_size: tuple[int, int]
    ) -> Detection:
        """The answer for a proposal's finished (landmarks, 2) points and their (landmarks, CUES) cues."""
        confidences, visible = self.calibration.of_points(cues), is_inside(points, *image_size)
        if self.visibility:
            visible &= ~self.visibility.hidden(
                self.calibration.shortfalls(cues), proposal.presence, confidences
            )
        return Detection(
            self.calibration.of_object(proposal),
            proposal.mirrored,
            self._box(points, proposal.mirrored),
            points,
            confidences * (1 - proposal.ambiguity),
            visible,
            proposal.explanation,
        )

    def _poses(self, objects: Iterable[Placement]) -> list[Floats]:
        return [self.frame.align(each.points, each.mirrored)[0] for each in objects]

    def _box(self, points: Floats, mirrored: bool) -> Box:
        pose, aligned = self.frame.align(points, mirrored)
        low, high = aligned.min(axis=0), aligned.max(axis=0)
        (cx, cy), (width, height) = apply(pose, (low + high) / 2), (high - low) * scale_of(pose)
        return Box(float(cx), float(cy), float(width), float(height), rotation_of(pose))


def pyramid_for(locator: Locator, image: Image) -> Pyramid:
    """The image, in colour only if it has some and the locator looks at colour."""
    return Pyramid(without_idle_colour(image) if locator.uses_colour else to_grey(image))


def refined(refiner: Refiner, image: Pyramid, proposal: Proposal) -> tuple[Floats, Floats]:
    """A proposal's finished points, and the cues to their confidence."""
    points, signs = refiner.refine(image.grey, proposal.points, proposal.mirrored)
    return points, cues_of(proposal, signs)
