"""A data set on disk.

    index.sqlite        landmarks, images, labels and their past; `user_version` is the format
    images/<sha256>     each image's bytes as they were uploaded, never changed

A label is kept as it was written and tied to its image afterwards, so the two may arrive in any order.
Its points lie in slots, one for each landmark that the set has ever had, so a rename or reorder moves none.
"""

import json
import secrets
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Literal

import numpy as np

from models.arrays import Floats
from runtime.errors import Invalid, NotFound, StorageFull
from store.datasets.schema import FORMAT, stored_format, upgrade
from store.formats.frames import to_displayed
from store.formats.records import Specimen

INDEX, IMAGES = "index.sqlite", "images"
_SECONDS_TO_WAIT_FOR_LOCK = 120
SAME_POINT = 0.01  # pixels
_STORED = np.dtype("<f8")

Index = sqlite3.Connection
Label = sqlite3.Row | dict[str, Any]  # a row of `labels` or `past_labels`
Origin = Literal["file", "hand", "model"]  # of a label; `model` is a suggestion that someone accepted


def create_index(folder: Path) -> None:
    with _explained(folder), closing(sqlite3.connect(folder / INDEX)) as index:
        upgrade(index, folder / IMAGES)
        with index:
            index.execute("UPDATE identity SET id = ?", (secrets.token_hex(8),))


def copy_index(index: Index, folder: Path) -> None:
    with closing(sqlite3.connect(folder / INDEX)) as copy:
        index.backup(copy)


@contextmanager
def open_index(folder: Path) -> Iterator[Index]:
    """One transaction: it reads one state, and its changes land together or not at all."""
    address = f"{(folder / INDEX).absolute().as_uri()}?mode=rw"
    with (
        _explained(folder),
        closing(sqlite3.connect(address, _SECONDS_TO_WAIT_FOR_LOCK, uri=True)) as index,
        index,
    ):
        index.row_factory = sqlite3.Row
        index.execute("PRAGMA synchronous = EXTRA")
        if not 1 <= (version := stored_format(index)) <= FORMAT:
            raise Invalid(
                f"Data set {folder.name!r} is in format {version}, and this release reads 1 to {FORMAT}.",
                code="bad_dataset",
            )
        if version < FORMAT:
            upgrade(index, folder / IMAGES)
        index.execute("BEGIN")
        yield index


def unknown_dataset(name: str) -> NotFound:
    return NotFound(f"There is no data set {name[:80]!r}.", code="unknown_dataset")


def identity(index: Index) -> str:
    """Tells a set from an earlier one of its name."""
    return index.execute("SELECT id FROM identity").fetchone()[0]


def read_settings(index: Index) -> dict[str, Any]:
    return {key: json.loads(value) for key, value in index.execute("SELECT * FROM settings ORDER BY key")}


def write_setting(index: Index, key: str, value: Any) -> None:
    """None removes it."""
    index.execute("DELETE FROM settings WHERE key = ?", (key,))
    if value is not None:
        index.execute("INSERT INTO settings VALUES (?, ?)", (key, json.dumps(value)))


def read_value(index: Index, image: str | None, key: str) -> Any:
    """A fact of the image, or without one a setting of the set. None if there is none."""
    if image is None:
        row = index.execute("SELECT value FROM settings WHERE key = ?", (key,)).fetchone()
        return row and json.loads(row["value"])
    row = image_row(index, image)
    return row and json.loads(row["facts"]).get(key)


def write_value(index: Index, image: str | None, key: str, value: Any) -> None:
    """None removes it."""
    if image is None:
        write_setting(index, key, value)
    elif row := image_row(index, image):
        facts = {
            name: each for name, each in (json.loads(row["facts"]) | {key: value}).items() if each is not None
        }
        index.execute("UPDATE images SET facts = ? WHERE name = ?", (json.dumps(facts), image))


def insert_row(index: Index, table: str, row: Mapping[str, Any]) -> int:
    """Replaces any row with the same key. Returns the new row's id, in a table that has them."""
    statement = f"INSERT OR REPLACE INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
    return index.execute(statement, tuple(row.values())).lastrowid or 0


def images_of_stem(index: Index, stem: str) -> dict[str, sqlite3.Row]:
    return {row["name"]: row for row in index.execute("SELECT * FROM images WHERE stem = ?", (stem,))}


def image_row(index: Index, name: str | None) -> sqlite3.Row | None:
    return index.execute("SELECT * FROM images WHERE name = ?", (name,)).fetchone()


def label_of(index: Index, image: str) -> sqlite3.Row | None:
    return index.execute("SELECT * FROM labels WHERE image = ?", (image,)).fetchone()


def next_upload(index: Index) -> int:
    return index.execute("SELECT ifnull(max(upload), 0) + 1 FROM labels").fetchone()[0]


def pack_points(objects: Floats) -> bytes:
    return objects.astype(_STORED).tobytes()


def stored_points(label: Label, slots: int) -> Floats:
    """(objects, slots, 2): the first `slots` of them, NaN where missing."""
    objects = np.full((label["objects"] or 0, slots, 2), np.nan)
    if len(objects):
        stored = np.frombuffer(label["points"], _STORED).reshape(len(objects), -1, 2)[:, :slots]
        objects[:, : stored.shape[1]] = stored
    return objects


def displayed_points(label: Label, slots: int, image: sqlite3.Row | None) -> Floats:
    """On that row of `images`. Without one, they can only be given as they were written."""
    objects = stored_points(label, slots)
    if image is None or not label["frame"]:
        return objects
    orientation = json.loads(image["facts"]).get("orientation", 1)
    return to_displayed(objects, label["frame"], image["width"], image["height"], orientation)


def same_points(ours: Floats, theirs: Floats) -> bool:
    """But for the rounding of a file format."""
    return ours.shape == theirs.shape and np.allclose(ours, theirs, 0, SAME_POINT, equal_nan=True)


def pack_specimens(specimens: Sequence[Specimen]) -> str:
    return json.dumps(specimens) if specimens else ""


def stored_specimens(label: Label) -> tuple[Specimen, ...]:
    return tuple(Specimen(*fields) for fields in json.loads(text)) if (text := label["specimens"]) else ()


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        cause = getattr(error, "sqlite_errorname", "")
        no_journal = cause == "SQLITE_CANTOPEN" and (folder / INDEX).exists()  # as when inodes run out
        if no_journal or cause in ("SQLITE_FULL", "SQLITE_IOERR_WRITE"):
            raise StorageFull("The disk of the data folder is full, or refuses writes.") from error
        if not (folder / INDEX).exists():
            raise unknown_dataset(folder.name) from error
        if cause.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise Invalid(f"The index of data set {folder.name!r} is damaged.", code="bad_dataset") from error
        raise
