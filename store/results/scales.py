"""The scales that an image has of its own: set by hand, given with its labels, or stated in its file."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

from models.arrays import Floats
from models.shapes.measured import FoundRuler
from models.shapes.measurer import Measurer
from models.shapes.scales import Scale
from store.datasets.dataset import exact_image
from store.datasets.footage import HAND_SCALE, VIDEO_SCALE
from store.datasets.history import Recorder
from store.datasets.index import Index, read_value
from store.datasets.videos import VideoRecord
from store.formats.records import Specimen, stated_unit

FOUND_RULER = "found_ruler"  # laid among an image's facts, from a model's answer


def own_scale(facts: Mapping[str, Any], specimens: Iterable[Specimen] = ()) -> Scale | None:
    """Of an image or a video with these facts. It has the pixels' aspect, even if nothing more."""
    aspect = facts.get("pixel_aspect", 1.0)
    if HAND_SCALE in facts:
        per_pixel, unit, *_ = facts[HAND_SCALE]
        return Scale(per_pixel, unit, "video" if "video" in facts else "hand", aspect)
    if labelled := next(filter(None, map(_labelled, specimens)), None):
        return labelled._replace(aspect=aspect)
    ruler: FoundRuler | None = facts.get(FOUND_RULER)
    if ruler and (ruler.per_pixel or "scale" not in facts):
        return Scale(ruler.per_pixel or math.nan, stated_unit(ruler.unit), "ruler", aspect)
    if "scale" in facts:
        return Scale(facts["scale"], facts.get("unit", ""), "image", aspect)
    return Scale.of_pixels(aspect)


def object_scales(
    measurer: Measurer,
    objects: Floats,
    size: tuple[int, int],
    facts: Mapping[str, Any],
    specimens: Sequence[Specimen] = (),
) -> tuple[Scale | None, ...]:
    """One for each of an image's objects. An object's own label counts before its neighbours'."""
    return tuple(
        measurer.scale(points, size, own_scale(facts, chain(specimens[place : place + 1], specimens)))
        for place, points in enumerate(objects)
    )


def has_unstated_scales(index: Index) -> bool:
    """Whether any scale of a set's images or videos lacks its unit."""
    queries = (
        "SELECT 1 FROM labels, json_each(nullif(specimens, '')) "
        "WHERE json_extract(value, '$[1]') != '' AND json_extract(value, '$[2]') = ''",
        f"SELECT 1 FROM images WHERE json_extract(facts, '$.{HAND_SCALE}[1]') = ''",
        f"SELECT 1 FROM settings WHERE key LIKE '{VIDEO_SCALE}%' AND json_extract(value, '$[1]') = ''",
    )
    return any(index.execute(query).fetchone() for query in queries)


def set_image_scale(index: Index, image: str, scale: Scale | None, ends: object = None) -> int | None:
    """None removes it. `ends` were clicked for it. A frame's scale is its video's. Returns the change."""
    record, recorder = exact_image(index, image), Recorder(index)
    if video := record.facts.get("video"):
        if scale or not read_value(index, record.name, HAND_SCALE):
            recorder.put_value(None, VIDEO_SCALE + video, _stored(scale))
        recorder.put_value(record.name, HAND_SCALE, None)
    else:
        recorder.put_value(record.name, HAND_SCALE, (*scale[:2], ends) if scale and ends else _stored(scale))
    return _commit(recorder, f"the video of {record.name}" if video else record.name, scale)


def set_video_scale(index: Index, video: VideoRecord, scale: Scale | None) -> int | None:
    (recorder := Recorder(index)).put_value(None, VIDEO_SCALE + video.digest, _stored(scale))
    return _commit(recorder, video.name, scale)


def _stored(scale: Scale | None) -> tuple[float, str] | None:
    return scale and (scale.per_pixel, scale.unit)


def _commit(recorder: Recorder, what: str, scale: Scale | None) -> int | None:
    return recorder.commit("scale", f"{'Set' if scale else 'Removed'} the scale of {what}.")


def _labelled(specimen: Specimen) -> Scale | None:
    try:
        per_pixel = float(specimen.scale)
    except ValueError:
        return None
    return Scale(per_pixel, specimen.unit, "labels") if 0 < per_pixel < math.inf else None
