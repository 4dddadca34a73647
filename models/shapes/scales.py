"""How long a pixel is."""

import math
import re
from typing import Literal, NamedTuple

PIXELS = "px"
UNSTATED = "units"  # a TPS file's SCALE does not say of what

ScaleSource = Literal[
    "hand", "video", "labels", "ruler", "image", "set"
]  # the first that an object has counts

_MILLIMETRES = {
    spelling: length
    for length, spellings in {
        1e-6: "nm nanometre",
        1e-3: "um μm micron micrometre",
        1.0: "mm millimetre",
        10.0: "cm centimetre",
        1e3: "m metre",
        25.4: "in inch inche",
    }.items()
    for spelling in spellings.split()
}


def millimetres(unit: str | None) -> float | None:
    """The length of a unit, if it is one that can be converted."""
    return _MILLIMETRES.get(re.sub(r"(?<=\w{4})s$", "", (unit or "").casefold().replace("meter", "metre")))


class Scale(NamedTuple):
    """A pixel's height, in `unit`. Its width is `aspect` times that."""

    per_pixel: float
    unit: str = ""  # empty where its source does not say
    source: ScaleSource = "labels"
    aspect: float = 1.0

    @classmethod
    def of_pixels(cls, aspect: float) -> "Scale | None":
        """For an image with no scale, whose pixels may yet be oblong."""
        return None if aspect == 1 else cls(1.0, PIXELS, "image", aspect)

    @property
    def is_known(self) -> bool:
        return self.unit != PIXELS and math.isfinite(self.per_pixel)

    def in_unit(self, unit: str | None) -> "Scale":
        """The same scale in `unit`. One that cannot be converted keeps its own."""
        if not self.unit:
            return self._replace(unit=unit or UNSTATED)
        if (
            unit is None
            or unit == self.unit
            or not ((own := millimetres(self.unit)) and (wanted := millimetres(unit)))
        ):
            return self
        return self._replace(per_pixel=float(f"{self.per_pixel * own / wanted:.14g}"), unit=unit)


def known(scale: Scale | None) -> Scale | None:
    return scale if scale and scale.is_known else None
