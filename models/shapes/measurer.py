"""Taking a plan's measurements, on many objects at once."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.arrays import Floats
from models.shapes.measurements import Kind, MeasurementPlan
from models.shapes.scales import PIXELS, Scale, known

DIGITS = 7  # significant, in replies and files


def _size(vectors: Floats) -> Floats:
    """The formulas take (objects, landmarks, axes), in a picture or in space."""
    return np.sqrt(np.square(vectors).sum(axis=-1))


def _length(points: Floats) -> Floats:
    return _size(np.diff(points, axis=1)).sum(axis=1)


def _angle(points: Floats) -> Floats:
    arms = points[:, ::2] - points[:, 1:2]
    lengths = _size(arms)[..., None]
    one, other = (arms / np.where(lengths > 0, lengths, np.nan)).swapaxes(0, 1)
    return np.degrees(2 * np.arctan2(_size(one - other), _size(one + other)))


def _ratio(points: Floats) -> Floats:
    below = _length(points[:, 2:])
    return _length(points[:, :2]) / np.where(below > 0, below, np.nan)


def _area(points: Floats) -> Floats:
    """The shoelace formula in each plane of two axes."""
    products = points.swapaxes(1, 2) @ np.roll(points, -1, axis=1)
    return _size(_size(products - products.swapaxes(1, 2))) / math.sqrt(8)


def _centroid_size(points: Floats) -> Floats:
    return _size(_size(points - points.mean(axis=1, keepdims=True)))


# Each kind's formula in pixels, and the power of the scale that it is multiplied by.
_KINDS: dict[Kind, tuple[Callable[[Floats], Floats], int]] = {
    "distance": (_length, 1),
    "path": (_length, 1),
    "angle": (_angle, 0),
    "ratio": (_ratio, 0),
    "area": (_area, 2),
    "centroid_size": (_centroid_size, 1),
}


def stretched(objects: Floats, aspects: Floats | float) -> Floats:
    """(..., landmarks, 2) points in their true proportions, given each object's pixel aspect."""
    return objects * np.stack([aspects, np.ones_like(aspects)], axis=-1)[..., None, :]


def power_of(kind: Kind) -> int:
    """Of length, in the unit of a measurement of this kind."""
    return _KINDS[kind][1]


def unit_of(kind: Kind, scale: Scale | None) -> str:
    """The unit of a measurement of this kind on an object with this scale."""
    length = scale.unit if scale else PIXELS
    return {"angle": "degrees", "ratio": "", "area": f"{length}²"}.get(kind, length)


def rounded(value: float) -> float | None:
    """A value as users get it: None in place of NaN."""
    return float(f"{value:.{DIGITS}g}") if math.isfinite(value) else None


@dataclass(frozen=True)
class Measurer:
    """A plan for objects whose landmarks are `names`. Any other landmark counts as missing.

    >>> length = {"name": "length", "kind": "distance", "landmarks": ["snout", "tail"]}
    >>> measurer = Measurer(MeasurementPlan(measurements=[length]), ("snout", "tail"))
    >>> measurer.measure(np.array([[[0, 0], [30, 40]]]), [Scale(0.1, "mm")])
    array([[5.]])
    """

    plan: MeasurementPlan
    names: tuple[str, ...]

    @cached_property
    def body(self) -> list[int]:
        """The landmarks of the object itself: all but a ruler's."""
        ruler = self.plan.ruler.landmarks if self.plan.ruler else ()
        return [column for column, name in enumerate(self.names) if name not in ruler]

    def scale(self, points: Floats, size: tuple[int, int], own: Scale | None = None) -> Scale | None:
        """The scale of one object's (landmarks, 2) points, in an image of `size` that has the scale `own`.

        It is NaN where a ruler or its point is missing and nothing else gives one.
        """
        aspect = own.aspect if own else 1.0
        scale = self.plan.unit != PIXELS and self._first_scale(points, aspect, size, own)
        return scale._replace(aspect=aspect) if scale else Scale.of_pixels(aspect)

    def measure(self, objects: Floats, scales: Sequence[Scale | None]) -> Floats:
        """(objects, measurements) from (objects, landmarks, 2) points. NaN where a point is missing."""
        per_pixel = np.array([scale.per_pixel if scale else 1.0 for scale in scales])
        objects = stretched(objects, np.array([scale.aspect if scale else 1.0 for scale in scales]))
        return self.measure_in_space(objects) * per_pixel[:, None] ** self._powers

    def measure_in_space(self, objects: Floats) -> Floats:
        """The same of (objects, landmarks, axes) points that are already in their unit."""
        values = np.full((len(objects), len(self.plan.measurements)), np.nan)
        for column, measurement in zip(values.T, self.plan.measurements, strict=True):
            formula, _ = _KINDS[measurement.kind]
            if names := measurement.landmarks or [self.names[index] for index in self.body]:
                column[:] = formula(self._pick(objects, names))
        return values

    def _first_scale(
        self, points: Floats, aspect: float, size: tuple[int, int], own: Scale | None
    ) -> Scale | None:
        plan, ruler = self.plan, self.plan.ruler_length
        if own and (own.unit == PIXELS or (own.source == "ruler" and "ruler" in plan.without)):
            own = None
        own = own and own._replace(unit=own.unit or plan.file_unit or "").in_unit(plan.unit)
        if own and own.is_known and own.source != "image":
            return own
        if plan.ruler and ruler:
            (pixels,) = _length(self._pick(stretched(points[None], aspect), plan.ruler.landmarks)).tolist()
            if pixels > 0:
                return ruler._replace(per_pixel=ruler.per_pixel / pixels)
        if known(own):
            return own
        if plan.scale and sorted(plan.scale_image_size or size) == sorted(size):
            return plan.set_scale
        return ruler._replace(per_pixel=math.nan) if ruler else own

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.names)}

    @cached_property
    def _powers(self) -> Floats:
        return np.array([power_of(each.kind) for each in self.plan.measurements])

    def _pick(self, objects: Floats, names: Sequence[str]) -> Floats:
        if not self._columns.keys() >= set(names):
            return np.full((len(objects), len(names), objects.shape[2]), np.nan)
        return objects[:, [self._columns[name] for name in names]].astype(float)
