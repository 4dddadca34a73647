"""Which picture each path in some label files means. It knows only names."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from store.image_names import Reference, folded, stem_of
from store.ingest.folder_choice import FolderChoice, Surroundings
from store.ingest.folders import Folders, Place, telling


class Series(NamedTuple):
    """Decided together: a label file, or the files of one folder that are each named after an image."""

    source: str
    upload: int = 0

    @classmethod
    def of(cls, reference: Reference, upload: int = 0) -> "Series":
        folder, name = posixpath.split(reference.source)
        is_sidecar = folded(posixpath.splitext(name)[0]) == stem_of(reference.written)
        return cls(posixpath.join(folder, "*") if is_sidecar else reference.source, upload)


Paths = Mapping[str, str | None]  # as written, each with the picture that it has found before


@dataclass
class Pairing:
    pictures: dict[Series, dict[str, list[str]]] = field(default_factory=dict)  # several where it is a tie
    doubts: list[str] = field(default_factory=list)


def pair(
    files: Mapping[Series, Paths],
    pictures: Collection[str],
    arriving: Iterable[str] = (),
    known: Iterable[tuple[Reference, str | None]] = (),
) -> Pairing:
    """`arriving` are those of the `pictures` that are new, and `known` a set's labels with their images."""
    older = {Place.of(name).folder for name in set(pictures).difference(arriving)}
    around = Surroundings(folders := Folders(pictures), arriving=folders.pictures.keys() - older)
    given = ((Reference(path, series.source), None) for series, paths in files.items() for path in paths)
    for reference, image in (*known, *given):
        around.homes.add(telling(folded(posixpath.dirname(reference.source))))
        around.mentioned.update(telling(Place.of(reference.written).folder))
        if image:
            for marks in (around.owners, around.claims):
                marks[Place.of(image).folder].add(Series.of(reference).source)
    choices = {series: _choices(around, series.source, paths) for series, paths in files.items()}
    firsts = [(each.folders()[:1], each.source) for some in choices.values() for each in some.values()]
    for first, source in firsts:  # so that no file strays into a folder that another is about
        for folder in first:
            around.claims[folder].add(source)
    pairing = Pairing()
    for series, paths in files.items():
        pairing.pictures[series] = _pictures(paths, choices[series], pairing.doubts)
    return pairing


def _choices(around: Surroundings, source: str, paths: Paths) -> dict[str, FolderChoice]:
    keys, settled = defaultdict(set), defaultdict(set)
    for path, image in paths.items():
        folder, key = Place.of(path)
        keys[folder].add(key)
        settled[folder].update([_folder_as_meant(path, image)] if image else [])
    return {
        folder: FolderChoice(around, source, folder, keys[folder], settled[folder], len(keys) == 1)
        for folder in keys
    }


def _pictures(paths: Paths, choices: Mapping[str, FolderChoice], doubts: list[str]) -> dict[str, list[str]]:
    chosen = _without_rivals(choices, {written: choice.folders() for written, choice in choices.items()})
    found, taken = {}, {written: set(folders) for written, folders in chosen.items()}
    for path, image in paths.items():
        written, key = Place.of(path)
        known = choices[written].around.folders
        if image and _folder_as_meant(path, image) in taken[written]:
            found[path] = [image]
        else:
            holding = known.holding.get(key, set()) & taken[written]
            held = (_best_named(path, known.pictures[folder][key]) for folder in holding)
            found[path] = sorted(name for names in held for name in names)
    for written, folders in chosen.items():
        if folders and folders[0] not in choices[written].settled and _is_doubtful(choices[written], folders):
            doubts.append(f"{choices[written].source} ({folders[0] or '.'}/)")
    return found


def _without_rivals(
    choices: Mapping[str, FolderChoice], chosen: dict[str, list[str]]
) -> dict[str, list[str]]:
    """Two written folders, `day1` and `day2`, cannot both be one that has a name from each."""
    claims: dict[tuple[str, str], set[str]] = defaultdict(set)
    for written, folders in chosen.items():
        for folder in folders:
            for key in choices[written].found[folder]:
                claims[folder, key].add(written)
    for folder, rivals in {
        (folder, frozenset(each)) for (folder, _), each in claims.items() if len(each) > 1
    }:
        ranks = {written: choices[written].strength(folder) for written in rivals}
        best = max(ranks.values())
        for written in (each for each in rivals if ranks[each] < best):
            chosen[written] = [each for each in chosen[written] if each != folder]
    return chosen


def _is_doubtful(choice: FolderChoice, folders: Sequence[str]) -> bool:
    """The paths name another folder, or nothing but a count has told it from one much like it."""
    best, taken = folders[0], set(folders)
    counts = (len(keys) for folder, keys in choice.found.items() if folder not in taken)
    is_close = 2 * max(counts, default=0) > len(choice.found[best]) and not choice.lies_beside(best)
    return is_close or choice.is_a_guess(best)


def _folder_as_meant(path: str, image: str) -> str:
    return (Place.of_file(image) if Place.of(path) == Place.of_file(path) else Place.of(image)).folder


def _best_named(path: str, names: Sequence[str]) -> Sequence[str]:
    """Of `a.jpg` and `a.tif`, the one that was written."""
    if len(names) < 2:
        return names
    fits = [(Reference(path).name_fit(name), Reference(path).folder_fit(name)) for name in names]
    return [name for name, fit in zip(names, fits, strict=True) if fit == max(fits)]
