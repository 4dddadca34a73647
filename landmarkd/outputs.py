"""Saving a file without destroying one.

The digest of each file that we write is noted in the user's state folder. So our own results can be written
over, and nothing else: not even one of them that has since been corrected by hand.
"""

import hashlib
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Literal

from platformdirs import user_state_path

from landmarkd.errors import Error

Kind = Literal["results", "labels", "model", "overlay"]
Location = str | os.PathLike[str]

FORMAT_OF = {
    ".csv": "csv",
    ".tps": "tps",
    ".json": "coco",
    ".xml": "dlib",
    ".zip": "yolo",
    ".slp": "sleap",
    ".h5": "deeplabcut-h5",
    ".nwb": "nwb",
}
EXTENSION_OF = {format: extension for extension, format in FORMAT_OF.items()} | {
    "coco-results": ".json",
    "deeplabcut": ".csv",
    "deeplabcut-project": ".zip",
    "geomorph": ".zip",
    "labelstudio": ".json",
    "cvat": ".xml",
    "measurements": ".csv",
    "mp4": ".mp4",
}
_BINARY = (".h5", ".hdf5", ".slp", ".nwb", ".mp4", ".zip", ".xls", ".xlsx")

# Follows the header of each PNG that the service draws, so that no copy of one is taken for a specimen.
_OVERLAY_MARK = b"tEXtSoftware\0landmarkd overlay"
_OVERLAY_MARK_AT = 37


def choose_format(path: Location | None, chosen: str | None) -> str:
    """The one that is `chosen`, or that of the path's ending. No text gets a binary file's name."""
    suffix = Path(path).suffix.lower() if path else ".csv"
    if chosen == "deeplabcut":
        chosen = {".h5": "deeplabcut-h5", ".zip": "deeplabcut-project"}.get(suffix, chosen)
    if chosen and suffix in _BINARY and EXTENSION_OF.get(chosen, suffix) != suffix:
        raise Error(f"{path} cannot hold the format {chosen}. End it in {EXTENSION_OF[chosen]}.", "bad_path")
    if chosen:
        return chosen
    if suffix not in FORMAT_OF:
        raise Error(
            f"{path} does not end in {', '.join(FORMAT_OF)}. Rename it, or name a format (--format).",
            "bad_path",
        )
    return FORMAT_OF[suffix]


@contextmanager
def saving(path: Location, kind: Kind, force: bool = False) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is whole."""
    path = Path(path).expanduser()
    if path.exists() and not path.is_file():  # a pipe or a device
        with path.open("wb") as file:
            yield file
        return
    check_replaceable(path, kind, force)
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("wb") as file:
            yield file
        check_replaceable(path, kind, force)  # hours may have passed
        _remember(draft, kind)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def check_replaceable(path: Path, kind: Kind, force: bool) -> None:
    """Results can be made again, so anything may replace them. Exported labels only give way to labels."""
    if force or not path.is_file() or not path.stat().st_size:
        return
    if (held := written_as(path)) not in (kind, "results"):
        why = f"holds exported {held}" if held else "was not written by landmarkd, or has been changed since"
        raise Error(
            f"{path} {why}. Choose another name, or replace it with --force (force=True).", "file_exists"
        )


def written_as(path: Path) -> Kind | None:
    """What we wrote the file as, if we did and it is unchanged."""
    if _is_marked(path):
        return "overlay"
    notes = _notes_by_size(path)
    with suppress(OSError):
        return (notes / _digest(path)).read_text() if notes.is_dir() else None  # type: ignore[return-value]
    return None


def _is_marked(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(_OVERLAY_MARK_AT + len(_OVERLAY_MARK)).endswith(_OVERLAY_MARK)


def _remember(path: Path, kind: Kind) -> None:
    if _is_marked(path):
        return
    with suppress(OSError):  # with no home folder, writing over the file will take --force
        notes = _notes_by_size(path)
        notes.mkdir(parents=True, exist_ok=True)
        (notes / _digest(path)).write_text(kind)


def _notes_by_size(path: Path) -> Path:
    """Most files are thus told from ours without being read."""
    return user_state_path("landmarkd") / "written" / str(path.stat().st_size)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
