"""The user's files: finding them, and sending them to a data set."""

import os
import re
import secrets
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

from landmarkd.api import Api
from landmarkd.errors import Error
from landmarkd.outputs import Location, written_as

Files = dict[str, Path]  # by the name that each is sent under


@dataclass(frozen=True)
class Reading:
    """How label files are read, wherever some are sent."""

    y_axis: Literal["up", "down"] | None = None  # in a CSV of X1,Y1 columns
    overwrite: bool = False  # lets a file replace labels that were edited by hand
    ignore_exif: bool | None = None  # the labels were placed on pictures that EXIF had not turned
    semilandmarks: int | None = None  # points on each curve
    landmark_order: str | int | None = None  # that a file follows, if the set has had several
    frames: int | None = None  # to pick from each video
    kind: str | Sequence[str] | None = None  # of object, where the files have several
    stacks: Literal["videos", "images"] | None = None  # what TIFFs of many pages are


_PHOTO = re.compile(r"\.(jpe?g|png|tiff?|webp|bmp|p[gp]m|hei[cf]|avif|jp2|dcm)$", re.IGNORECASE)
_MAY_BE_STACK = re.compile(r"\.tiff?$", re.IGNORECASE)
_LABEL_FILE = re.compile(r"\.(tps|pts|[ct]sv|txt|json|xml|ya?ml|h5|slp)$", re.IGNORECASE)
_CAMERA_RAW = re.compile(r"\.(dng|nef|cr[23]|arw|orf|rw2|raf|pef)$", re.IGNORECASE)
_OVERLAY_SUFFIXES = (".png", ".mp4", ".webm")
_OVERLAY_FOLDER_MARK = ".landmarkd-overlays"  # the drawings of release 0.1.0 carry no mark of their own
_REQUEST_BYTES = 2**30
_BLOCK = 2**20


def find_files(locations: Sequence[Location]) -> Files:
    """Each is named from the folder that holds all of `locations`, so files of one name stay apart."""
    if absent := [location for location in locations if not Path(location).expanduser().exists()]:
        raise Error(f"There is no file or folder {absent[0]}.", "bad_path")
    paths = list(map(_absolute, locations))
    top = Path(os.path.commonpath([path.parent for path in paths])) if paths else Path()
    found = (file for path in paths for file in (_walk(path) if path.is_dir() else [path]))
    # The service passes over hidden folders, but one that the user names is meant.
    return {
        "/".join(part.lstrip(".") for part in file.relative_to(top).parts): file
        for file in found
        if not _is_overlay(file)
    }


def is_photo(name: str) -> bool:
    return _PHOTO.search(name) is not None


def is_label_file(name: str) -> bool:
    return _LABEL_FILE.search(name) is not None


def given_singly(files: Files, locations: Sequence[Location]) -> list[str]:
    """Label files that the user named, but whose names make them look found in a folder.

    The service passes over files of predictions in a folder, and takes one that is given by itself.
    That is not so of one that comes with the photos beside it, as in `photos/*`.
    """
    given = set(map(_absolute, locations))
    whole = {path.parent for path in given if _PHOTO.search(path.name)}
    singly = {path for path in given if path.parent not in whole}
    return [name for name, path in files.items() if path in singly and "/" in name and is_label_file(name)]


def upload(api: Api, dataset: str, files: Files, **params: Any) -> dict[str, Any]:
    """Returns the set's summary."""
    if raw := [
        name for name in files if _CAMERA_RAW.search(name)
    ]:  # too large to send only to be passed over
        api.feedback.warn(f"Camera raw files are not read ({len(raw):,}), such as {raw[0]}.")
        files = {name: path for name, path in files.items() if not _CAMERA_RAW.search(name)}
    total = sum(path.stat().st_size for path in files.values())
    boundary, sent = secrets.token_hex(), 0
    headers = {"Content-Type": f"multipart/form-data; boundary={boundary}"}
    with api.feedback.progress("reading files") as report:

        def advance(count: int) -> None:
            nonlocal sent
            sent += count
            report(sent / max(total, 1), "")

        requests = list(_requests(files))
        others = (name for name in files if not _MAY_BE_STACK.search(name))
        if len(requests) > 1 and any(_PHOTO.search(name) or is_label_file(name) for name in others):
            params["stacks"] = params.get("stacks") or "images"  # as if all had come in one request
        for some in requests:
            body = multipart(some, boundary, advance)
            summary = api.call(
                "POST", "datasets", dataset, "files", content=body, headers=headers, params=params
            )
    return summary


def kinds_in(api: Api, dataset: str, files: Files, **params: Any) -> list[str]:
    """The kinds of object that the files name. Nothing is stored."""
    try:
        others = {name: path for name, path in files.items() if not _PHOTO.search(name)}
        upload(api, dataset, others, **params | {"kind": "?"})
    except Error as error:
        if error.code != "kind_needed":
            raise
        return error.kinds
    return []


def _absolute(location: Location) -> Path:
    return Path(os.path.abspath(Path(location).expanduser()))  # noqa: PTH100 (a link keeps its own name)


def _walk(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    real = folder.resolve()
    if real in above or (above and (folder / _OVERLAY_FOLDER_MARK).exists()):
        return
    for path in sorted(folder.iterdir()):
        if not path.name.startswith("."):
            yield from _walk(path, above | {real}) if path.is_dir() else [path] * path.is_file()


def _is_overlay(path: Path) -> bool:
    return path.suffix.lower() in _OVERLAY_SUFFIXES and written_as(path) == "overlay"


def _requests(files: Files) -> Iterator[Files]:
    """Photos go a gigabyte at a time. The other files go together at the end, to be checked as one."""
    some: Files = {}
    size = 0
    for name, path in files.items():
        if _PHOTO.search(name):
            if size > _REQUEST_BYTES:
                yield some
                some, size = {}, 0
            some[name] = path
            size += path.stat().st_size
    yield some | {name: path for name, path in files.items() if not _PHOTO.search(name)}


def multipart(files: Files, boundary: str, advance: Callable[[int], None]) -> Iterator[bytes]:
    """httpx would want every file open at once."""
    for name, path in files.items():
        quoted = name.replace("\\", "/").replace('"', '\\"').replace("\r", " ").replace("\n", " ")
        head = f'--{boundary}\r\nContent-Disposition: form-data; name="files"; filename="{quoted}"\r\n\r\n'
        yield head.encode(errors="replace")
        with path.open("rb") as file:
            for block in iter(partial(file.read, _BLOCK), b""):
                yield block
                advance(len(block))
        yield b"\r\n"
    yield f"--{boundary}--\r\n".encode()
