"""Reads a file that was written before the set's landmarks were renamed or reordered.

Its names, or the number of its points, say which layouts it could follow. Where that leaves several, the
labels that its images have or had decide, or else the user, or else the shape of the set's other labels.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from models.arrays import Floats, Indices
from models.shapes.curves import renamed_curves
from runtime.errors import Invalid
from store.datasets.index import (
    Index,
    displayed_points,
    images_of_stem,
    pack_points,
    read_settings,
    stored_points,
)
from store.datasets.landmark_names import Source
from store.datasets.landmarks import Landmark, Layout
from store.formats.frames import to_displayed
from store.formats.records import Annotations, Record
from store.image_names import Namesakes, Reference, folded, stem_of, tidy
from store.ingest.point_order import Points, order_by_labels, order_by_shape, shapes_tell_orders_apart
from store.ingest.shape_files import by_position, ruler_ids
from store.ingest.upload_options import LandmarkOrder
from store.wording import in_brief

Reading = tuple[Landmark, ...]  # the landmark that each of a file's columns would be

_SAMPLE = 30  # objects of the file, and of the set
_SOME_SIZE = 1000  # pixels


@dataclass
class FormerLayouts:
    index: Index
    layouts: Sequence[Layout]  # the present one first
    stated: LandmarkOrder | None = None
    notes: list[str] = field(default_factory=list)
    _told_by_shape: dict[bytes, bool] = field(default_factory=dict)  # for each choice of orders

    def in_present_names(self, sources: Sequence[Source]) -> list[Source]:
        if self.stated not in (None, "present", *(each.number for each in self.layouts)):
            raise Invalid(f"The data set has had no order {self.stated}.", code="landmark_mismatch")
        has_changed = any(each.landmarks for each in self.layouts[1:])
        return [
            self._in_present_names(source, is_alone=len(sources) == 1)
            if has_changed or source[1].naming == "numbered"
            else source
            for source in sources
        ]

    @cached_property
    def _settings(self) -> dict[str, Any]:
        return read_settings(self.index)

    def _in_present_names(self, source: Source, *, is_alone: bool) -> Source:
        (file, annotations), present = source, self.layouts[0]
        if not (readings := dict(self._readings(annotations))):
            return source
        reading = readings[self._choose(source, readings, is_alone=is_alone)]
        names = [present.name_of.get(each.id) for each in reading]
        as_read = present.names if annotations.naming == "numbered" else annotations.landmarks
        if tuple(names) == as_read and len(names) == len(present.names):
            return source
        if dropped := [each.name for each, name in zip(reading, names, strict=True) if name is None]:
            self.notes.append(f"{file}: left out {', '.join(dropped)}, which the data set has dropped")
        lacking = set(present.ids) - {each.id for each in reading}
        if annotations.naming == "numbered" and lacking and lacking == set(ruler_ids(self._settings)):
            annotations = replace(annotations, naming="listed")  # so the ruler's points stay
        # A file with all the landmarks of its time speaks for the whole object. Any other lacks some.
        is_whole = annotations.naming != "listed" or self._is_whole(annotations.landmarks)
        new = dict(zip(annotations.landmarks, names, strict=True))
        return file, replace(_renamed(annotations, new), naming="placed" if is_whole else "listed")

    def _is_whole(self, columns: Sequence[str]) -> bool:
        return any(sorted(map(folded, each.names)) == sorted(map(folded, columns)) for each in self.layouts)

    def _readings(self, annotations: Annotations) -> Iterator[tuple[int, Reading]]:
        """With the number of each layout that the file could follow."""
        columns = annotations.landmarks
        whole = [each for each in self.layouts if len(each.landmarks) == len(columns)]
        for layout in whole if annotations.naming == "listed" and self._is_whole(columns) else self.layouts:
            named = {folded(each.name): each for each in layout.landmarks}
            named |= {each.name: each for each in layout.landmarks}
            found = [each for name in columns if (each := named.get(name) or named.get(folded(name)))]
            is_numbered = annotations.naming == "numbered"
            reading = by_position(annotations, layout, self._settings) if is_numbered else tuple(found)
            if len(set(reading)) == len(columns) and any(
                each.id in self.layouts[0].name_of for each in reading
            ):
                yield layout.number, reading

    def _choose(self, source: Source, readings: dict[int, Reading], *, is_alone: bool) -> int:
        """A file among others may be older than the order that was stated, if its images' labels say so."""
        file, annotations = source
        distinct: dict[tuple[int, ...], int] = {}
        for number, reading in readings.items():
            distinct.setdefault(tuple(each.slot for each in reading), number)
        numbers, orders = list(distinct.values()), np.array(list(distinct))
        marked = [record for record in annotations.records if np.isfinite(record.points).any()]
        if len(numbers) == 1 or not marked:
            return numbers[0]
        wanted = self.layouts[0].number if self.stated == "present" else self.stated
        stated = wanted if wanted in readings else None
        if stated and is_alone:
            return stated
        sample = marked[:: max(1, len(marked) // _SAMPLE)]
        objects = np.array([_in_columns(record, annotations.landmarks) for record in sample])
        pairs = [
            pair
            for record, points in zip(sample, objects, strict=True)
            for pair in self._with_own_labels(record.image, points, annotations.frame)
        ]
        choice = order_by_labels(pairs, orders)
        if choice is None and stated:
            return stated
        if choice is None and self._shape_tells(orders):
            choice = order_by_shape(_shapes_of(objects, annotations.frame), self._shapes, orders)
        if choice is None:
            raise self._unclear(file, {number: readings[number] for number in numbers}, orders)
        if stated and [each.slot for each in readings[stated]] != orders[choice].tolist():
            self.notes.append(f"{file} was read in order {numbers[choice]}, which fits its images' labels")
        return numbers[choice]

    def _shape_tells(self, orders: Indices) -> bool:
        if (key := orders.tobytes()) not in self._told_by_shape:
            self._told_by_shape[key] = shapes_tell_orders_apart(self._shapes, orders)
        return self._told_by_shape[key]

    def _unclear(self, file: str, readings: dict[int, Reading], orders: Indices) -> Invalid:
        present, disputed = self.layouts[0], np.flatnonzero((orders != orders[0]).any(axis=0))
        lines = [
            f"{file} may be older than a change to the landmarks, and its points do not show which order it "
            "follows. Send it again with one of these (--landmark-order in a command)."
        ]
        for number, reading in readings.items():
            points = [
                f"point {n + 1} is {present.name_of.get(reading[n].id, reading[n].name)}" for n in disputed
            ]
            which = "present: The present" if number == present.number else f"{number}: An earlier"
            lines.append(f"landmark_order={which} order, in which {in_brief(points, 6)}")
        return Invalid("\n".join(lines), code="landmark_order_needed", file=file)

    def _with_own_labels(self, written: str, points: Floats, frame: int) -> Iterator[tuple[Points, Points]]:
        """The points, and the (objects, slots) that their image has or had, in one frame. Nothing if none."""
        stem = stem_of(tidy(written))
        best = Namesakes(images := images_of_stem(self.index, stem)).best_for(Reference(tidy(written)))
        image = images[best[0]] if best else None
        labels = self.index.execute(
            "SELECT * FROM (SELECT * FROM labels WHERE stem = :stem UNION ALL SELECT * FROM past_labels "
            "WHERE stem = :stem AND NOT EXISTS (SELECT 1 FROM history JOIN changes ON changes.id = change "
            "WHERE history.image IS past_labels.image AND label_after = past_labels.id AND undone)) "
            "WHERE objects > 0 AND (image IS :image OR frame = :frame) "
            "ORDER BY image IS NOT :image, id LIMIT 1000",
            {"stem": stem, "image": image and image["name"], "frame": frame},
        )
        known = [
            displayed_points(each, self._width, image) for each in labels if image or each["frame"] == frame
        ]
        if known:
            ours = {"objects": 1, "points": pack_points(points), "frame": frame}
            yield _complex(displayed_points(ours, len(points), image)[0]), _complex(np.concatenate(known))

    @cached_property
    def _shapes(self) -> Points:
        """(objects, slots): some of the set's objects."""
        labels = self.index.execute("SELECT * FROM labels WHERE objects > 0 LIMIT ?", (_SAMPLE,))
        found = [_shapes_of(stored_points(each, self._width)[0], each["frame"]) for each in labels]
        return np.reshape(found, (len(found), self._width))

    @cached_property
    def _width(self) -> int:
        return max(layout.width for layout in self.layouts)


def _complex(points: Floats) -> Points:
    return points[..., 0] + 1j * points[..., 1]


def _shapes_of(points: Floats, frame: int) -> Points:
    """As displayed but for place and size, which would need the image."""
    return _complex(to_displayed(points, frame, _SOME_SIZE, _SOME_SIZE))


def _in_columns(record: Record, columns: Sequence[str]) -> Floats:
    placed = dict(zip(record.names, record.points, strict=True))
    return np.array([placed.get(name, (np.nan, np.nan)) for name in columns])


def _renamed(annotations: Annotations, names: dict[str, str | None]) -> Annotations:
    def rename(record: Record) -> Record:
        kept = {place: new for place, name in enumerate(record.names) if (new := names[name])}
        return replace(record, names=tuple(kept.values()), points=record.points[list(kept)])

    landmarks = tuple(filter(None, names.values()))
    skeleton, twins = (
        tuple((names.get(first) or "", names.get(second) or "") for first, second in pairs)
        for pairs in (annotations.skeleton, annotations.twins)
    )
    records = [rename(record) for record in annotations.records]
    return replace(
        annotations,
        landmarks=landmarks,
        records=records,
        skeleton=skeleton,
        twins=twins,
        curves=renamed_curves(annotations.curves, names),
    )
