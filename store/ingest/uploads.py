"""Reads and checks one upload in a scratch folder, before anything in the data set changes."""

import hashlib
import posixpath
import re
import struct
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from runtime.errors import Invalid, TooLarge, about
from runtime.settings import Settings
from store.datasets.curves import curves_in
from store.datasets.dataset import Dataset
from store.datasets.images import StagedImage
from store.datasets.landmark_names import Source
from store.datasets.videos import FRAMES_TO_MARK, Video, picked_frames, stage_video
from store.files import sync
from store.formats.predictions import is_overlay
from store.formats.reading import FORMATS
from store.formats.sandbox import Sandbox
from store.image_names import stem_of, tidy, uploaded_name
from store.ingest.archives import Member, Unpacker, while_unzipping
from store.ingest.copies import is_by_product
from store.ingest.hdf5_files import MOST_FRAMES, Hdf5Files
from store.ingest.held_stacks import HeldStacks
from store.ingest.label_files import LabelFiles
from store.ingest.labelled_frames import LabelledFrames, PackedPicture
from store.ingest.upload_options import UploadOptions
from store.media.images import displayed_size
from store.media.kinds import image_kind, is_picture
from store.media.metadata import image_facts
from store.media.video_kinds import is_video

Files = Iterable[tuple[str, IO[bytes]]]
_NO_PICTURE = b"no picture"
_PNG_SIZE = 16  # where its header has the width and height
_MOST_PICKED = 1000
_THREADS = 4  # decoding, hashing and waiting for the disk all release the GIL
# Names that tie images into a group: Roboflow's augmented copies, and DeepLabCut's frames of one video.
_GROUP = re.compile(r"([^/]+)\.rf\.\w+\.\w+$|labeled-data/([^/]+)/img\d+\.\w+$")


