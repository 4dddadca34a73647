"""Walks uploaded files and the ZIPs among them. No name from a ZIP ever becomes a path on disk."""

import posixpath
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from store.errors import Invalid, TooLarge
from store.image_names import uploaded_name
from store.settings import Settings

_FILES_PER_IMAGE = 4  # room for a label file each, and the twins that macOS adds
_HEAD = 32
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_OFFICE_MEMBERS = ("[Content_Types].xml", "mimetype")


@dataclass(frozen=True)
class Member:
    name: str
    head: bytes
    size: int
    file: IO[bytes]
    in_bulk: bool  # it came in a ZIP or a folder, where other files are to be expected

    def read(self, most: int, setting: str) -> bytes:
        if self.size > most:
            raise TooLarge(f"{self.name} has {self.size:,} bytes, over the limit of {most:,} ({setting}).")
        with _explained(self.name):
            return self.head + self.file.read(self.size - len(self.head))


class Unpacker:
    def __init__(self, settings: Settings, scratch: Path) -> None:
        self._settings, self._scratch = settings, scratch
        self._bytes = self._files = 0

    def members(self, files: Iterable[tuple[str, IO[bytes]]]) -> Iterator[Member]:
        """Each is readable until the next one is asked for."""
        for path, file in files:
            name = uploaded_name(path)
            size = file.seek(0, 2)
            file.seek(0)
            if "/" not in name or not is_system_file(name):
                yield from self._expand(Member(name, file.read(_HEAD), size, file, "/" in name), 0)

    def _expand(self, member: Member, depth: int) -> Iterator[Member]:
        if not member.head.startswith(_ZIP):
            yield member
        elif depth == 0:
            yield from self._unzip(member, member.file, depth)
        elif depth < self._settings.max_zip_depth:
            with tempfile.TemporaryFile(dir=self._scratch) as copy:  # seeking in a member inflates it again
                copy.write(member.head)
                with _explained(member.name):
                    shutil.copyfileobj(member.file, copy)
                yield from self._unzip(member, copy, depth)
        else:
            raise TooLarge(f"{member.name}: ZIPs are nested over {depth} deep (LANDMARKD_MAX_ZIP_DEPTH).")

    def _unzip(self, outer: Member, file: IO[bytes], depth: int) -> Iterator[Member]:
        with _explained(outer.name):
            archive = _open_zip(file)
        entries = archive.infolist()
        if any(entry.filename in _OFFICE_MEMBERS for entry in entries):
            yield outer
            return
        self._count(outer.name, entries)
        for entry in entries:
            if entry.filename.endswith(("/", "\\")):
                continue
            name = uploaded_name(posixpath.join(posixpath.dirname(outer.name), uploaded_name(entry.filename)))
            if is_system_file(name):
                continue
            if entry.flag_bits & 1 or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise Invalid(
                    f"{outer.name}: {name} is encrypted or not compressed with Deflate. Zip it again.",
                    code="bad_zip",
                )
            with _explained(f"{outer.name}: {name}"):
                content = archive.open(entry)
                head = content.read(_HEAD)
            with content:
                yield from self._expand(Member(name, head, entry.file_size, content, True), depth + 1)

    def _count(self, name: str, entries: list[zipfile.ZipInfo]) -> None:
        """Sizes as declared, which reading never goes past."""
        self._bytes += sum(entry.file_size for entry in entries)
        self._files += len(entries)
        if self._bytes > (most := self._settings.max_unpacked_bytes):
            raise TooLarge(
                f"{name} unpacks to over {most:,} bytes, the limit (LANDMARKD_MAX_UNPACKED_BYTES)."
            )
        if self._files > (most := most_files(self._settings)):
            raise TooLarge(f"{name} holds over {most:,} files, the limit that LANDMARKD_MAX_IMAGES sets.")


def most_files(settings: Settings) -> int:
    return _FILES_PER_IMAGE * settings.max_images


def is_system_file(name: str) -> bool:
    parts = name.lower().split("/")
    return parts[-1] in ("thumbs.db", "desktop.ini") or any(
        part.startswith((".", "__macosx")) for part in parts
    )


def _open_zip(file: IO[bytes]) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(file, metadata_encoding="utf-8")  # macOS writes it without saying so
    except UnicodeDecodeError:
        return zipfile.ZipFile(file)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        NotImplementedError,
        ValueError,
        OverflowError,
    ) as error:
        raise Invalid(
            f"{name} cannot be unzipped: {str(error) or 'it is cut short'}.", code="bad_zip"
        ) from error
