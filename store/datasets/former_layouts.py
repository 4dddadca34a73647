"""Reads a file that was written before the set's landmarks were renamed or reordered.

Its names, or the number of its points, say which layouts it could follow. Where that leaves several, its
points decide: by the labels that its images have or had, and else by the shape of the set's other labels.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from models.arrays import Floats
from store.datasets.image_names import Namesakes, Reference, folded, stem_of, tidy
from store.datasets.index import Index, displayed_points, images_of_stem, pack_points, stored_points
from store.datasets.landmark_names import Source
from store.datasets.landmarks import Landmark, Layout
from store.formats.frames import to_displayed
from store.formats.records import Annotations, Record

Reading = tuple[Landmark, ...]  # the landmark that each of a file's columns would be
Points = NDArray[np.complex128]  # x + iy

_SAMPLE = 30  # objects of the file, and of the set
_NEAR, _UNKNOWN = 0.002, 0.1  # spans: a click's own error, and what a point that one side lacks counts as
_CLEARLY_NEARER, _MOST = 2, 0.75
_SOME_SIZE = 1000  # pixels


@dataclass
class FormerLayouts:
    index: Index
    layouts: Sequence[Layout]  # the present one first
    notes: list[str] = field(default_factory=list)

    def in_present_names(self, source: Source) -> Source:
        file, annotations = source
        if not any(each.landmarks for each in self.layouts[1:]) or not annotations.landmarks:
            return source
        readings = list(
            {tuple(one.id for one in each): each for each in self._readings(annotations)}.values()
        )
        present = self.layouts[0]
        if not readings:
            return source
        reading = self._choose(file, annotations, readings) if len(readings) > 1 else readings[0]
        names = [present.name_of.get(each.id) for each in reading]
        as_read = present.names if annotations.naming == "numbered" else annotations.landmarks
        if tuple(names) == as_read and len(names) == len(present.names):
            return source
        if dropped := [each.name for each, name in zip(reading, names, strict=True) if name is None]:
            self.notes.append(f"{file}: left out {', '.join(dropped)}, which the data set has dropped")
        return file, _renamed(annotations, dict(zip(annotations.landmarks, names, strict=True)))

    def _readings(self, annotations: Annotations) -> Iterator[Reading]:
        columns = annotations.landmarks
        for layout in self.layouts:
            if annotations.naming != "placed" and len(columns) != len(layout.landmarks):
                continue
            named = {folded(each.name): each for each in layout.landmarks}
            named |= {each.name: each for each in layout.landmarks}
            found = [each for name in columns if (each := named.get(name) or named.get(folded(name)))]
            reading = layout.landmarks if annotations.naming == "numbered" else tuple(found)
            if len(set(reading)) == len(columns) and any(
                each.id in self.layouts[0].name_of for each in reading
            ):
                yield reading

    def _choose(self, file: str, annotations: Annotations, readings: list[Reading]) -> Reading:
        """The latest, unless the points clearly speak for another."""
        slots = np.array([[each.slot for each in reading] for reading in readings])
        disputed = (slots != slots[0]).any(axis=0)
        marked = [record for record in annotations.records if np.isfinite(record.points).any()]
        sample = marked[:: max(1, len(marked) // _SAMPLE)]
        objects = [_in_columns(record, annotations.landmarks) for record in sample]
        same_image = [
            np.min([_misfit(points, known[:, each], disputed) for each in slots], axis=1)
            for record, raw in zip(sample, objects, strict=True)
            for points, known in self._with_own_labels(record.image, raw, annotations.frame)
        ]
        if (choice := _clear_choice(same_image)) is not None:
            return readings[choice]
        upright = [_complex(_roughly_displayed(points, annotations.frame)) for points in objects]
        shapes = [self._shapes[:, each] for each in slots]
        same_shape = [  # the lower quartile, since the set may hold mirror images too
            np.quantile([_misfit(_aligned(points, each), each, disputed) for each in shapes], 0.25, axis=1)
            for points in (upright if len(self._shapes) else ())
        ]
        if (choice := _clear_choice(same_shape)) is None and marked:
            order = ", ".join(each.name for each in readings[0][:20])
            self.notes.append(
                f"{file} may be older than a change of the landmarks, and was read as {order}. If that is "
                "wrong, undo the upload, and give the landmarks the file's order while you send it again"
            )
        return readings[choice or 0]

    def _with_own_labels(self, written: str, points: Floats, frame: int) -> Iterator[tuple[Points, Points]]:
        """The points, and the (objects, slots) that their image has or had, in one frame. Nothing if none."""
        stem = stem_of(tidy(written))
        best = Namesakes(images := images_of_stem(self.index, stem)).best_for(Reference(tidy(written)))
        image = images[best[0]] if best else None
        labels = self.index.execute(
            "SELECT * FROM (SELECT * FROM labels WHERE stem = :stem UNION ALL SELECT * FROM past_labels "
            "WHERE stem = :stem) WHERE objects > 0 AND (image IS :image OR frame = :frame) "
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
        found = [_roughly_displayed(stored_points(each, self._width)[0], each["frame"]) for each in labels]
        return _complex(np.reshape(found, (len(found), self._width, 2)))

    @cached_property
    def _width(self) -> int:
        return max(layout.width for layout in self.layouts)


def _clear_choice(misfits: Sequence[Floats]) -> int | None:
    """Each of `misfits` is one object's, (readings,). Many objects that agree may each be less sure."""
    if not misfits:
        return None
    logs = np.log(np.add(misfits, _NEAR))
    best, next_best = np.argsort(logs.mean(axis=0), kind="stable")[:2]
    gains = logs[:, next_best if best == 0 else 0] - logs[:, best]
    agreed = (gains > 0).mean() >= _MOST
    return int(best) if agreed and gains.sum() / np.sqrt(len(gains)) > np.log(_CLEARLY_NEARER) else None


