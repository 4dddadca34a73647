"""Which files are images, by their first bytes."""

import re

from store.image_names import has_image_extension, is_camera_raw

IMAGE_KINDS = "JPEG, PNG, TIFF, WebP, BMP, PGM, GIF, HEIC, AVIF, JPEG 2000 or DICOM"
HEAD_BYTES = 132  # enough for any signature
_SIGNATURES = re.compile(  # DICOM first, since it may begin as a TIFF does
    rb"(?P<dicom>.{128}DICM)|(?P<jpeg>\xff\xd8\xff)|(?P<png>\x89PNG)|(?P<tiff>II[*+]\0|MM\0[*+])"
    rb"|(?P<webp>RIFF....WEBP)|(?P<bmp>BM.{12}[\x0c-\x7c]\0\0\0)|(?P<pnm>P[1-6]\s+[#\d])"
    rb"|(?P<heic>....ftyp(?:hei[cxms]|mif1))|(?P<avif>....ftypavif)|(?P<gif>GIF8[79]a)"
    rb"|(?P<jp2>\0\0\0\x0cjP  .{12}jp[2x] |\xff\x4f\xff\x51)",
    re.DOTALL,
)
_MEDIA_TYPES = {
    None: "application/octet-stream",
    "pnm": "image/x-portable-anymap",
    "dicom": "application/dicom",
}


def image_kind(data: bytes) -> str | None:
    """The format that a file's first bytes announce, if it is one that we read."""
    match = _SIGNATURES.match(data)
    return match.lastgroup if match else None


def is_picture(name: str, head: bytes) -> bool:
    """Whether a file is an image that we read, or is named as one and so counts as damaged."""
    return has_image_extension(name) or (image_kind(head) is not None and not is_camera_raw(name))


def media_type(data: bytes) -> str:
    kind = image_kind(data)
    return _MEDIA_TYPES.get(kind, f"image/{kind}")
