"""What a user wants measured: the plan that a data set keeps, and that travels with its models."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from models.shapes.scales import PIXELS, Scale

Kind = Literal["distance", "path", "angle", "ratio", "area", "centroid_size"]

MOST_MEASUREMENTS = 200
MOST_LANDMARKS = 2000
_LANDMARK_COUNTS: dict[Kind, tuple[int, int]] = {
    "distance": (2, 2),
    "path": (2, MOST_LANDMARKS),
    "angle": (3, 3),
    "ratio": (4, 4),
    "area": (3, MOST_LANDMARKS),
    "centroid_size": (2, MOST_LANDMARKS),
}
_OTHER_COLUMNS = (
    "image",
    "group",
    "object",
    "frame",
    "time",
    "track",
    "status",
    "unit",
    "scale",
    "confidence",
)
_ONE_LINE = r"^[^\x00-\x1f\x7f]+$"

Name = Annotated[str, StringConstraints(strip_whitespace=True, max_length=100, pattern=_ONE_LINE)]
Unit = Annotated[str, StringConstraints(strip_whitespace=True, max_length=20, pattern=_ONE_LINE)]
Length = Annotated[float, Field(ge=1e-12, le=1e12, allow_inf_nan=False)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Measurement(_Strict):
    name: Name
    kind: Kind
    landmarks: tuple[str, ...] = Field(
        default=(),
        description="An angle lies at the middle one. A ratio is the distance between the first two over "
        "that between the last two. For a centroid size, none means all.",
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.name.casefold() in _OTHER_COLUMNS:
            raise ValueError(f"{self.name!r} is the title of another column. Choose another name")
        (least, most), count = _LANDMARK_COUNTS[self.kind], len(self.landmarks)
        if not least <= count <= most and (count or self.kind != "centroid_size"):
            needed = least if least == most else f"{least} to {most}"
            raise ValueError(f"the {self.kind} {self.name!r} needs {needed} landmarks, not {count}")
        sides = list(zip(self.landmarks, self.landmarks[1:], strict=False))
        if any(first == second for first, second in (sides[::2] if self.kind == "ratio" else sides)):
            raise ValueError(f"the {self.kind} {self.name!r} has the same landmark twice in a row")
        return self


class Ruler(_Strict):
    """Two landmarks that lie a known distance apart."""

    landmarks: tuple[str, str]
    length: Length

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.landmarks[0] == self.landmarks[1]:
            raise ValueError("a ruler needs two different landmarks")
        return self


class MeasurementPlan(_Strict):
    unit: Unit | None = Field(
        default=None, description="Of every scale that states none, such as a TPS SCALE."
    )
    measurements: tuple[Measurement, ...] = Field(default=(), max_length=MOST_MEASUREMENTS)
    ruler: Ruler | None = None
    scale: Length | None = Field(
        default=None, description="Units to a pixel, for images with no other scale."
    )
    scale_image_size: tuple[int, int] | None = Field(
        default=None, description="If given, `scale` holds only for images of this width and height."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        names = [measurement.name.casefold() for measurement in self.measurements]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two measurements are named {twice[0]!r}")
        if self.unit == PIXELS and (self.scale or self.ruler):
            raise ValueError("a scale needs a unit other than px")
        return self

    @property
    def landmarks(self) -> tuple[str, ...]:
        """All that it names."""
        users: list[Measurement | Ruler] = [*self.measurements, *([self.ruler] if self.ruler else [])]
        return tuple(dict.fromkeys(name for user in users for name in user.landmarks))

    def renamed(self, rename: Callable[[str], str]) -> "MeasurementPlan":
        """The same plan with other names for its landmarks."""

        def changed(user: Measurement | Ruler) -> BaseModel:
            return user.model_copy(update={"landmarks": tuple(map(rename, user.landmarks))})

        measurements, ruler = tuple(map(changed, self.measurements)), self.ruler and changed(self.ruler)
        return self.model_copy(update={"measurements": measurements, "ruler": ruler})

    def over(self, base: "MeasurementPlan") -> "MeasurementPlan":
        """This plan, with what it leaves open taken from `base`. Measurements are matched by name."""
        names = {measurement.name.casefold() for measurement in self.measurements}
        inherited = [each for each in base.measurements if each.name.casefold() not in names]
        merged: dict[str, Any] = {
            "measurements": (*inherited, *self.measurements),
            "unit": self.unit or base.unit,
        }
        factor = Scale(1.0, base.unit or "").in_unit(merged["unit"])
        if not (self.scale or self.ruler) and (factor.unit == merged["unit"] or not merged["unit"]):
            ruler = base.ruler and base.ruler.model_copy(
                update={"length": base.ruler.length * factor.per_pixel}
            )
            scale = base.scale and base.scale * factor.per_pixel
            merged |= {"ruler": ruler, "scale": scale, "scale_image_size": base.scale_image_size}
        return self.model_copy(update=merged)
