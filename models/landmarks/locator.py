"""What every locator does: it proposes where the objects of an image are, for the detector to finish."""

from collections.abc import Iterator, Sequence
from typing import ClassVar, Protocol

from models.arrays import Floats
from models.features.dense import DenseFeatures
from models.geometry.frame import Frame
from models.geometry.pyramid import Pyramid
from models.geometry.sizes import SizeRange
from models.landmarks.options import Features
from models.landmarks.proposal import Proposal


class Locator(Protocol):
    features: ClassVar[Features]
    uses_colour: ClassVar[bool]

    @property
    def frame(self) -> Frame: ...

    @property
    def sizes(self) -> SizeRange: ...

    @property
    def dense_features(self) -> DenseFeatures | None:
        """What candidates are learned on. With None they use Gabor features."""

    def propose(self, image: Pyramid, objects: int, known: Sequence[Floats] = ()) -> Iterator[Proposal]:
        """Proposals for up to `objects` objects. Lazy, so a caller who is sure can stop.

        There is at least one, unless some 3x3 poses are `known`: it may pass over those, and other sizes.
        """

    def follow(self, image: Pyramid, pose: Floats, mirrored: bool) -> Proposal:
        """The proposal that a rough 3x3 pose, from the frame to the image, leads to."""

    def follow_all(self, image: Pyramid, poses: Sequence[Floats]) -> list[Proposal]:
        """The same for each of several poses, which may share the work."""
