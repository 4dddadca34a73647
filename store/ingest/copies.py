"""The backups, older versions and derived files that labelling tools leave in a project's folder."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Hashable, Mapping, Set
from typing import NamedTuple

from store.image_names import folded

_BY_PRODUCT = re.compile(
    r"(^|/)(labeled-data/[^/]+_labeled|plot-poses"  # DeepLabCut's
    r"|(training-datasets|(dlc-models|evaluation-results)(-pytorch)?)/iteration-\d+"
    r"|runs/pose/(train|val|predict|track)\d*"  # Ultralytics'
    r"|models/[^/]+/viz)/"  # SLEAP's, as are these
    r"|(^|/)(models/[^/]+|predictions)/[^/]+\.slp$"
    r"|DLC_?\w+shuffle\d+[^/]*$"
)
_BACKUP_ENDING = re.compile(r"(\.(bak|backup|orig|old)\d*|~)$")
_BACKUP_FOLDER = re.compile(r"(?<![^/])(backups?|bak)(/|$)|[ _.-]+(backup|bak)(?=/|$)")
_BACKUP_NAME = re.compile(
    r"^(copy|backup) of |[ _.-]+(copy|backup|bak|old|orig(inal)?)[ _.()\d-]*$"
    r"|(?<=.)(windows|linux|singleanimal)$"  # DeepLabCut's, from before a conversion
)
_VERSION = re.compile(r"\.v(\d{3,9})$|-at-(\d{4}(?:-\d\d){4})-\w+$")  # SLEAP's, and Label Studio's


class _Edition(NamedTuple):
    family: str  # what all editions of one file share
    rank: tuple[bool, str, bool]  # the highest is the one that people work on
    is_backup: bool  # whatever it holds


def is_by_product(name: str) -> bool:
    """Frames with the labels drawn on, plots, a model's output, and the copies of labels that it learned."""
    return _BY_PRODUCT.search(name) is not None


def may_be_copy(name: str) -> bool:
    return _edition(name).rank != (True, "", True)


def copies_among(files: Mapping[str, Set[Hashable] | None]) -> dict[str, str]:
    """Each copy, with the file that is read in its place. Given are the images of each; None if unreadable.

    A name makes a file a copy only if the other marks some of the same images.
    """
    families = defaultdict(list)
    for name in files:
        edition = _edition(name)
        families[edition.family].append((edition, name))
    copies = {}
    for members in families.values():
        best, original = max(members, key=lambda member: member[0].rank)
        for edition, name in (member for member in members if member[0].rank < best.rank):
            ours, theirs = files[name], files[original]
            if edition.is_backup or ours is None or (theirs and ours & theirs):
                copies[name] = original
    return copies


def _edition(name: str) -> _Edition:
    folder, file = posixpath.split(folded(name))
    file, endings = _BACKUP_ENDING.subn("", file)
    stem, extension = posixpath.splitext(file)
    is_derived = extension == ".h5" or stem.endswith(".pkg")  # from the CSV, or from the project
    stem, marks = _BACKUP_NAME.subn("", stem.removesuffix(".pkg"))
    folder, folders = _BACKUP_FOLDER.subn("", folder)
    version = "".join(filter(None, match.groups())).zfill(16) if (match := _VERSION.search(stem)) else ""
    rank = (not (endings or marks or folders), version, not is_derived)
    return _Edition(posixpath.join(folder, _VERSION.sub("", stem)), rank, bool(endings))
