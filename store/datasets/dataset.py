"""Reads a data set, or the snapshot of one that a job keeps."""

import hashlib
import json
import shutil
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from models.arrays import Floats, Image
from models.examples import Example
from runtime.errors import Invalid, NotFound
from store.bucket.contents import read_content
from store.datasets.footage import footage_facts
from store.datasets.frame_names import parts_of_few_videos, parts_of_videos, video_of_frame
from store.datasets.history import forget_history
from store.datasets.index import (
    IMAGES,
    Index,
    Origin,
    displayed_points,
    identity,
    images_of_stem,
    open_index,
    pack_points,
    read_settings,
    stored_specimens,
)
from store.datasets.landmarks import Layout, all_layouts, landmark_names, present_layout
from store.datasets.repeats import Marks
from store.datasets.skeleton import Line, skeleton
from store.formats.records import Specimen
from store.image_names import Namesakes, Reference, is_plain_text, shared_folder, stem_of, tidy
from store.media.images import decode_image
from store.wording import natural_key

_JOINED = "images LEFT JOIN labels ON labels.image = images.name"
_WHICH = {None: "1", True: "objects > 0", False: "ifnull(objects, 0) = 0"}


@dataclass(frozen=True)
class ImageRecord:
    name: str
    digest: str
    width: int  # as displayed; 0 for a damaged file that was kept
    height: int
    group: str
    objects: Floats  # (objects, landmarks, 2), NaN where missing. A specimen's repeats are one: their mean.
    specimens: tuple[Specimen, ...]
    marks: Marks  # the same with every repeat
    cleared: bool  # someone has said that it shows no object
    origin: Origin | None = None  # of its labels
    default_id: str = ""  # for a specimen without an ID: unique in the set, and never changed
    facts: Mapping[str, Any] = field(default_factory=dict)  # such as its orientation, scale or group
    etag: str = ""  # changes with the picture, its labels and the set's landmarks


@dataclass(frozen=True)
class Dataset:
    folder: Path
    max_pixels: int

    def identity(self) -> str:
        with open_index(self.folder) as index:
            return identity(index)

    def layouts(self) -> list[Layout]:
        """The present one first."""
        with open_index(self.folder) as index:
            return all_layouts(index)

    def landmarks(self) -> tuple[str, ...]:
        return self.layouts()[0].names

    def landmark_ids(self) -> tuple[str, ...]:
        return self.layouts()[0].ids

    def settings(self) -> dict[str, Any]:
        with open_index(self.folder) as index:
            return read_settings(index)

    def skeleton(self) -> list[Line]:
        with open_index(self.folder) as index:
            return skeleton(index)

    def count(self, annotated: bool | None = None) -> int:
        with open_index(self.folder) as index:
            return count_images(index, annotated)

    def records(self, offset: int = 0, limit: int = -1, annotated: bool | None = None) -> list[ImageRecord]:
        """In order of name."""
        with open_index(self.folder) as index:
            return list(image_records(index, offset, limit, annotated))

    def find_image(self, name: str) -> ImageRecord:
        with open_index(self.folder) as index:
            return find_image(index, name)

    def examples(self) -> list[Example]:
        records = self.records()
        groups = {each.name: each.group or each.name for each in records}
        marked = {each.name: groups[each.name] for each in records if len(each.objects)}
        groups, parts = groups | parts_of_few_videos(marked), parts_of_videos(marked)
        return [
            Example(
                name,
                groups[name],
                each.objects,
                partial(self.load, each),
                each.cleared,
                parts.get(name, ""),
                each.marks.repeated(),
            )
            for name, each in zip(groups, records, strict=True)
        ]

    def read_file(self, record: ImageRecord) -> bytes:
        try:
            return read_content(self.folder / IMAGES / record.digest, record.digest)
        except FileNotFoundError as error:
            raise NotFound(f"The file of image {record.name!r} is gone.", code="unknown_image") from error

    def load(self, record: ImageRecord, *, colour: bool = True) -> Image:
        return decode_image(self.read_file(record), self.max_pixels, colour=colour, name=record.name)

    def digest(self) -> str:
        """Changes with anything that training sees, and with nothing else."""
        with open_index(self.folder) as index:
            digest = hashlib.sha256(json.dumps(landmark_names(index)).encode())
            for record in image_records(index):
                digest.update(json.dumps([record.name, record.digest, record.group]).encode())
                digest.update(b"empty" if record.cleared else pack_points(record.marks.objects))
                if any(names := [each.individual for each in record.specimens]):
                    digest.update(json.dumps(names).encode())
        return digest.hexdigest()

    def keep_outline(self, *, images: bool) -> None:
        """Shrink a snapshot to what its job's results need: the landmarks, the settings and, with `images`,
        their names, scales, groups and IDs."""
        shutil.rmtree(self.folder / IMAGES, ignore_errors=True)
        with open_index(self.folder) as index:
            forget_history(index)
            index.execute("DELETE FROM images WHERE NOT ?", (images,))
            index.execute(
                "DELETE FROM labels WHERE NOT ? OR image IS NULL OR specimens || individual = ''", (images,)
            )
            index.execute("UPDATE labels SET objects = 0, points = x'' WHERE specimens = ''")
            index.commit()
            index.execute("VACUUM")


