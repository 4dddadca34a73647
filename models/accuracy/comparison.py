"""Marked objects beside what a model made of them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Mask
from models.detection import DetectOptions
from models.geometry.transforms import is_marked
from models.shapes.curves import Curve, curves_among, nearest_on_curves

CAP = 0.25  # spans. A point farther off is lost, and capped figures count it as this far.


class Pair(NamedTuple):
    image: str
    image_size: tuple[int, int]
    span: float
    truth: Floats  # (landmarks, 2), NaN where there is no label
    points: Floats  # (landmarks, 2), NaN if the model gave no answer
    visible: Mask  # (landmarks,), as the model says
    confidence: float


@dataclass(frozen=True)
class Comparison:
    """The fields of many pairs, as arrays with a row for each object."""

    images: tuple[str, ...]
    image_sizes: Floats
    spans: Floats
    truths: Floats
    points: Floats
    visible: Mask
    confidences: Floats
    targets: (
        Floats  # what the points are measured to: their labels, or the nearest places on a labelled curve
    )

    @classmethod
    def of(
        cls, pairs: Iterable[Pair], names: Sequence[str] = (), curves: Sequence[Curve] = ()
    ) -> "Comparison":
        """From one pair or more. `curves` take the landmarks' `names`."""
        pairs, curves = list(pairs), curves_among(curves, names)
        targets = [nearest_on_curves(each.points, each.truth, names, curves) for each in pairs]
        images, *columns = zip(*pairs, strict=True)
        return cls(images, *map(np.array, (*columns, targets)))

    @cached_property
    def distances(self) -> Floats:
        """(objects, landmarks) in pixels: NaN without a label, infinite without an answer."""
        distances = np.nan_to_num(
            np.linalg.norm(self.points - self.targets, axis=2), nan=np.inf, posinf=np.inf
        )
        return np.where(is_marked(self.truths), distances, np.nan)

    @cached_property
    def shares(self) -> Floats:
        """The distances in spans."""
        return self.distances / self.spans[:, None]

    @cached_property
    def placed(self) -> Mask:
        """(objects,): whether most of the points are not lost."""
        return np.asarray(np.nanmedian(np.minimum(self.shares, CAP), axis=1) < CAP)

    @property
    def accepted(self) -> Mask:
        """(objects,): whether a user gets the answer under the default confidence, right or wrong."""
        return np.asarray(self.confidences >= DetectOptions.min_confidence)

    @property
    def found(self) -> float:
        """The share of objects that are accepted and in the right place."""
        return float(np.mean(self.accepted & self.placed))

    @property
    def exported(self) -> Floats:
        """The points as files give them by default: NaN where hidden or not accepted."""
        return np.where((self.visible & self.accepted[:, None])[..., None], self.points, np.nan)