@dataclass
class Upload:
    folder: Path
    settings: Settings
    options: UploadOptions
    stored: Dataset | None  # the set that it goes into, if that exists
    images: list[StagedImage] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    videos: list[Video] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    listed: dict[str, list[str]] = field(default_factory=dict)  # more warnings: the names under each title
    marked_frames: set[str] = field(default_factory=set)  # images that were taken out for their labels
    _by_products: list[str] = field(default_factory=list)
    _remarks: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def read(self, files: Files) -> None:
        with Sandbox() as sandbox, ThreadPoolExecutor(_THREADS) as pool:
            hdf5 = Hdf5Files(self.settings, self.folder, sandbox, self.options.frames or MOST_FRAMES)
            curves = (
                curves_in(self.stored.settings(), self.stored.layouts()[0].name_of) if self.stored else ()
            )
            labels = LabelFiles(self.settings, self.options, hdf5, self.sources, self.skipped, curves)
            pending: deque[Future[StagedImage]] = deque()
            for count, (name, data, embedded) in enumerate(self._pictures(files, labels), 1):
                check_image_count(count - len(self.sources), self.settings)
                pending.append(pool.submit(self._stage, name, data, embedded))
                if len(pending) > _THREADS:
                    self.images.append(pending.popleft().result())
            self.images += [future.result() for future in pending]
        self.warnings += labels.unread_labels()
        self.listed |= labels.listed() | {
            "Overlays, plots and other copies, passed over": self._by_products,
            **self._remarks,
        }
        if not (self.images or self.videos or self.sources or self._by_products or labels.predictions):
            found = f" ({', '.join(self.skipped[:5])})" if self.skipped else ""
            cause = "".join(labels.unread_labels()) or f"Labels are read as {FORMATS}."
            raise Invalid(f"The upload{found} holds no image, and no labels. {cause}", code="empty_upload")

    def _pictures(self, files: Files, labels: LabelFiles) -> Iterator[tuple[str, bytes, bool]]:
        """Gives the images, and takes in the annotation files that lie between them."""
        unpacker = Unpacker(self.settings, self.folder, self.options.take, self.options.leave_out)
        wanted = self.options.stacks or ("images" if self.options.keep_damaged else None)
        stacks = HeldStacks(self.folder, self.settings.max_image_bytes, wanted)
        names = []
        for member in unpacker.members(files):
            with about(member.name):
                picture = self._take(member, labels, stacks)
            if picture:
                names.append(picture[0])
                yield picture
        labels.finish(names)
        is_filmed = any(record.frame is not None for _, each in self.sources for record in each.records)
        yield from self._settle(
            stacks, as_videos=wanted == "videos" or is_filmed or not (names or self.sources)
        )
        stems = set(map(stem_of, names))
        packed = [
            each for each in labels.hdf5.packed if each.frame is not None or stem_of(each.image) not in stems
        ]
        for name, data in self._frames(packed):
            yield name, data, False

    def _frames(self, packed: list[PackedPicture]) -> Iterator[tuple[str, bytes]]:
        """Those that are marked, and from any other video, some to mark."""
        marked = LabelledFrames(self.stored, self.videos, packed)
        self.sources[:] = marked.named(self.sources)
        self.listed["Videos that are marked but missing. Add them, and their labels will follow"] = (
            marked.absent
        )
        for name, data in marked.pictures():
            self.marked_frames.add(name)
            yield name, data
        is_marked = any(annotations.records for _, annotations in self.sources)
        usual = 0 if is_marked or self.options.keep_damaged else FRAMES_TO_MARK
        count = usual if self.options.frames is None else self.options.frames
        for video in (each for each in self.videos if each.record.name not in marked.wanted):
            if count > _MOST_PICKED:
                raise Invalid(
                    f"At most {_MOST_PICKED:,} frames are picked from a video.", code="invalid_request"
                )
            yield from picked_frames(video, count)

    def _take(self, member: Member, labels: LabelFiles, stacks: HeldStacks) -> tuple[str, bytes, bool] | None:
        if member.holds_results:
            labels.predictions.append(member.name)
        elif not member.asked_for and (is_overlay(member.head) or is_by_product(member.name)):
            self._by_products.append(member.name)
        elif is_video(member.name, member.head):
            self._keep_video(member)
        elif is_picture(member.name, member.head):
            if not stacks.holds(member) and (data := self._picture(member)) is not None:
                return member.name, data, False
        elif (annotations := labels.take(member)) and (data := annotations.embedded_image):
            return _embedded_name(member.name, annotations.records[0].image), data, True
        return None

    def _settle(self, stacks: HeldStacks, *, as_videos: bool) -> Iterator[tuple[str, bytes, bool]]:
        for member in stacks.released():
            with about(member.name):
                if as_videos:
                    self._keep_video(member)
                elif data := self._picture(member):
                    stacks.paged.append(member.name)
                    yield member.name, data, False
        self._remarks["Images of several pages, of which only the first is read"] += stacks.paged

    def _keep_video(self, member: Member) -> None:
        try:
            with while_unzipping(member.name):
                self.videos.append(video := stage_video(member.name, member.file, self.folder, self.settings))
            self.warnings += filter(None, [video.record.warning, *video.record.notes])
        except (Invalid, TooLarge) as refusal:
            if not member.in_bulk:
                raise
            self.skipped.append(member.name)
            self.warnings.append(refusal.detail)

    def _picture(self, member: Member) -> bytes | None:
        data = member.read(self.settings.max_image_bytes, "LANDMARKD_MAX_IMAGE_BYTES")
        if member.in_bulk and image_kind(data) == "dicom":
            from store.media import dicom

            if dicom.holds_no_picture(data):
                self.skipped.append(member.name)
                return None
        return data

    def _stage(self, name: str, data: bytes, embedded: bool) -> StagedImage:
        try:
            with about(name):
                width, height = self._size(name, data)
        except (Invalid, TooLarge):
            if not self.options.keep_damaged:
                raise
            height = width = 0
        if image_kind(data) == "dicom" or (not width and name.lower().endswith((".dcm", ".dicom"))):
            data = self._without_patient(name, data, decodes=width > 0)
        elif not image_kind(data):  # it may be anything, such as a DICOM file that has lost its start
            data = _NO_PICTURE
        digest = hashlib.sha256(data).hexdigest()
        with suppress(FileExistsError), (self.folder / digest).open("xb") as file:
            file.write(data)
        sync(self.folder / digest)
        group = {"group": tie[1] or tie[2]} if (tie := _GROUP.search(name)) else {}
        return StagedImage(name, digest, width, height, embedded, image_facts(data) | group)

    def _size(self, name: str, data: bytes) -> tuple[int, int]:
        """Decoding shows that a file is sound, which the PNG that we have just made of a frame is."""
        if name in self.marked_frames:
            return struct.unpack_from(">II", data, _PNG_SIZE)
        return displayed_size(data, self.settings.max_pixels, name, self.options.trust_headers)

    def _without_patient(self, name: str, data: bytes, *, decodes: bool) -> bytes:
        from store.media import dicom_privacy

        if decodes:
            try:
                for title in dicom_privacy.remarks(data):
                    self._remarks[title].append(name)
                return dicom_privacy.anonymous(data)
            except Exception:
                if not self.options.keep_damaged:
                    raise Invalid(f"{name} has damaged DICOM tags.", code="bad_image", file=name) from None
        return dicom_privacy.remains(data)


def check_image_count(count: int, settings: Settings) -> None:
    if count > settings.max_images:
        raise TooLarge(f"A data set holds at most {settings.max_images:,} images (LANDMARKD_MAX_IMAGES).")


def _embedded_name(source: str, written: str) -> str:
    return uploaded_name(posixpath.join(posixpath.dirname(source), posixpath.basename(tidy(written))))
