"""One unit for a whole file, for the formats and analyses that have no place for a unit in each row."""

from collections.abc import Sequence

from models.shapes.scales import UNSTATED, Scale, known
from runtime.errors import Conflict
from store.wording import in_brief


def in_one_unit(scales: Sequence[Scale | None], images: Sequence[str]) -> list[Scale | None]:
    """All in the first one's unit, or None where there is no scale. `images` has each one's image."""
    unit = next((scale.unit for scale in scales if scale and scale.is_known), None)
    converted = [scale and scale.in_unit(unit) for scale in map(known, scales)]
    if others := [
        (image, each.unit)
        for image, each in zip(images, converted, strict=True)
        if each and each.unit != unit
    ]:
        first = next(image for image, each in zip(images, converted, strict=True) if each)
        names = list(dict.fromkeys(image for image, other in others if other == others[0][1]))
        mend = (
            "Say which unit (--unit, or the page's Measure)."
            if UNSTATED in (unit, others[0][1])
            else "Set their scales again."
        )
        raise Conflict(
            f"The scale of {first} is in {unit}, and that of {in_brief(names)} in {others[0][1]}. "
            f"These cannot be converted. {mend}",
            code="mixed_units",
        )
    return converted