def count_images(index: Index, annotated: bool | None = None) -> int:
    tables = "images" if annotated is None else _JOINED
    return index.execute(f"SELECT count(*) FROM {tables} WHERE {_WHICH[annotated]}").fetchone()[0]


def image_records(
    index: Index, offset: int = 0, limit: int = -1, annotated: bool | None = None
) -> Iterator[ImageRecord]:
    layout, tag = present_layout(index), layout_tag(index)
    tables = "images" if annotated is None else _JOINED  # so that skipping to a page reads no labels
    page = f"SELECT name FROM {tables} WHERE {_WHICH[annotated]} ORDER BY name LIMIT ? OFFSET ?"
    for row in index.execute(
        f"SELECT * FROM {_JOINED} WHERE name IN ({page}) ORDER BY name", (limit, offset)
    ):
        yield _record(index, row, layout, tag)


def record_finder(index: Index) -> Callable[[str], ImageRecord | None]:
    """Gives the image of exactly a name."""
    layout, tag = present_layout(index), layout_tag(index)

    def find(name: str) -> ImageRecord | None:
        row = index.execute(f"SELECT * FROM {_JOINED} WHERE name = ?", (name,)).fetchone()
        return row and _record(index, row, layout, tag)

    return find


def named_records(index: Index, names: Iterable[str]) -> Iterator[ImageRecord]:
    return filter(None, map(record_finder(index), names))


def names_in_reading_order(index: Index, annotated: bool | None = None) -> list[str]:
    """`wing2` comes before `wing10`, as in all that users see."""
    tables = "images" if annotated is None else _JOINED
    names = index.execute(f"SELECT name FROM {tables} WHERE {_WHICH[annotated]} ORDER BY name")
    return sorted((name for (name,) in names), key=natural_key)


def find_image(index: Index, name: str) -> ImageRecord:
    """The image that `name` means, even without its folders or in another case."""
    written = tidy(name) if is_plain_text(name) else ""
    images = images_of_stem(index, stem_of(written))
    reference = Reference(written)
    matches = [written] if written in images else Namesakes(images).best_for(reference)
    matches = [match for match in matches if not reference.points_elsewhere(match)]
    if not matches:
        raise NotFound(f"The data set has no image {name[:200]!r}.", code="unknown_image")
    if len(matches) > 1:
        raise Invalid(
            f"{name!r} could be {matches[0]} or {matches[1]}. Give its folder.", code="ambiguous_image"
        )
    return next(named_records(index, matches))


def exact_image(index: Index, name: str) -> ImageRecord:
    """For a write, which must never reach a namesake of the image that was meant."""
    record = find_image(index, name)
    if record.name != tidy(name):
        raise NotFound(f"There is no image {name!r}. Do you mean {record.name!r}?", code="unknown_image")
    return record


def folder_of_all_images(index: Index) -> str:
    first, last = index.execute("SELECT min(name), max(name) FROM images").fetchone()
    return shared_folder(first or "", last or "")


def layout_tag(index: Index) -> str:
    """Changes with the set's landmarks, and when another set takes its name."""
    return f"{identity(index)}-{present_layout(index).number}"


def _record(index: Index, row: sqlite3.Row, layout: Layout, tag: str) -> ImageRecord:
    objects = displayed_points(row, layout.width, row)[:, layout.slots]
    specimens = stored_specimens(row)
    facts = footage_facts(index, video_of_frame(row["name"])) | json.loads(row["facts"])
    placed = np.flatnonzero(np.isfinite(objects).any(axis=(1, 2))).tolist()
    if len(placed) < len(objects):  # an undo has brought back an object whose landmarks are all dropped
        objects, specimens = objects[placed], tuple(specimens[n] for n in placed if n < len(specimens))
    marks = Marks.of(objects, specimens)
    objects, specimens = marks.merged()
    return ImageRecord(
        name=row["name"],
        digest=row["digest"],
        width=row["width"],
        height=row["height"],
        group=row["individual"] or facts.get("group") or video_of_frame(row["name"]),
        objects=objects,
        specimens=specimens,
        marks=marks,
        cleared=bool(row["cleared"]),
        origin=row["origin"] if len(objects) or row["cleared"] else None,
        default_id=row["default_id"],
        facts=facts,
        etag=f'"{tag}-{row["digest"][:12]}-{row["id"] or 0}"',
    )
