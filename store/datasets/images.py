"""Adds images to a data set's index, and removes them."""

import json
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from runtime.errors import Conflict
from store.datasets.dataset import exact_image
from store.datasets.footage import footage_facts
from store.datasets.frame_names import video_of_frame
from store.datasets.history import Recorder
from store.datasets.index import Index, image_row, images_of_stem, insert_row
from store.datasets.schema import free_default_id
from store.image_names import Reference, stem_of


class StagedImage(NamedTuple):
    name: str
    digest: str  # also its file's name in the scratch folder
    width: int
    height: int
    embedded: bool  # a copy inside an annotation file, of use only if the image itself is absent
    facts: Mapping[str, Any] = MappingProxyType({})  # such as its orientation, scale or group


def add_image(index: Index, image: StagedImage) -> bool:
    """Returns whether the image is new to the set."""
    stem, known = stem_of(image.name), image_row(index, image.name)
    video = video_of_frame(image.name)
    if known and footage_facts(index, video):  # the same frame, which another release may have encoded
        return False
    if known and known["digest"] != image.digest and not image.embedded:
        raise Conflict(
            f"The data set has another picture named {image.name}. Rename this one, or remove that one.",
            code="image_exists",
        )
    twins = index.execute(  # thousands of video frames may share a stem
        "SELECT name FROM images INDEXED BY images_by_digest WHERE digest = ? AND stem = ?",
        (image.digest, stem),
    )
    if known or (not video and any(_same_path(image.name, twin) for (twin,) in twins)):
        return False
    if image.embedded and not all(map(Reference(image.name).points_elsewhere, images_of_stem(index, stem))):
        return False
    row = {key: getattr(image, key) for key in ("name", "digest", "width", "height")}
    row |= {"stem": stem, "facts": json.dumps(dict(image.facts))}
    insert_row(index, "images", row | {"default_id": free_default_id(index, image.name, stem)})
    return True


def remove_image(index: Index, image: str) -> int | None:
    """With its labels. Its file stays for as long as this can be undone. Returns the change's id."""
    image, recorder = exact_image(index, image).name, Recorder(index)
    recorder.put_image(image, None, None)
    return recorder.commit("remove_image", f"Removed {image}.")


def _same_path(first: str, second: str) -> bool:
    """A file sent once within its folder and once without."""
    return first.endswith(f"/{second}") or second.endswith(f"/{first}")
