"""Finds the image of each label that an upload brings, and of those that have waited for its images."""

import posixpath
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from sqlite3 import Row

from store.datasets.index import Index, images_of_stem
from store.image_names import Reference, stem_of
from store.ingest.folders import Place
from store.ingest.pairing import Series, pair

_FROM_FILES = "SELECT id, upload, source, written, stem, image FROM {} WHERE origin = 'file' ORDER BY id"


@dataclass
class Placing:
    images: dict[int, list[str]] = field(default_factory=dict)  # by a label's id: none, one, or a tie
    stems: set[str] = field(default_factory=set)  # of those labels
    doubts: list[str] = field(default_factory=list)


def place_labels(index: Index, upload: int, arriving: Collection[str]) -> Placing:
    """Labels that are not listed stay as they are."""
    stems, placing = set(map(stem_of, arriving)), Placing()
    is_new = index.execute("SELECT 1 FROM labels WHERE upload = ?", (upload,)).fetchone()
    if not is_new and (known := _by_earlier_decisions(index, stems)):
        return known

    def series_of(label: Row) -> Series:
        """A file that is sent again keeps its older rows where it agrees, so earlier uploads count as one."""
        return Series.of(_reference(label), upload if label["upload"] == upload else 0)

    labels = index.execute(_FROM_FILES.format("labels")).fetchall()
    open_again = {series_of(each) for each in labels if each["upload"] == upload or each["stem"] in stems}
    pictures = {name for (name,) in index.execute("SELECT name FROM images")}
    files: dict[Series, dict[str, str | None]] = defaultdict(dict)
    # A label that has since been edited still shows where its file's pictures are.
    past = (each for each in index.execute(_FROM_FILES.format("past_labels")) if each["image"] in pictures)
    for label in (*past, *labels):
        if (series := series_of(label)) in open_again:
            files[series][label["written"]] = label["image"]
    pairing = pair(files, pictures, arriving, [(_reference(each), each["image"]) for each in labels])
    for label in labels:
        if (series := series_of(label)) not in files or label["image"] != files[series][label["written"]]:
            continue
        found = pairing.pictures[series][label["written"]]
        is_news = label["image"] or label["stem"] in stems or len(found) == 1
        if label["upload"] == upload or (is_news and found != [label["image"]]):
            placing.images[label["id"]] = found
            placing.stems.add(label["stem"])
    placing.doubts = pairing.doubts
    return placing


def _by_earlier_decisions(index: Index, stems: set[str]) -> Placing | None:
    """Photos that come one by one, to where their file has its others, need no look at the whole set."""
    placing = Placing()
    for stem in stems:
        labels = index.execute("SELECT * FROM labels WHERE origin = 'file' AND stem = ?", (stem,)).fetchall()
        if not labels:
            continue
        (label, *more), (image, *namesakes) = labels, images_of_stem(index, stem)
        if more or namesakes or label["image"] or Place.of(label["written"]).key != Place.of(image).key:
            return None
        beside = "SELECT * FROM labels WHERE image > ? AND origin = 'file' ORDER BY image LIMIT 20"
        fellows = index.execute(beside, (posixpath.join(posixpath.dirname(image), ""),))
        if _decision(label, image) not in (_decision(each, each["image"]) for each in fellows):
            return None
        placing.images[label["id"]] = [image]
        placing.stems.add(stem)
    return placing


def _decision(label: Row, image: str) -> tuple[Series, str, str]:
    return Series.of(_reference(label)), Place.of(label["written"]).folder, Place.of(image).folder


def _reference(label: Row) -> Reference:
    return Reference(label["written"], label["source"])