def _misfit(points: Points, known: Points, disputed: NDArray[np.bool_]) -> Floats:
    """(known,): the mean distance in spans. Only the disputed landmarks count."""
    placed = np.ma.masked_invalid(known)
    spans = 2 * np.abs(placed - placed.mean(axis=1, keepdims=True)).max(axis=1, keepdims=True).filled(0)
    distances = np.abs(points - known) / np.maximum(spans, 1)
    distances = np.where(np.isnan(points) & np.isnan(known), np.nan, np.nan_to_num(distances, nan=_UNKNOWN))
    return np.ma.masked_invalid(distances[:, disputed]).mean(axis=1).filled(_UNKNOWN)


def _aligned(points: Points, shapes: Points) -> Points:
    """(shapes, landmarks): `points` moved, turned and scaled onto each. NaN where too few are shared."""
    shared = np.isfinite(points) & np.isfinite(shapes)
    counts = shared.sum(axis=1, keepdims=True)
    with np.errstate(invalid="ignore", divide="ignore"):
        ours, theirs = (np.where(shared, each, 0).sum(1, keepdims=True) / counts for each in (points, shapes))
        source, target = np.where(shared, points - ours, 0), np.where(shared, shapes - theirs, 0)
        turn = (source.conj() * target).sum(1, keepdims=True) / (abs(source) ** 2).sum(1, keepdims=True)
        return np.where(counts > 2, (points - ours) * turn + theirs, np.nan)


def _complex(points: Floats) -> Points:
    return points[..., 0] + 1j * points[..., 1]


def _roughly_displayed(points: Floats, frame: int) -> Floats:
    """Their shape, which needs no image."""
    return to_displayed(points, frame, _SOME_SIZE, _SOME_SIZE)


def _in_columns(record: Record, columns: Sequence[str]) -> Floats:
    placed = dict(zip(record.names, record.points, strict=True))
    return np.array([placed.get(name, (np.nan, np.nan)) for name in columns])


def _renamed(annotations: Annotations, names: dict[str, str | None]) -> Annotations:
    def rename(record: Record) -> Record:
        kept = {place: new for place, name in enumerate(record.names) if (new := names[name])}
        return replace(record, names=tuple(kept.values()), points=record.points[list(kept)])

    landmarks = tuple(filter(None, names.values()))
    skeleton = tuple((names.get(start) or "", names.get(end) or "") for start, end in annotations.skeleton)
    records = [rename(record) for record in annotations.records]
    return replace(annotations, landmarks=landmarks, records=records, naming="placed", skeleton=skeleton)
