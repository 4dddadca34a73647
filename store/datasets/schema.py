"""The tables of a data set's index. A new index takes every step, and an older one those that it lacks."""

import json
import sqlite3
from contextlib import suppress
from pathlib import Path, PurePosixPath

from PIL import ExifTags, Image

from store.datasets.frame_names import video_of_frame
from store.datasets.videos import list_videos

BY_HAND = "The request"  # the `source` of labels that were set for one image, and came in no file

_FORMAT_1 = """
CREATE TABLE landmarks (position INTEGER PRIMARY KEY, name TEXT NOT NULL);
CREATE TABLE images (
    name TEXT PRIMARY KEY, stem TEXT NOT NULL, digest TEXT NOT NULL,
    width INTEGER NOT NULL, height INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX images_by_stem ON images (stem);
CREATE INDEX images_by_digest ON images (digest);
CREATE TABLE labels (
    id INTEGER PRIMARY KEY AUTOINCREMENT,  -- an edit makes a new row, so an id stands for its content
    image TEXT UNIQUE,  -- NULL until the image arrives
    upload INTEGER NOT NULL,  -- a later one replaces an earlier
    written TEXT NOT NULL, stem TEXT NOT NULL, source TEXT NOT NULL, place TEXT NOT NULL,
    individual TEXT NOT NULL, specimens TEXT NOT NULL, stated_width INTEGER, stated_height INTEGER,
    y_up INTEGER NOT NULL, objects INTEGER NOT NULL,
    points BLOB NOT NULL  -- float64 (objects, slots, 2), short of any slots added since
);
CREATE INDEX labels_by_stem ON labels (stem);
CREATE INDEX labels_by_upload ON labels (upload)
"""

_FORMAT_2 = f"""
CREATE TABLE identity (id TEXT NOT NULL);  -- empty for a set of format 1, as in its jobs and models
INSERT INTO identity VALUES ('');
CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE layouts (number INTEGER PRIMARY KEY, landmarks TEXT NOT NULL);  -- each [id, name, slot]
DROP TABLE landmarks;
ALTER TABLE images ADD default_id TEXT NOT NULL DEFAULT '';
ALTER TABLE images ADD facts TEXT NOT NULL DEFAULT '{{}}';
CREATE INDEX images_by_default_id ON images (default_id);
ALTER TABLE labels RENAME y_up TO frame;  -- a `Frame`, of which format 1 knew the first two
ALTER TABLE labels ADD origin TEXT NOT NULL DEFAULT 'file';
ALTER TABLE labels ADD cleared INTEGER NOT NULL DEFAULT 0;
UPDATE labels SET origin = 'hand', cleared = (objects = 0) WHERE source = '{BY_HAND}';
CREATE TABLE past_images AS SELECT * FROM images LIMIT 0;
CREATE UNIQUE INDEX past_images_by_name ON past_images (name, digest);
CREATE TABLE past_labels AS SELECT * FROM labels LIMIT 0;
CREATE UNIQUE INDEX past_labels_by_id ON past_labels (id);
CREATE INDEX past_labels_by_stem ON past_labels (stem);
CREATE TABLE changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT, at TEXT NOT NULL, kind TEXT NOT NULL, summary TEXT NOT NULL,
    layout_before INTEGER NOT NULL, layout_after INTEGER NOT NULL,
    undoes INTEGER, undone INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE history (  -- what a change did to each image, or to a label that has none
    change INTEGER NOT NULL, image TEXT,
    digest_before TEXT, label_before INTEGER, digest_after TEXT, label_after INTEGER
);
CREATE INDEX history_by_change ON history (change);
CREATE INDEX history_by_image ON history (image)
"""

_FORMAT_3 = """
CREATE TABLE past_values (  -- what a change did to a setting, or to a fact of an image, as JSON
    change INTEGER NOT NULL, image TEXT, digest TEXT,
    key TEXT NOT NULL, before TEXT NOT NULL, after TEXT NOT NULL
);
CREATE INDEX past_values_by_change ON past_values (change);
CREATE TABLE footage (  -- which video the frames under each name were taken from, though it may be gone
    name TEXT PRIMARY KEY, digest TEXT NOT NULL, pixel_aspect REAL NOT NULL
);
CREATE INDEX footage_by_digest ON footage (digest);
ALTER TABLE layouts ADD adopted INTEGER NOT NULL DEFAULT 0;  -- the first names, if they came in no file
UPDATE layouts SET adopted = 1 WHERE number IN (
    SELECT layout_after FROM changes WHERE layout_after != layout_before AND (
        kind = 'edit'
        OR kind = 'landmarks' AND layout_before IN (SELECT number FROM layouts WHERE landmarks = '[]')
    )
)
"""


