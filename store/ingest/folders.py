"""What the names of folders say about the pictures in them."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from store.datasets.frame_names import video_of_frame
from store.image_names import folded, stem_of

Names = tuple[str, ...]

_NAMES_COMPARED = 8
# Words that say what kind of file a folder holds, and nothing of which specimens.
_GENERAL = re.compile(
    r"([-_ ]?(im(a?ge?)?|jpe?g|png|tiff?|photo(graph)?|pic(ture)?|scan|frame|file|data(set)?|raw|original"
    r"|video|label(l?ed)?|annotation|landmark|shape|tps|csv|xml|json|export"
    r"|my|all|upload|download|desktop|document|media|input|dcim|[a-z]:|\.\.?)s?){1,3}|"
)


def is_general(name: str) -> bool:
    return _GENERAL.fullmatch(name) is not None


@lru_cache(2**16)
def telling(folder: str) -> Names:
    """`study` and `females`, of `study/females/photos`."""
    return tuple(name for name in folder.split("/") if not is_general(name))


def shared_ending(first: Names, second: Names) -> int:
    pairs = enumerate(zip(first[::-1], second[::-1], strict=False))
    return next((count for count, (ours, theirs) in pairs if ours != theirs), min(len(first), len(second)))


def lies_in(folder: Names, home: Names) -> bool:
    return folder[: len(home)] == home


class Place(NamedTuple):
    folder: str  # folded
    key: str  # what stays the same when the file is moved, converted or spelled in another case

    @classmethod
    def of_file(cls, path: str) -> "Place":
        return cls(folded(posixpath.dirname(path)), stem_of(path))

    @classmethod
    def of(cls, path: str) -> "Place":
        """A frame lies where its video does, so it is never taken for a frame of another."""
        if not (video := video_of_frame(path)):
            return cls.of_file(path)
        folder, name = posixpath.split(folded(video))
        return cls(folder, f"{posixpath.splitext(name)[0]}/{stem_of(path)}")


class Folders:
    """Pictures by their folder."""

    def __init__(self, pictures: Iterable[str]) -> None:
        self.pictures: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        self.holding: dict[str, set[str]] = defaultdict(set)  # the folders that have each key
        self._through: dict[Names, set[str]] = defaultdict(set)
        self._within: dict[Names, set[str]] = defaultdict(set)
        for name in pictures:
            for folder, key in {Place.of(name), Place.of_file(name)}:
                self.pictures[folder][key].append(name)
                self.holding[key].add(folder)
        for folder in self.pictures:
            for depth in range(1, len(names := telling(folder)) + 1):
                self._within[names[:depth]].add(folder)
                for start in range(max(0, depth - _NAMES_COMPARED), depth):
                    self._through[names[start:depth]].add(folder)

    def through(self, *names: str) -> set[str]:
        """Those whose path has these telling names in a row."""
        return self._through.get(names, set())

    def within(self, home: Names) -> set[str]:
        return self._within.get(home, set())
