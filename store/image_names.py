"""Image names, and which image a name written in some other program means."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from runtime.errors import Invalid

_PLAIN_TEXT = re.compile(r"[^\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]{0,1000}")
_READABLE = re.compile(
    r"\.(jpe?g|jpe|jfif|png|tiff?|webp|bmp|p[bgpn]m|hei[cf]|hif|dcm|dicom)$", re.IGNORECASE
)
_CAMERA_RAW = re.compile(r"\.(dng|nef|cr[23]|arw|orf|rw2|raf|pef)$", re.IGNORECASE)
_EXTENSION = re.compile(rf"{_READABLE.pattern}|{_CAMERA_RAW.pattern}|\.gif$", re.IGNORECASE)
_FOLDERS_COMPARED = 8


def is_plain_text(text: str) -> bool:
    """One short line that every export format can carry."""
    return _PLAIN_TEXT.fullmatch(text) is not None


def has_image_extension(name: str) -> bool:
    return _READABLE.search(name) is not None


def is_camera_raw(name: str) -> bool:
    """Most begin as a TIFF does, and would decode to their thumbnail."""
    return _CAMERA_RAW.search(name) is not None


def tidy(path: str) -> str:
    """One spelling for the paths of Windows, macOS and Linux."""
    parts = unicodedata.normalize("NFC", path).replace("\\", "/").split("/")
    return "/".join(stripped for part in parts if (stripped := part.strip()) not in ("", "."))


def uploaded_name(path: str) -> str:
    name = tidy(path)
    if not name or not is_plain_text(name) or ".." in name.split("/"):
        raise Invalid(
            f"{path[:200]!r} cannot name a file. Give a name without '..' or control characters.",
            code="invalid_name",
        )
    return name


def stem_of(name: str) -> str:
    """What stays the same when a file is moved, converted or spelled in another case."""
    return folded(_EXTENSION.sub("", posixpath.basename(name)))


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def shared_folder(first: str, last: str) -> str:
    """The folder, with its slash, that holds all names from `first` to `last` in sorted order."""
    return "".join(first[: _shared_length(first, last)].rpartition("/")[:2])


@dataclass(frozen=True)
class Reference:
    """An image as an annotation file names it."""

    written: str
    source: str = ""  # the annotation file, whose own folder is a hint

    @cached_property
    def path(self) -> str:
        return posixpath.normpath(posixpath.join(posixpath.dirname(self.source), self.written))

    def folder_fit(self, image: str) -> tuple[bool, int, int]:
        """Larger for a closer folder: the very same, else the same last folders, else the same first."""
        ours, theirs = folders_of(self.path), folders_of(image)
        return ours == theirs, _shared_length(ours[::-1], theirs[::-1]), _shared_length(ours, theirs)

    def name_fit(self, image: str) -> tuple[bool, bool]:
        ours, theirs = posixpath.basename(self.written), posixpath.basename(image)
        return ours.casefold() == theirs.casefold(), ours == theirs

    def points_elsewhere(self, image: str) -> bool:
        """Both lie in folders, and these have nothing in common."""
        return "/" in self.path and "/" in image and not any(self.folder_fit(image)[:2])


class Namesakes:
    """The images of one stem. Video frames have thousands, so they are indexed by their last folders."""

    def __init__(self, images: Iterable[str]) -> None:
        self._by_ending: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for image in images:
            for ending in _endings(image):
                self._by_ending[ending].append(image)

    def best_for(self, reference: Reference) -> list[str]:
        """Several if nothing tells them apart."""
        near = next(filter(None, map(self._by_ending.get, _endings(reference.path))), [])
        if len(near) < 2:
            return near
        fits = [(reference.folder_fit(image), reference.name_fit(image)) for image in near]
        best = max(fits)
        return [image for image, fit in zip(near, fits, strict=True) if fit == best]


def _shared_length(first: Sequence[str], second: Sequence[str]) -> int:
    shortest = min(len(first), len(second))
    return next((place for place in range(shortest) if first[place] != second[place]), shortest)


def folders_of(name: str) -> list[str]:
    return name.casefold().split("/")[:-1]


def _endings(name: str) -> list[tuple[str, ...]]:
    """Longest first, down to the empty one."""
    folders = folders_of(name)[-_FOLDERS_COMPARED:]
    return [tuple(folders[start:]) for start in range(len(folders) + 1)]
