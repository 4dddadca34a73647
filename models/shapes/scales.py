"""How long a pixel is."""

from typing import Literal, NamedTuple

PIXELS = "px"
UNSTATED = "units"  # a TPS file's SCALE does not say of what

ScaleSource = Literal["hand", "labels", "ruler", "image", "set"]  # the first that an object has counts

_MILLIMETRES = {"nm": 1e-6, "um": 1e-3, "μm": 1e-3, "mm": 1.0, "cm": 10.0, "m": 1e3, "in": 25.4}


class Scale(NamedTuple):
    per_pixel: float
    unit: str = ""  # empty for whichever the data set uses
    source: ScaleSource = "labels"

    def in_unit(self, unit: str | None) -> "Scale":
        """The same scale in `unit`. One that cannot be converted keeps its own."""
        if not self.unit:
            return Scale(self.per_pixel, unit or UNSTATED, self.source)
        own, wanted = _MILLIMETRES.get(self.unit.casefold()), _MILLIMETRES.get((unit or "").casefold())
        return Scale(self.per_pixel * own / wanted, unit, self.source) if unit and own and wanted else self
