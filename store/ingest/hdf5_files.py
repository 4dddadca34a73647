"""Takes the labels and the pictures out of an upload's HDF5 files, without opening one in this process."""

import shutil
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile

import numpy as np

from runtime.errors import Invalid, TooLarge
from runtime.settings import Settings
from store.formats.hdf5_labels import Found, read_labels, read_picture
from store.formats.limits import Limits
from store.formats.reading import faults_of
from store.formats.sandbox import Sandbox
from store.formats.sleap import Packed
from store.ingest.archives import Member, while_unzipping
from store.ingest.labelled_frames import PackedPicture
from store.media.images import decode_image, encode_image

MOST_FRAMES = 2000  # marked ones that are read of a video, unless the user says
_MOST_EXPANSION = 1000  # of a package's pictures. Flat ones shrink a hundredfold.


@dataclass
class Hdf5Files:
    settings: Settings
    scratch: Path
    sandbox: Sandbox
    most_frames: int
    packed: list[PackedPicture] = field(default_factory=list)
    _allowance: int = 0  # bytes that may still be unpacked

    def read(self, member: Member) -> Found:
        with NamedTemporaryFile(dir=self.scratch, delete=False) as copy, while_unzipping(member.name):
            member.file.seek(0)
            shutil.copyfileobj(member.file, copy)
        path, most_bytes = Path(copy.name), self.settings.max_annotation_bytes
        with faults_of(member.name):
            found = self.sandbox.call(
                read_labels,
                path,
                Limits.of(self.settings),
                most_bytes,
                self.most_frames,
                predictions=member.asked_for,
            )
        self._allowance = min(
            self._allowance + _MOST_EXPANSION * member.size, self.settings.max_unpacked_bytes
        )
        self.packed += [
            PackedPicture(
                member.name, each.image, each.frame, partial(self._picture, member.name, path, each)
            )
            for each in found.packed
        ]
        if not found.packed:
            path.unlink()
        return found

    def _picture(self, file: str, path: Path, packed: Packed) -> bytes:
        with faults_of(file):
            stored = self.sandbox.call(read_picture, path, packed, self.settings.max_annotation_bytes)
        self._allowance -= stored.nbytes
        if self._allowance < 0:
            raise TooLarge(
                f"{file} unpacks to far more than its size. Send the project with its videos.", file=file
            )
        name = f"{file}: picture {packed.row + 1} of {packed.path[:80]}"
        if stored.ndim == 1 and stored.itemsize == 1:
            try:
                picture = decode_image(stored.tobytes(), self.settings.max_pixels, name=name)
            except (Invalid, TooLarge) as refusal:
                refusal.file = file
                raise
            is_rgb = packed.has_swapped_colours
        elif (
            stored.ndim == 3
            and stored.shape[2] in (1, 3)
            and stored.size
            and stored.dtype in (np.uint8, np.uint16)
        ):
            picture, is_rgb = stored, True
        else:
            raise Invalid(f"{name} is neither an image file nor pixels.", code="bad_image", file=file)
        return encode_image(
            np.ascontiguousarray(picture[..., ::-1] if is_rgb and picture.ndim == 3 else picture), ".png"
        )
