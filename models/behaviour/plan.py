"""What a user wants to know of tracks: the plan that a data set keeps."""

from collections.abc import Callable
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from models.shapes.measurements import Name, Unit

Number = Annotated[float, Field(ge=-1e12, le=1e12, allow_inf_nan=False)]
Seconds = Annotated[Number, Field(ge=0)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Zone(_Strict):
    name: Name
    corners: tuple[tuple[Number, Number], ...] = Field(min_length=3, max_length=200, description="In pixels.")
    video: str | None = Field(
        default=None, max_length=1000, description="A digest or name. Left out: all without their own."
    )
    size: tuple[int, int] | None = Field(
        default=None, description="If given, it holds only for videos of this width and height."
    )


class BoutRule(_Strict):
    name: Name
    of: tuple[Name, ...] = Field(
        min_length=1,
        max_length=20,
        description="Measurements, `speed` or `nearest`. It holds while any of them passes the threshold.",
    )
    above: Number | None = None
    below: Number | None = None
    unit: Unit | None = Field(default=None, description="Of lengths in the threshold. Left out: the set's.")
    shortest: Seconds = Field(default=0, description="Bouts of fewer seconds are dropped.")
    bridge: Seconds = Field(default=0, description="Bouts up to so many seconds apart are joined.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.above is None and self.below is None:
            raise ValueError(f"the bout {self.name!r} needs a threshold, `above` or `below`")
        if self.above is not None and self.below is not None and self.above >= self.below:
            raise ValueError(f"no value is both above {self.above:g} and below {self.below:g}")
        return self


class BehaviourPlan(_Strict):
    centre: tuple[str, ...] = Field(
        default=(),
        max_length=200,
        description="The landmarks whose mean is the animal's place; none for all.",
    )
    heading: tuple[str, str] | None = Field(default=None, description="From a rear landmark to a front one.")
    zones: tuple[Zone, ...] = Field(default=(), max_length=500)
    bouts: tuple[BoutRule, ...] = Field(default=(), max_length=50)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.heading and self.heading[0] == self.heading[1]:
            raise ValueError("a heading needs two different landmarks")
        zones = [(zone.name, zone.video, None if zone.video else zone.size) for zone in self.zones]
        names = [*{zone.name for zone in self.zones}, *(bout.name for bout in self.bouts)]
        twice = [key[0] for key in zones if zones.count(key) > 1] + [n for n in names if names.count(n) > 1]
        if twice:
            raise ValueError(f"two zones or bouts are named {twice[0]!r}")
        return self

    @property
    def landmarks(self) -> tuple[str, ...]:
        return (*self.centre, *(self.heading or ()))

    @property
    def measured(self) -> set[str]:
        """What its bouts are of."""
        return {name for bout in self.bouts for name in bout.of}

    @property
    def behaviours(self) -> list[str]:
        """The names of all that is timed."""
        return list(dict.fromkeys(each.name for kind in (self.zones, self.bouts) for each in kind))

    def renamed(self, rename: Callable[[str], str]) -> "BehaviourPlan":
        """The same plan with other names for its landmarks."""
        heading = self.heading and tuple(map(rename, self.heading))
        return self.model_copy(update={"centre": tuple(map(rename, self.centre)), "heading": heading})

    def zones_of(self, digest: str, size: tuple[int, int]) -> list[Zone]:
        """Of zones with one name, the video's own goes first, and then that for its size."""
        shared = [
            zone
            for fitting in (None, size)
            for zone in self.zones
            if (zone.video, zone.size) == (None, fitting)
        ]
        own = [zone for zone in self.zones if zone.video == digest]
        return list({zone.name: zone for zone in shared + own}.values())
