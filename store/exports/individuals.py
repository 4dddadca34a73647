"""A place for each animal, in the formats that have the same columns for every image or frame."""

from collections.abc import Iterator, Sequence
from itertools import count

from store.results.table import Row, Table


def places_of_objects(table: Table, rows: Sequence[Row]) -> tuple[list[str], list[list[int]]]:
    """The individuals' names, and for each row which of them each object is.

    A named object keeps its own place in every row. The others take unnamed places, in order.
    """
    named = [[row.individual(index) for index in range(len(row.objects))] for row in rows]
    known = list(dict.fromkeys(filter(None, (name for names in named for name in names))))
    known = list(dict.fromkeys([*table.individuals, *known])) if known else []
    place_of, places = {name: place for place, name in enumerate(known)}, []
    for names in named:
        free, unnamed = dict(place_of), count(len(known))
        places.append([free.pop(name) if name in free else next(unnamed) for name in names])
    needed = max([table.most_objects, *(place + 1 for each in places for place in each)])
    return _filled(known, needed), places


def names_of_tracks(table: Table) -> list[str]:
    """For a table of one video. There are as many as were asked for, however many turned up."""
    (video,) = table.videos
    return _filled(video.individuals, max(table.most_objects, video.count))


def _filled(names: Sequence[str], needed: int) -> list[str]:
    def spellings(place: int) -> Iterator[str]:
        return (f"individual{place + 1}" + "_" * extra for extra in count())

    padded = [*names, *[""] * (needed - len(names))]
    return [
        name or next(each for each in spellings(place) if each not in names)
        for place, name in enumerate(padded)
    ]
