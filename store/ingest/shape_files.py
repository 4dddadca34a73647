"""The order in which a TPS file holds a set's landmarks: without a ruler's, and with the curves last."""

from collections.abc import Mapping
from typing import Any

from models.shapes.curves import curves_among, fixed_first
from store.datasets.curves import curves_by_id
from store.datasets.landmarks import Landmark, Layout
from store.formats.curves import counts_of
from store.formats.records import Annotations


def ruler_ids(settings: Mapping[str, Any]) -> list[str]:
    return (settings.get("measurements", {}).get("ruler") or {}).get("landmarks", [])


def by_position(
    annotations: Annotations, layout: Layout, settings: Mapping[str, Any]
) -> tuple[Landmark, ...]:
    """Which of the layout's landmarks each point of a file without names is. Empty if they do not fit."""
    ids = list(layout.ids)
    if len(annotations.landmarks) < len(ids):
        ids = [key for key in ids if key not in ruler_ids(settings)]
    if len(annotations.landmarks) != len(ids):
        return ()
    if annotations.curves and (curves := curves_among(curves_by_id(settings, layout.name_of), ids)):
        if counts_of(annotations.landmarks, annotations.curves) != counts_of(ids, curves):
            return ()
        ids = fixed_first(ids, curves)
    landmark = dict(zip(layout.ids, layout.landmarks, strict=True))
    return tuple(landmark[key] for key in ids)
