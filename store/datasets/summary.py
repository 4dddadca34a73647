"""What a data set holds, and what in it does not fit together."""

from collections.abc import Sequence

from pydantic import BaseModel, Field

from store.datasets.dataset import count_images
from store.datasets.index import Index, landmark_names

MOST_LISTED = 1000
_MOST_IN_A_WARNING = 20


class Summary(BaseModel):
    name: str
    images: int = 0
    annotated: int = 0
    landmarks: list[str] = []
    warnings: list[str] = []
    unlabelled: list[str] = Field(default=[], description=f"The first {MOST_LISTED} images without labels.")
    labels_without_image: list[str] = Field(default=[], description=f"The first {MOST_LISTED}, as written.")


def summarise(name: str, index: Index) -> Summary:
    unlabelled = _column(
        index,
        "SELECT name FROM images LEFT JOIN labels ON image = name WHERE ifnull(objects, 0) = 0 ORDER BY name",
    )
    waiting = _column(index, "SELECT written FROM labels WHERE image IS NULL ORDER BY written")
    resized = _column(
        index,
        "SELECT printf('%s (%dx%d, labelled at %dx%d)', name, width, height, stated_width, stated_height) "
        "FROM images JOIN labels ON image = name "
        "WHERE (width != stated_width OR height != stated_height) AND objects > 0 ORDER BY name",
    )
    images = count_images(index)
    return Summary(
        name=name,
        images=images,
        annotated=images - len(unlabelled),
        landmarks=list(landmark_names(index)),
        warnings=[
            *warning("Labels without an image", waiting),
            *warning("Images without labels", unlabelled),
            *warning("Images whose labels state another size, and may not fit", resized),
            *warning("Damaged images", _column(index, "SELECT name FROM images WHERE width = 0")),
        ],
        unlabelled=unlabelled[:MOST_LISTED],
        labels_without_image=waiting[:MOST_LISTED],
    )


def warning(title: str, names: Sequence[str]) -> list[str]:
    """One line that lists `names`, or no line if there are none."""
    more = f" and {len(names) - _MOST_IN_A_WARNING:,} more" if len(names) > _MOST_IN_A_WARNING else ""
    return [f"{title} ({len(names):,}): {', '.join(names[:_MOST_IN_A_WARNING])}{more}"] if names else []


def _column(index: Index, query: str) -> list[str]:
    return [value for (value,) in index.execute(query)]
