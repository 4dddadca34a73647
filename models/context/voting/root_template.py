"""The last step of the SIFT pipeline: the root's own look, weighed near the place that the votes give.

Parts sit a little differently on every object, so even a perfectly matched context leaves the root a tenth
of its size off.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, require_range, require_shape
from models.features import sift
from models.features.tokens import places_of
from models.geometry.pyramid import Pyramid
from models.geometry.transforms import similarity

STEP = 0.1  # units between the places tried, which makes a descriptor 1.2 units wide


@dataclass(frozen=True)
class RootTemplate:
    descriptor: Floats  # (128,) of length 1

    def __post_init__(self) -> None:
        require_shape("the root's descriptor", self.descriptor, sift.LENGTH)
        require_range("the root's descriptor", self.descriptor, 0, 1)

    @classmethod
    def of(cls, roots: Sequence[tuple[Pyramid, Floats]]) -> "RootTemplate":
        """The mean over grey images, each with the 3x3 pose from units about its root."""
        mean = np.mean([_describe(image, pose, 0)[0] for image, pose in roots], axis=0)
        return cls(mean / np.linalg.norm(mean))

    def adjusted(
        self,
        image: Pyramid,
        pose: Floats,
        *,
        reach: int = 5,  # steps
        spread: float = 0.2,  # units, the standard deviation of the root about the votes' place
        sharpness: float = 100.0,  # log-likelihood for each unit of likeness
    ) -> Floats:
        """The 3x3 pose, moved to the root's posterior mean."""
        places = STEP * (places_of((2 * reach + 1,) * 2) - reach)
        logs = sharpness * _describe(image, pose, reach) @ self.descriptor
        logs = logs - np.vecdot(places, places) / (2 * spread**2)
        return pose @ similarity(1, 0, np.average(places, axis=0, weights=np.exp(logs - logs.max())))


def _describe(image: Pyramid, pose: Floats, reach: int) -> Floats:
    """(places, 128) square roots of the descriptors within `reach` steps of the pose's origin."""
    origin, size = np.full(2, -reach * STEP), 2 * reach + 1
    return np.sqrt(sift.sift_grid(image, pose @ similarity(STEP, 0, origin), size)).reshape(-1, sift.LENGTH)
