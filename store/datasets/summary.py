"""What a data set holds, and what in it does not fit together."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel, Field

from models.shapes.curves import Curve
from store.datasets.curves import curves_in
from store.datasets.dataset import count_images, layout_tag
from store.datasets.index import Index, identity, read_settings
from store.datasets.landmarks import present_layout
from store.datasets.skeleton import Line, skeleton
from store.datasets.tally import MOST_LISTED, tally
from store.datasets.traits import Pair, twins
from store.datasets.videos import list_videos
from store.wording import in_brief, natural_key

_MOST_IN_A_WARNING = 20


class Summary(BaseModel):
    name: str
    id: str = Field(default="", description="Tells the set from an earlier one of its name.")
    images: int = 0
    annotated: int = 0
    videos: int = 0
    landmarks: list[str] = []
    landmark_ids: list[str] = Field(default=[], description="They outlive names and positions.")
    landmarks_etag: str = Field(default="", description="For If-Match when changing the landmarks.")
    skeleton: list[Line] = []
    curves: list[Curve] = Field(default=[], description="Their points are among `landmarks`.")
    kind: str | None = Field(default=None, description="What the files call the object, such as `mouse`.")
    twins: list[Pair] = Field(default=[], description="Left and right landmarks, as the files pair them.")
    individuals: list[str] = Field(default=[], description=f"The first {MOST_LISTED} names of animals.")
    warnings: list[str] = []
    unlabelled: list[str] = Field(default=[], description=f"The first {MOST_LISTED} images without labels.")
    labels_without_image: list[str] = Field(default=[], description=f"The first {MOST_LISTED}, as written.")
    warning_names: dict[str, list[str]] = Field(
        default={},
        description=f"By the title of a warning, the first {MOST_LISTED} of the names that it counts.",
    )

    def warn(self, title: str, names: Sequence[str], total: int = 0) -> None:
        """`total` is how many there are, if `names` are only the first."""
        if total := total or len(names):
            self.warnings.append(f"{title} ({total:,}): {in_brief(names, _MOST_IN_A_WARNING, total)}")
            self.warning_names[title] = list(names[:MOST_LISTED])


class ChangedSummary(Summary):
    change: int | None = Field(description="To undo it by. Null if no label or landmark changed.")


class UploadSummary(ChangedSummary):
    notes: list[str] = Field(description="Those of `warnings` that are about this upload, and not the set.")
    added: int = Field(description="How many of the images were new.")
    replaced: list[str] = Field(
        description="The images whose earlier labels were replaced by different ones."
    )
    kept: list[str] = Field(description="The images whose edited labels differ from the file's, and stay.")
    skipped: list[str] = Field(
        description="The files, in ZIPs or folders, that are in no format that is read."
    )


def summarise(name: str, folder: Path, index: Index) -> Summary:
    counted = tally(index)
    written = index.execute("SELECT written FROM labels WHERE image IS NULL")
    waiting = sorted((name for (name,) in written), key=natural_key)
    images, layout, settings = count_images(index), present_layout(index), read_settings(index)
    summary = Summary(
        name=name,
        id=identity(index),
        images=images,
        videos=len(list_videos(folder)),
        annotated=counted["annotated"].total,
        landmarks=list(layout.names),
        landmark_ids=list(layout.ids),
        landmarks_etag=f'"{layout_tag(index)}"',
        skeleton=skeleton(index),
        curves=list(curves_in(settings, layout.name_of)),
        kind=settings.get("kind"),
        twins=twins(index),
        individuals=settings.get("individuals", [])[:MOST_LISTED],
        unlabelled=counted["unlabelled"].first,
        labels_without_image=waiting[:MOST_LISTED],
    )
    summary.warn("Labels without an image", waiting)
    for title, (total, first) in (
        ("Images without labels", counted["unlabelled"]),
        ("Images whose labels state another size, and may not fit", counted["resized"]),
        ("Damaged images", counted["damaged"]),
    ):
        summary.warn(title, first, total)
    return summary
