"""What every part detector answers: the likeliest places of each landmark, taken alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from models.arrays import Floats
from models.geometry.pyramid import Pyramid
from models.geometry.sizes import SizeRange

FARTHEST = 2.0  # spans from an object's centre, within which its parts are learned and looked for
SPARE_POSES = 2  # that are tried beyond one for each object


@dataclass(frozen=True)
class Candidate:
    x: float
    y: float
    rotation: float  # degrees counter-clockwise from the canonical pose
    scale: float  # 1 is the typical span in training, in pixels
    log_likelihood: float  # over that of the background
    mirrored: bool  # before the rotation


class PartDetector(Protocol):
    @property
    def sizes(self) -> SizeRange:
        """Of the objects in training."""

    @property
    def distinctness(self) -> Floats:
        """(landmarks,): the higher, the less a landmark resembles other places."""

    def candidates(
        self,
        image: Pyramid,
        count: int,
        landmarks: Sequence[int] | None = None,
        mirrors: bool = False,
        least_span: float = 0,
        refine: bool = True,
    ) -> list[list[Candidate]]:
        """Up to `count` separate places for each landmark, or for those listed, likeliest first.

        Objects smaller than `least_span` pixels need not be looked for, nor mirror images unless `mirrors`.
        Without `refine` the places may be coarser, which is quicker.
        """

    def likelihood_map(self, image: Pyramid, landmark: int, mirrors: bool = False) -> Floats:
        """The (rows, columns) best log-likelihood over poses, on a grid that covers the image exactly."""
