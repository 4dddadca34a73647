"""How many of a set's images are marked, and which need attention.

Counting takes a pass over the whole set. So the tally is kept in the set's settings, and an added image or
an edit updates it. After any other change it is out of date, and is counted afresh.
"""

import json
from bisect import insort
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

from store.datasets.dataset import count_images
from store.datasets.index import Index, read_value, write_setting
from store.formats.frames import Frame
from store.wording import natural_key

MOST_LISTED = 1000
TALLY = "tally"  # among a set's settings

Kind = Literal["annotated", "unlabelled", "resized", "damaged"]

_QUERIES: dict[Kind, tuple[str, str]] = {  # what is listed, and for which images
    "annotated": ("''", "objects > 0"),
    "unlabelled": ("name", "ifnull(objects + cleared, 0) = 0"),
    "resized": (
        "printf('%s (%dx%d, labelled at %dx%d)', name, width, height, stated_width, stated_height)",
        "(width != stated_width OR height != stated_height) AND objects > 0 "
        f"AND frame != {Frame.FRACTIONS:d} AND NOT (frame IN ({Frame.UNTURNED:d}, {Frame.UNTURNED_Y_UP:d}) "
        "AND width = stated_height AND height = stated_width)",
    ),
    "damaged": ("name", "width = 0"),
}


class Listing(NamedTuple):
    total: int
    first: list[str]  # up to MOST_LISTED, in natural order


Tally = dict[Kind, Listing]


def tally(index: Index) -> Tally:
    return _kept(index) or {
        kind: Listing(len(names), sorted(filter(None, names), key=natural_key)[:MOST_LISTED])
        for kind, names in _names(index).items()
    }


def keep_tally(index: Index) -> None:
    _keep(index, tally(index))


@contextmanager
def updating_tally(index: Index, stems: Collection[str]) -> Iterator[None]:
    """Around a change to the images of these stems. One that touches others must `forget_tally`."""
    counted = _kept(index)
    before = _names(index, stems) if counted else {}
    yield
    if not (counted and read_value(index, None, TALLY)):
        return
    for kind, names in _names(index, stems).items():
        (total, first), old, new = counted[kind], set(before[kind]) - {""}, set(names) - {""}
        staying = [name for name in first if name in new or name not in old]
        if len(staying) < len(first) < total:  # which name moves up is not known
            return forget_tally(index)
        for name in new - old:
            insort(staying, name, key=natural_key)
        counted[kind] = Listing(total + len(names) - len(before[kind]), staying[:MOST_LISTED])
    _keep(index, counted)


def forget_tally(index: Index) -> None:
    write_setting(index, TALLY, None)


def _names(index: Index, stems: Collection[str] | None = None) -> dict[Kind, list[str]]:
    tables = "images LEFT JOIN labels ON image = name"
    among = "?1 IS NULL" if stems is None else "images.stem IN (SELECT value FROM json_each(?1))"
    given = (None if stems is None else json.dumps(list(stems)),)
    return {
        kind: [
            name for (name,) in index.execute(f"SELECT {text} FROM {tables} WHERE {among} AND {test}", given)
        ]
        for kind, (text, test) in _QUERIES.items()
    }


def _kept(index: Index) -> Tally:
    state, listings = read_value(index, None, TALLY) or (None, {})
    return {kind: Listing(*each) for kind, each in listings.items()} if state == _state(index) else {}


def _keep(index: Index, counted: Tally) -> None:
    write_setting(index, TALLY, [_state(index), counted])


def _state(index: Index) -> list[int]:
    """The last ids of labels and of changes, which are never used twice, and the number of images."""
    return [*(last for (last,) in index.execute("SELECT seq FROM sqlite_sequence")), count_images(index)]
