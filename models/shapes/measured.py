"""Measurements and scales as replies give them."""

from pydantic import BaseModel, Field

from models.shapes.scales import ScaleSource


class Measured(BaseModel):
    name: str
    value: float | None = Field(description="Null if a point that it needs is missing or hidden.")
    unit: str = Field(description="Such as `mm`, `mm²`, `px` or `degrees`. Empty for a ratio.")


class FoundScale(BaseModel):
    per_pixel: float = Field(
        description="A pixel's height. Its width is the image's `pixel_aspect` times that."
    )
    unit: str
    source: ScaleSource


class FoundRuler(BaseModel):
    per_pixel: float | None = Field(description="Null if the model's ruler was not found.")
    unit: str
    ends: list[list[float]] = Field(default=[], description="The two marks that it was read between.")