def free_default_id(index: sqlite3.Connection, name: str, stem: str) -> str:
    """The ID to export an image's specimen under if it has none: `wing`, or `wing#2` for a namesake."""
    plain = candidate = PurePosixPath(name).stem
    number = 0
    while index.execute("SELECT 1 FROM images WHERE default_id = ?", (candidate,)).fetchone():
        namesakes = "SELECT count(*) FROM images WHERE stem = ? AND default_id != ''"
        number = (number or index.execute(namesakes, (stem,)).fetchone()[0]) + 1
        candidate = f"{plain}#{number}"
    return candidate


def _to_format_1(index: sqlite3.Connection, images: Path) -> None:
    _run(index, _FORMAT_1)


def _to_format_2(index: sqlite3.Connection, images: Path) -> None:
    names = [name for (name,) in index.execute("SELECT name FROM landmarks ORDER BY position")]
    _run(index, _FORMAT_2)
    landmarks = [(name, name, slot) for slot, name in enumerate(names)]
    index.execute("INSERT INTO layouts VALUES (1, ?)", (json.dumps(landmarks),))
    for name, stem, digest in index.execute("SELECT name, stem, digest FROM images ORDER BY name").fetchall():
        values = free_default_id(index, name, stem), json.dumps(_turn_of(images / digest)), name
        index.execute("UPDATE images SET default_id = ?, facts = ? WHERE name = ?", values)


def _to_format_3(index: sqlite3.Connection, images: Path) -> None:
    """A scale that was set on a frame becomes its video's. Frames that disagree with it keep their own."""
    _run(index, _FORMAT_3)
    digests = {}
    for record in (video.record for video in list_videos(images.parent)):
        index.execute(
            "INSERT INTO footage VALUES (?, ?, ?)", (record.name, record.digest, record.pixel_aspect)
        )
        digests[record.name] = record.digest
    scales: dict[str, float] = {}
    for table in ("images", "past_images"):
        described = f"SELECT name, digest, facts FROM {table} WHERE facts != '{{}}' ORDER BY name"
        for name, digest, text in index.execute(described).fetchall():
            facts = json.loads(text)
            if sides := facts.pop("pixel_size", None):
                facts |= {"scale": sides[1], "unit": "mm", "pixel_aspect": sides[0] / sides[1]}
            scale, video = (
                facts.pop("hand_scale", None),
                table == "images" and digests.get(video_of_frame(name)),
            )
            if scale and (not video or scales.setdefault(video, scale) != scale):
                facts["hand_scale"] = [scale, ""]
            values = json.dumps(facts), name, digest
            index.execute(f"UPDATE {table} SET facts = ? WHERE name = ? AND digest = ?", values)
    for video, scale in scales.items():
        index.execute("INSERT INTO settings VALUES (?, ?)", (f"scale of {video}", json.dumps([scale, ""])))


def _turn_of(path: Path) -> dict[str, int]:
    """From the file's header alone, which a PNG's own `getexif` would read past."""
    with suppress(Exception), Image.open(path) as image:  # damaged, or released by a job that has ended
        if (orientation := Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1)) in range(2, 9):
            return {"orientation": int(orientation)}
    return {}


_STEPS = (_to_format_1, _to_format_2, _to_format_3)
FORMAT = len(_STEPS)


def stored_format(index: sqlite3.Connection) -> int:
    return index.execute("PRAGMA user_version").fetchone()[0]


def upgrade(index: sqlite3.Connection, images: Path) -> None:
    """All in one transaction, for which other processes wait."""
    with index:
        index.execute("BEGIN IMMEDIATE")
        for step in _STEPS[stored_format(index) :]:
            step(index, images)
        index.execute(f"PRAGMA user_version = {FORMAT}")


def _run(index: sqlite3.Connection, script: str) -> None:
    for statement in script.split(";"):  # `executescript` would end the transaction
        index.execute(statement)
