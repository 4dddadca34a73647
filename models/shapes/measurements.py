"""What a user wants measured: the plan that a data set keeps, and that travels with its models."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from models.shapes.scales import PIXELS, Scale, millimetres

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
    unit: Unit | None = Field(default=None, description="Of `length`. Left out: the plan's.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.landmarks[0] == self.landmarks[1]:
            raise ValueError("a ruler needs two different landmarks")
        return self


class MeasurementPlan(_Strict):
    unit: Unit | None = Field(
        default=None, description="To show lengths in. Scales in other units are converted."
    )
    file_unit: Unit | None = Field(
        default=None,
        description="Of the scales that state none, such as a TPS SCALE. Left out: their first `unit`.",
    )
    measurements: tuple[Measurement, ...] = Field(default=(), max_length=MOST_MEASUREMENTS)
    ruler: Ruler | None = None
    scale: Length | None = Field(
        default=None, description="Units to a pixel, for images with no other scale."
    )
    scale_unit: Unit | None = Field(default=None, description="Of `scale`. Left out: `unit`.")
    scale_image_size: tuple[int, int] | None = Field(
        default=None, description="If given, `scale` holds only for images of this width and height."
    )
    without: tuple[Name, ...] = Field(
        default=(),
        max_length=MOST_MEASUREMENTS,
        description="What is not taken over from a model: measurements by name, `scale` or `ruler`.",
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        names = [measurement.name.casefold() for measurement in self.measurements]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two measurements are named {twice[0]!r}")
        if any(each.unit == PIXELS for each in (self.set_scale, self.ruler_length) if each):
            raise ValueError("a scale needs a unit other than px")
        return self

    @property
    def set_scale(self) -> Scale | None:
        return Scale(self.scale, self.scale_unit or "", "set").in_unit(self.unit) if self.scale else None

    @property
    def ruler_length(self) -> Scale | None:
        """The scale that the ruler would give if its ends were one pixel apart."""
        ruler = self.ruler
        return Scale(ruler.length, ruler.unit or "", "ruler").in_unit(self.unit) if ruler else None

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

    def stated_unit(self, given: str | None) -> str:
        """What a new scale is stored in. Empty if that is only the plan's word, and changes with it."""
        unit = given or (self.unit if self.unit != PIXELS else self.file_unit)
        return unit if unit and (millimetres(unit) or unit != self.unit or self.file_unit) else ""

    def as_quantities(self) -> "MeasurementPlan":
        """With the scale and the ruler's length in `unit` if they can be, and each beside its own unit.

        Another `unit` then converts them. One that cannot be converted is only a word, and is replaced.
        """

        def stated(length: Scale | None) -> tuple[float | None, str | None]:
            return (
                (length.per_pixel, length.unit if millimetres(length.unit) else None)
                if length
                else (None, None)
            )

        (scale, scale_unit), (length, unit) = stated(self.set_scale), stated(self.ruler_length)
        ruler = self.ruler and self.ruler.model_copy(update={"length": length, "unit": unit})
        return self.model_copy(update={"scale": scale, "scale_unit": scale_unit, "ruler": ruler})

    def over(self, base: "MeasurementPlan") -> "MeasurementPlan":
        """This plan, with what it leaves open taken from `base`. Measurements are matched by name."""
        taken = {name.casefold() for name in (*self.without, *(each.name for each in self.measurements))}
        merged: dict[str, Any] = {
            "measurements": (
                *(each for each in base.measurements if each.name.casefold() not in taken),
                *self.measurements,
            ),
            "unit": self.unit or base.unit,
            "file_unit": self.file_unit or (None if self.unit else base.file_unit),
        }
        if not (self.scale or self.ruler):
            if base.scale and "scale" not in self.without:
                merged |= {"scale": base.scale, "scale_unit": base.scale_unit or base.unit}
                merged |= {"scale_image_size": base.scale_image_size}
            if base.ruler and "ruler" not in self.without:
                merged["ruler"] = base.ruler.model_copy(update={"unit": base.ruler.unit or base.unit})
        return self.model_copy(update=merged)
