"""Pictures, and files that a library writes only to a path, for the formats that pack them."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from runtime.errors import NotFound
from store.media.images import decode_image, encode_image
from store.media.kinds import image_kind
from store.results.table import Row

_PACKED_AS_THEY_ARE = {"jpeg": ".jpg", "png": ".png", "webp": ".webp", "bmp": ".bmp"}


@contextmanager
def through_a_path(file: IO[bytes], suffix: str) -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        yield (path := Path(folder, f"export{suffix}"))
        with path.open("rb") as written:
            shutil.copyfileobj(written, file)


def picture_of(row: Row, *, turns_jpegs: bool) -> tuple[str, bytes] | None:
    """Its extension and bytes. What a trainer might decode otherwise than we do becomes a PNG.

    One that `turns_jpegs` applies their EXIF orientation itself.
    """
    try:
        data = row.read_file() if row.read_file else None
    except NotFound:  # the data set of a batch has been deleted
        return None
    if data is None or not row.width:
        return None
    extension = _PACKED_AS_THEY_ARE.get(image_kind(data) or "")
    is_plain_png = data[24:26] in (b"\x08\x00", b"\x08\x02")  # 8 bits of grey or RGB
    is_upright = row.orientation == 1 or (turns_jpegs and extension == ".jpg")
    if extension and is_upright and (extension != ".png" or is_plain_png):
        return extension, data
    return ".png", encode_image(decode_image(data, row.width * row.height), ".png")
