"""How well a ruler is read."""

from pydantic import BaseModel, Field


class RulerReport(BaseModel):
    """Of images that were held out, against the ticks that were clicked on them."""

    images: int
    found: int
    median_error: float | None = Field(description="Of the scale, in percent.")
    worst_error: float | None
