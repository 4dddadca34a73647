"""Decides in which folder the pictures of a label file lie. It is one decision for all that it names there.

The paths narrow the folders down, and of those that remain, the one that has most of the pictures wins.
A record whose picture is not there has none, whatever namesake lies elsewhere.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from store.image_names import folded
from store.ingest.folders import Folders, Names, is_general, lies_in, shared_ending, telling

_SPLIT = re.compile(r"(train(ing)?|val(id(ation)?)?|test(ing)?)\d*")
_ROOT = re.compile(r"([a-z]:|users|home|volumes|mnt|media|content|data)(/|$)")  # of another machine


@dataclass
class Surroundings:
    """What a set's other files say about its folders."""

    folders: Folders
    homes: set[Names] = field(default_factory=set)  # of all label files
    mentioned: set[str] = field(default_factory=set)  # the names of folders in their paths
    arriving: set[str] = field(default_factory=set)  # folders that are new with this upload
    owners: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # the files that mark each
    claims: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # those, and the new ones


@dataclass
class FolderChoice:
    """For the records that the label file `source` has in one `written` folder."""

    around: Surroundings
    source: str
    written: str  # folded
    keys: Collection[str]
    settled: Collection[str] = ()  # the folders in which some of them have found their picture already
    is_alone: bool = True  # the file writes no other folder

    def folders(self) -> list[str]:
        """The best first. There are several if the pictures were sorted into them, or if they are a tie."""
        ranked = sorted(self.found, key=lambda folder: (self._rank(folder), folder), reverse=True)
        chosen, explained = ranked[:1], {key for folder in ranked[:1] for key in self.found[folder]}
        for folder in ranked[1:]:
            is_tie = self._rank(folder) == self._rank(chosen[0]) and self.found[folder] & explained
            if is_tie or folder in self.settled or self._continues(chosen[0], folder, explained):
                chosen.append(folder)
                explained |= self.found[folder]
        return chosen

    @cached_property
    def found(self) -> Mapping[str, set[str]]:
        """The keys that each possible folder has."""
        folders, pool = self.around.folders, self._pointed_at()
        if (called := self._called_like_the_file()) is None:
            found = self._found_in(pool)
        else:  # or else the file's own folder, but none beside the one that it is called after
            found = self._found_in(called if pool is None else called & pool) or {
                folder: keys
                for folder, keys in self._found_in(pool).items()
                if lies_in(self._home, telling(folder))
            }
        has_come_home = bool(found) and all(map(self.is_its_own, found))  # only that takes labels back
        for folder in self.settled:
            if self.is_its_own(folder) or not has_come_home:
                found[folder] = {key for key in self.keys if key in folders.pictures.get(folder, ())}
        return found

    def is_its_own(self, folder: str) -> bool:
        """The path is exactly the written one, or the label file lies with it."""
        return folder == self._exact or (bool(self._home) and lies_in(telling(folder), self._home))

    def lies_beside(self, folder: str) -> bool:
        return folder in (self._exact, self._here)

    def strength(self, folder: str) -> tuple[bool, int, int]:
        """Of its claim on a folder, against that of another written folder."""
        return folder == self._beside, self._fit(folder), len(self.found[folder])

    def is_a_guess(self, folder: str) -> bool:
        """Its name is not the one that the paths give."""
        names, ours = telling(folder), self._home + telling(self.written)
        return bool(names and ours) and not self.is_its_own(folder) and set(names).isdisjoint(ours)

    def _pointed_at(self) -> set[str] | None:
        """None if the paths leave every folder open."""
        if self._exact is not None:
            return {self._exact}
        names = telling(self.written)
        endings = (
            (count, self.around.folders.through(*names[-count:])) for count in range(len(names), 0, -1)
        )
        most, named = next((each for each in endings if each[1]), (0, set[str]()))
        at_home = self.around.folders.within(self._home)
        if both := named & at_home:
            return both
        elsewhere = {each for each in named if not self._has_another_home(each) or not at_home}
        return (elsewhere if most > self._fit(self._here) else None) or at_home or named or None

    def _called_like_the_file(self) -> set[str] | None:
        """`females.tps` is about `females/`. None if there is no such folder, or the paths say more."""
        folders = self.around.folders
        if self._exact is not None or folders.through(self._last_name):
            return None
        stem = posixpath.splitext(posixpath.basename(folded(self.source)))[0]
        words = {stem, *re.split(r"[\W_]+", stem), *self._home[-1:]}
        words -= set(self._home) if folders.within(self._home) else set()
        return set[str]().union(*map(folders.through, words)) or None

    def _found_in(self, pool: set[str] | None) -> dict[str, set[str]]:
        found: dict[str, set[str]] = defaultdict(set)
        for key in self.keys:
            holding = self.around.folders.holding.get(key, set())
            for folder in holding if pool is None else holding & pool:
                found[folder].add(key)
        return {folder: keys for folder, keys in found.items() if not self._is_ruled_out(folder)}

    def _is_ruled_out(self, folder: str) -> bool:
        if folder == self._exact:
            return False
        if self._home and self._has_another_home(folder) and self._fit(folder) <= self._fit(self._here):
            return True
        is_abroad = _ROOT.match(self.written) is not None
        if is_abroad and self.is_alone and self.is_its_own(folder):
            return False
        ours, theirs = telling(self.written), telling(folder)
        shared = shared_ending(ours, theirs)
        ours, theirs = ours[: len(ours) - shared], theirs[: len(theirs) - shared]
        if not ours or ours[-1] in telling(folder):
            return False
        if self.around.folders.through(ours[-1]):  # the picture would be there
            return True
        if not theirs or theirs[-1] in (*ours, *self._home):
            return False
        last = posixpath.basename(self.written)
        if is_abroad and is_general(last) and last != posixpath.basename(folder):
            return False
        if theirs[-1] in self.around.mentioned or shared:
            return theirs[-1] in self.around.mentioned
        if _SPLIT.fullmatch(ours[-1]):
            return _SPLIT.fullmatch(theirs[-1]) is not None
        # On another machine the folder may have had any name, unless the one around it is the same.
        return not is_abroad or ours[-2:-1] == theirs[-2:-1] != ()

    def _rank(self, folder: str) -> tuple[int, ...]:
        count, path = len(self.found[folder]), tuple(self._beside.split("/"))
        return (
            folder in self.settled,
            folder in self.around.arriving and (2 * count >= self._most or folder == self._here),
            2 * count > self._most,
            folder == self._here,
            shared_ending(path, tuple(folder.split("/"))),
            self.source in self.around.owners[folder],
            count,
            not self.around.owners[folder],
        )

    def _continues(self, best: str, folder: str, explained: set[str]) -> bool:
        """Whether it holds more of the same series, and not namesakes from another."""
        keys, most = self.found[folder], len(self.found[best])
        others = self.around.claims[folder] - self.around.claims[best] - {self.source}
        is_apart = best == self._here == "" and not {best, folder} <= self.around.arriving  # from loose files
        if others or is_apart or 2 * len(keys & explained) >= len(keys):
            return False
        is_whole = len(keys) == len(self.around.folders.pictures[folder])
        if not self.written:
            return is_whole or len(keys) > 1 or most == 1
        return (
            (is_whole and len(keys) > 1) or len(keys) > max(1, most / 3) or most == 1
        )  # they did lie together

    def _fit(self, folder: str) -> int:
        """How many of the written folder's last names lead to it."""
        names = telling(folder)
        ends = (end for end, name in enumerate(names, 1) if name == self._last_name)
        return max((shared_ending(telling(self.written), names[:end]) for end in ends), default=0)

    def _has_another_home(self, folder: str) -> bool:
        """A label file lies with it, and this one does not."""
        names = telling(folder)
        homes = (names[:depth] for depth in range(1, len(names) + 1) if names[:depth] in self.around.homes)
        return not lies_in(names, self._home) and any(not lies_in(self._home, home) for home in homes)

    @cached_property
    def _exact(self) -> str | None:
        """The written folder itself, from the label file or from the top, if it has any of the pictures."""
        pictures = self.around.folders.pictures
        paths = (self._beside, self.written) if self.written else ()
        return next((path for path in paths if any(key in pictures.get(path, ()) for key in self.keys)), None)

    @cached_property
    def _most(self) -> int:
        return max(map(len, self.found.values()))

    @cached_property
    def _here(self) -> str:
        return folded(posixpath.dirname(self.source))

    @cached_property
    def _beside(self) -> str:
        path = posixpath.normpath(posixpath.join(self._here, self.written))
        return "" if path == "." else path

    @cached_property
    def _home(self) -> Names:
        return telling(self._here)

    @cached_property
    def _last_name(self) -> str:
        return "".join(telling(self.written)[-1:])
