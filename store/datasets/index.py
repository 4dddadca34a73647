"""A data set on disk.

    index.sqlite        the landmarks' names, the images and the labels; `user_version` is the format
    images/<sha256>     each image's bytes as they were uploaded, never changed

A label is kept as it was written and tied to its image afterwards, so the two may arrive in any order.
"""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from models.arrays import Floats
from runtime.errors import Invalid, NotFound, StorageFull
from store.formats.records import Specimen, flip_y

FORMAT = 1
INDEX, IMAGES = "index.sqlite", "images"
BY_HAND = "The request"  # the `source` of labels that were set for one image, and came in no file
_SECONDS_TO_WAIT_FOR_LOCK = 120
_STORED = np.dtype("<f8")
_SCHEMA = f"""
CREATE TABLE landmarks (position INTEGER PRIMARY KEY, name TEXT NOT NULL);
CREATE TABLE images (
    name TEXT PRIMARY KEY, stem TEXT NOT NULL, digest TEXT NOT NULL,
    width INTEGER NOT NULL, height INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX images_by_stem ON images (stem);
CREATE INDEX images_by_digest ON images (digest);
CREATE TABLE labels (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    image TEXT UNIQUE,  -- NULL until the image arrives
    upload INTEGER NOT NULL,  -- a later one replaces an earlier
    written TEXT NOT NULL, stem TEXT NOT NULL, source TEXT NOT NULL, place TEXT NOT NULL,
    individual TEXT NOT NULL, specimens TEXT NOT NULL, stated_width INTEGER, stated_height INTEGER,
    y_up INTEGER NOT NULL, objects INTEGER NOT NULL,
    points BLOB NOT NULL  -- float64 (objects, landmarks, 2), short of any landmarks added since
);
CREATE INDEX labels_by_stem ON labels (stem);
CREATE INDEX labels_by_upload ON labels (upload);
PRAGMA user_version = {FORMAT};
"""

Index = sqlite3.Connection


def create_index(folder: Path) -> None:
    with _explained(folder), closing(sqlite3.connect(folder / INDEX)) as index:
        index.executescript(f"BEGIN; {_SCHEMA} COMMIT;")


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
        index.execute("BEGIN")
        if (version := index.execute("PRAGMA user_version").fetchone()[0]) != FORMAT:
            raise Invalid(
                f"Data set {folder.name!r} is stored in format {version}, and this release reads {FORMAT}.",
                code="bad_dataset",
            )
        yield index


def unknown_dataset(name: str) -> NotFound:
    return NotFound(f"There is no data set {name[:80]!r}.", code="unknown_dataset")


def landmark_names(index: Index) -> tuple[str, ...]:
    return tuple(name for (name,) in index.execute("SELECT name FROM landmarks ORDER BY position"))


def set_landmark_names(index: Index, names: Sequence[str]) -> None:
    index.execute("DELETE FROM landmarks")
    index.executemany("INSERT INTO landmarks VALUES (?, ?)", enumerate(names))


def images_of_stem(index: Index, stem: str) -> dict[str, sqlite3.Row]:
    return {row["name"]: row for row in index.execute("SELECT * FROM images WHERE stem = ?", (stem,))}


def pack_points(objects: Floats) -> bytes:
    return objects.astype(_STORED).tobytes()


def stored_points(label: sqlite3.Row, landmarks: int) -> Floats:
    objects = np.full((label["objects"] or 0, landmarks, 2), np.nan)
    if len(objects):
        stored = np.frombuffer(label["points"], _STORED).reshape(len(objects), -1, 2)
        objects[:, : stored.shape[1]] = stored
    return objects


def displayed_points(label: sqlite3.Row, landmarks: int, height: int) -> Floats:
    objects = stored_points(label, landmarks)
    return flip_y(objects, height) if label["y_up"] else objects


def stored_specimens(label: sqlite3.Row) -> tuple[Specimen, ...]:
    return tuple(Specimen(*fields) for fields in json.loads(label["specimens"] or "[]"))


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
