"""Adds the labels of one upload to a data set."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from runtime.errors import Invalid, TooLarge
from runtime.settings import Settings
from store.datasets.image_names import stem_of, tidy
from store.datasets.index import Index, landmark_names, pack_points, set_landmark_names
from store.datasets.label_matching import Matching
from store.datasets.landmark_names import Source, merged_names, respelled
from store.formats.reading import check_landmark_names
from store.formats.records import Record


def add_labels(
    index: Index, sources: Sequence[Source], new_stems: Iterable[str], settings: Settings
) -> Matching:
    """Store the labels, and tie them and those still waiting to their images."""
    known, mismatch = landmark_names(index), None
    sources = respelled(known, sources)
    try:
        names = merged_names(known, sources)
    except Invalid as error:  # no fault, if these files turn out to replace every label
        names, mismatch = merged_names((), sources), error
    check_landmark_names(names, settings.max_landmarks)
    _check_size(sources, len(names), settings)
    if names != known:
        set_landmark_names(index, names)

    (upload,) = index.execute("SELECT ifnull(max(upload), 0) + 1 FROM labels").fetchone()
    stems = set(new_stems).union(*(_insert(index, upload, source, names) for source in sources))
    matching = Matching(index, upload, len(names))
    for stem in sorted(stems):
        matching.match(stem)

    if (
        mismatch
        and index.execute("SELECT 1 FROM labels WHERE upload < ? AND objects > 0", (upload,)).fetchone()
    ):
        raise mismatch
    if index.execute("SELECT count(*) FROM labels WHERE image IS NULL").fetchone()[0] > settings.max_images:
        raise _too_many_images(settings)
    if known and (new := [name for name in names if name not in known]):
        matching.notes.append(f"New landmarks: {', '.join(new)}")
    return matching


def _check_size(sources: Sequence[Source], landmarks: int, settings: Settings) -> None:
    """A file that leaves most points out is far smaller than the labels that it makes."""
    objects = sum(bool(record.names) for _, annotations in sources for record in annotations.records)
    if objects * landmarks > settings.max_images * settings.max_landmarks:
        raise TooLarge(
            f"{objects:,} objects of {landmarks:,} landmarks are more points than "
            "LANDMARKD_MAX_IMAGES times LANDMARKD_MAX_LANDMARKS."
        )
    for _, annotations in sources:
        if len({record.image for record in annotations.records}) > settings.max_images:
            raise _too_many_images(settings)


def _too_many_images(settings: Settings) -> TooLarge:
    return TooLarge(f"The labels name over {settings.max_images:,} images, the limit (LANDMARKD_MAX_IMAGES).")


def _insert(index: Index, upload: int, source: Source, names: tuple[str, ...]) -> set[str]:
    file, annotations = source
    order = annotations.landmarks if annotations.naming == "numbered" else names
    position = {name: place for place, name in enumerate(order)}
    by_image: dict[str, list[Record]] = defaultdict(list)
    for record in annotations.records:
        by_image[tidy(record.image)].append(record)
    for written, records in by_image.items():
        marked = [record for record in records if np.isfinite(record.points).any()]
        objects = np.full((len(marked), len(names), 2), np.nan)
        for points, record in zip(objects, marked, strict=True):
            places = slice(len(order)) if record.names == order else [position[name] for name in record.names]
            points[places] = record.points
        width, height = next((record.size for record in records if record.size), (None, None))
        specimens = [record.specimen for record in marked or records[:1] if record.specimen]
        index.execute(
            "INSERT INTO labels VALUES (NULL, NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(upload, written, stem_of(written), file, records[0].where),
                *(_group(records), json.dumps(specimens) if specimens else "", width, height),
                *(annotations.y_up, len(objects), pack_points(objects)),
            ),
        )
    return set(map(stem_of, by_image))


def _group(records: list[Record]) -> str:
    """An image is on one side of a validation split, so its objects share the first group given."""
    return next((record.group for record in records if record.group), "")
