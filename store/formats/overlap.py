"""Whether two labels mark different objects, or one object twice."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, Indices


@dataclass(frozen=True)
class Footprints:
    """A circle for each object. Medians keep a ruler's points, which objects may share, from deciding."""

    centres: Floats
    radii: Floats

    @classmethod
    def of(cls, objects: Floats) -> "Footprints":
        """`objects` is (objects, landmarks, 2), each with some point placed."""
        centres = np.nanmedian(objects, axis=1)
        radii = np.nanmedian(np.linalg.norm(objects - centres[:, None], axis=2), axis=1)
        is_point = np.isfinite(objects[..., 0]).sum(axis=1) < 2  # which does not show how large it is
        return cls(centres, np.where(is_point, np.inf, radii))

    def overlapping(self, points: Floats) -> Indices:
        """The objects that lie where the (landmarks, 2) `points` do."""
        other = Footprints.of(points[None])
        distances = np.linalg.norm(self.centres - other.centres, axis=1)
        return np.flatnonzero(distances <= np.maximum(self.radii, other.radii))
