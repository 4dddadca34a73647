"""Walks uploaded files and the ZIPs among them. No name from a ZIP ever becomes a path on disk."""

import posixpath
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

from bs4 import UnicodeDammit

from runtime.errors import Invalid, TooLarge, about
from runtime.settings import MEGABYTE, Settings
from store.formats.predictions import RESULTS_MARK
from store.image_names import tidy, uploaded_name
from store.media.kinds import HEAD_BYTES

_FILES_PER_IMAGE = 4  # room for a label file each, and the twins that macOS adds
_ENCRYPTED, _UTF8 = 0x1, 0x800  # flags of an entry
_ENTRY, _MOST_BYTES_PER_ENTRY = b"PK\x01\x02", 512
_MOST_EXPANSION, _ALWAYS_UNPACKED = 200, 128 * MEGABYTE  # labels shrink some 20 times, photographs hardly
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_OFFICE_MEMBERS = ("[Content_Types].xml", "mimetype")


@dataclass(frozen=True)
class Member:
    name: str
    head: bytes
    size: int
    file: IO[bytes]
    in_bulk: bool  # it came in a ZIP or a folder, where other files are to be expected
    asked_for: bool  # the user gave it by itself, so it is taken whatever it holds
    holds_results: bool = False  # a ZIP that we exported, left packed

    def read(self, most: int, setting: str) -> bytes:
        if self.size > most:
            raise TooLarge(f"{self.name} has {self.size:,} bytes, over the limit of {most:,} ({setting}).")
        with while_unzipping(self.name):
            self.file.seek(0)
            return self.file.read(self.size)


class Unpacker:
    def __init__(
        self,
        settings: Settings,
        scratch: Path,
        asked_for: Collection[str] = (),
        left_out: Collection[str] = (),
    ) -> None:
        self._settings, self._scratch = settings, scratch
        self._asked_for, self._left_out = set(map(tidy, asked_for)), set(map(tidy, left_out))
        self._sent = self._bytes = self._files = 0

    def members(self, files: Iterable[tuple[str, IO[bytes]]]) -> Iterator[Member]:
        """Each is readable until the next one is asked for."""
        for path, file in files:
            with about(path.encode(errors="replace").decode()):
                name = uploaded_name(path)
            size = file.seek(0, 2)
            file.seek(0)
            self._sent += size
            if "/" not in name or not is_system_file(name):
                asked_for = "/" not in name or name in self._asked_for
                with about(name):
                    yield from self._expand(
                        Member(name, file.read(HEAD_BYTES), size, file, "/" in name, asked_for), 0
                    )

    def _expand(self, member: Member, depth: int) -> Iterator[Member]:
        if member.name in self._left_out:
            return
        if not member.head.startswith(_ZIP):
            yield member
        elif depth == 0:
            yield from self._unzip(member, member.file, depth)
        elif depth < self._settings.max_zip_depth:
            with tempfile.TemporaryFile(dir=self._scratch) as copy:  # seeking in a member inflates it again
                copy.write(member.head)
                with while_unzipping(member.name):
                    shutil.copyfileobj(member.file, copy)
                yield from self._unzip(member, copy, depth)
        else:
            raise TooLarge(f"{member.name}: ZIPs are nested over {depth} deep (LANDMARKD_MAX_ZIP_DEPTH).")

    def _unzip(self, outer: Member, file: IO[bytes], depth: int) -> Iterator[Member]:
        with while_unzipping(outer.name):
            archive = zipfile.ZipFile(guard := _DirectoryGuard(file, outer.name, most_files(self._settings)))
        guard.listing = False
        entries = archive.infolist()
        if any(entry.filename in _OFFICE_MEMBERS for entry in entries):
            yield outer
            return
        holds_results = archive.comment == RESULTS_MARK.encode()
        if holds_results and not outer.asked_for:
            yield replace(outer, holds_results=True)
            return
        self._count(outer.name, entries)
        for entry in entries:
            if entry.filename.endswith(("/", "\\")):
                continue
            name = uploaded_name(posixpath.join(posixpath.dirname(outer.name), uploaded_name(_path(entry))))
            if is_system_file(name):
                continue
            if entry.flag_bits & _ENCRYPTED or entry.compress_type not in (
                zipfile.ZIP_STORED,
                zipfile.ZIP_DEFLATED,
            ):
                raise Invalid(
                    f"{outer.name}: {name} is encrypted or not compressed with Deflate. Zip it again.",
                    code="bad_zip",
                )
            with while_unzipping(f"{outer.name}: {name}"):
                content = archive.open(entry)
                head = content.read(HEAD_BYTES)
            with content:
                member = Member(name, head, entry.file_size, content, True, holds_results)
                yield from self._expand(member, depth + 1)

    def _count(self, name: str, entries: list[zipfile.ZipInfo]) -> None:
        """Sizes as declared, which reading never goes past."""
        self._bytes += sum(entry.file_size for entry in entries)
        self._files += len(entries)
        if self._bytes > (most := self._settings.max_unpacked_bytes):
            raise TooLarge(
                f"{name} unpacks to over {most:,} bytes, the limit (LANDMARKD_MAX_UNPACKED_BYTES)."
            )
        if self._bytes > max(_ALWAYS_UNPACKED, _MOST_EXPANSION * self._sent):
            raise TooLarge(
                f"{name} unpacks to over {_MOST_EXPANSION} times its size. Send its files unzipped."
            )
        if self._files > (most := most_files(self._settings)):
            raise _too_many_files(name, most)


@dataclass
class _DirectoryGuard:
    """ZipFile reads the whole directory and builds an object for each entry before we could count them."""

    file: IO[bytes]
    name: str
    most: int
    listing: bool = True

    def read(self, size: int = -1) -> bytes:
        if self.listing and size > self.most * _MOST_BYTES_PER_ENTRY:
            raise _too_many_files(self.name, self.most)
        data = self.file.read(size)
        if self.listing and size > 0 and data.count(_ENTRY) > self.most:
            raise _too_many_files(self.name, self.most)
        return data

    def __getattr__(self, name: str) -> Any:
        return getattr(self.file, name)


def most_files(settings: Settings) -> int:
    return _FILES_PER_IMAGE * settings.max_images


def is_system_file(name: str) -> bool:
    parts = name.lower().split("/")
    return parts[-1] in ("thumbs.db", "desktop.ini") or any(
        part.startswith((".", "__macosx")) for part in parts
    )


def _path(entry: zipfile.ZipInfo) -> str:
    """macOS writes UTF-8 without saying so, and Windows its console's code page."""
    written = entry.orig_filename.encode("utf-8" if entry.flag_bits & _UTF8 else "cp437")
    return UnicodeDammit(written, user_encodings=["utf-8", "cp850"]).unicode_markup or ""


def _too_many_files(name: str, most: int) -> TooLarge:
    return TooLarge(f"{name} holds over {most:,} files, the limit that LANDMARKD_MAX_IMAGES sets.")


@contextmanager
def while_unzipping(name: str) -> Iterator[None]:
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
