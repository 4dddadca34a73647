"""Reads and checks one upload in a scratch folder, before anything in the data set changes."""

import hashlib
import posixpath
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import MappingProxyType
from typing import IO, Any, NamedTuple

from runtime.errors import Invalid, TooLarge
from runtime.settings import Settings
from store.datasets.archives import Member, Unpacker
from store.datasets.image_names import tidy, uploaded_name
from store.datasets.landmark_names import Source
from store.files import sync
from store.formats.reading import FORMATS, read_annotations
from store.formats.records import Annotations, Unreadable, YAxis
from store.media.images import displayed_size
from store.media.kinds import IMAGE_KINDS, is_picture

Files = Iterable[tuple[str, IO[bytes]]]
_LABELS = (".tps", ".pts")  # can be nothing else
_THREADS = 4  # decoding, hashing and waiting for the disk all release the GIL


@dataclass
class UploadOptions:
    y_axis: YAxis | None = None
    keep_damaged: bool = False  # for a batch, which reports such images and needs no labels
    overwrite: bool = False  # files may replace labels that were edited by hand
    take: frozenset[str] = frozenset()  # files that the user named, read even if they hold predictions


class StagedImage(NamedTuple):
    name: str
    digest: str  # also its file's name in the scratch folder
    width: int
    height: int
    embedded: bool  # a copy inside an annotation file, of use only if the image itself is absent
    facts: Mapping[str, Any] = MappingProxyType({})  # such as its orientation, scale or group


@dataclass
class Upload:
    folder: Path
    settings: Settings
    options: UploadOptions
    images: list[StagedImage] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def read(self, files: Files) -> None:
        with ThreadPoolExecutor(_THREADS) as pool:
            pending: deque[Future[StagedImage]] = deque()
            for count, (name, data, embedded) in enumerate(self._pictures(files), 1):
                check_image_count(count - len(self.sources), self.settings)
                pending.append(pool.submit(self._stage, name, data, embedded))
                if len(pending) > _THREADS:
                    self.images.append(pending.popleft().result())
            self.images += [future.result() for future in pending]
        if not self.images and not self.sources:
            found = f" ({', '.join(self.skipped[:5])})" if self.skipped else ""
            raise Invalid(
                f"The upload{found} holds no image, and no labels as {FORMATS}.", code="empty_upload"
            )

    def _pictures(self, files: Files) -> Iterator[tuple[str, bytes, bool]]:
        """Gives the images, and takes in the annotation files that lie between them."""
        for member in Unpacker(self.settings, self.folder).members(files):
            if is_picture(member.name, member.head):
                data = member.read(self.settings.max_image_bytes, "LANDMARKD_MAX_IMAGE_BYTES")
                yield member.name, data, False
            elif annotations := self._annotations(member):
                self.sources.append((member.name, replace(annotations, embedded_image=None)))
                if data := annotations.embedded_image or b"":
                    yield _embedded_name(member.name, annotations.records[0].image), data, True
            elif member.in_bulk and (self.options.keep_damaged or not member.name.lower().endswith(_LABELS)):
                self.skipped.append(member.name)
            else:
                kinds = f"{IMAGE_KINDS} image, a ZIP, or labels as {FORMATS}"
                cause = f"is not a {kinds}" if member.size else "is empty"
                raise Invalid(f"{member.name} {cause}.", code="unknown_format")

    def _annotations(self, member: Member) -> Annotations | None:
        if b"\0\0" in member.head:  # no text, so leave it packed
            return None
        data = member.read(self.settings.max_annotation_bytes, "LANDMARKD_MAX_ANNOTATION_BYTES")
        try:
            return read_annotations(data, member.name, self.options.y_axis, self.settings.max_landmarks)
        except Unreadable:
            if not (self.options.keep_damaged and member.in_bulk):
                raise
            return None

    def _stage(self, name: str, data: bytes, embedded: bool) -> StagedImage:
        try:
            width, height = displayed_size(data, self.settings.max_pixels, name)
        except (Invalid, TooLarge):
            if not self.options.keep_damaged:
                raise
            height = width = 0
        digest = hashlib.sha256(data).hexdigest()
        with suppress(FileExistsError), (self.folder / digest).open("xb") as file:
            file.write(data)
        sync(self.folder / digest)
        return StagedImage(name, digest, width, height, embedded)


def check_image_count(count: int, settings: Settings) -> None:
    if count > settings.max_images:
        raise TooLarge(f"A data set holds at most {settings.max_images:,} images (LANDMARKD_MAX_IMAGES).")


def _embedded_name(source: str, written: str) -> str:
    return uploaded_name(posixpath.join(posixpath.dirname(source), posixpath.basename(tidy(written))))
