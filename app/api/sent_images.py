"""The image of a request: the raw body, the multipart file `image`, or base64 in JSON."""

import base64
import re
from collections.abc import AsyncGenerator
from typing import Any

from fastapi import Request
from pydantic_core import from_json, to_json
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from runtime.errors import Invalid, TooLarge

Fields = dict[str, bytes]

_BINARY = {"type": "string", "format": "binary"}
_BASE64 = {"type": "string", "description": "The file's bytes in base64, or a data URL of them."}
_JSON = re.compile(rb"\s{0,100}\{")  # no image begins so, whatever Content-Type says
_DATA_URL = re.compile(r"\s*data:[^,]{0,200};base64,", re.IGNORECASE)
_MOST_JSON_VALUES = 1_000_000  # each takes many times its bytes once parsed
_WHITE_SPACE = b" \t\r\n"
_STANDARD_ALPHABET = bytes.maketrans(b"-_", b"+/")


def _holding(image: dict[str, str]) -> dict[str, Any]:
    return {"schema": {"type": "object", "required": ["image"], "properties": {"image": image}}}


IMAGE_BODY = {
    "requestBody": {
        "required": True,
        "content": {
            "multipart/form-data": _holding(_BINARY),
            "application/octet-stream": {"schema": _BINARY},
            "application/json": _holding(_BASE64),
        },
    }
}


class _InMemoryParser(MultiPartParser):
    spool_max_size = 0  # never to disk: the pool bounds the bytes, and a full disk must not stop detection


async def receive(request: Request, body: AsyncGenerator[bytes]) -> tuple[bytes, Fields]:
    """The raw body, or the multipart file `image` and the other fields."""
    fields: Fields = {}
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        content = b"".join([chunk async for chunk in body])
    else:
        try:
            form = await _InMemoryParser(request.headers, body, max_files=8, max_fields=8).parse()
        except (MultiPartException, ValueError) as error:
            raise Invalid(f"The multipart body cannot be read: {error}", code="bad_multipart") from error
        files = [field for field in form.getlist("image") if isinstance(field, UploadFile)]
        if len(files) > 1:
            raise Invalid("Send one image a request, or run a detect job on a data set.", code="one_image")
        content = files[0].file.read() if files else b""
        fields = {
            name: field.encode(errors="replace") if isinstance(field, str) else field.file.read()
            for name, field in form.items()
            if name != "image"
        }
    if not content:
        raise _image_needed()
    return content, fields


def unwrap(content: bytes) -> tuple[bytes, Fields]:
    """The image in a JSON body, and its other fields as JSON. Any other body is the image itself."""
    if not _JSON.match(content):
        return content, {}
    if sum(map(content.count, b",[{")) > _MOST_JSON_VALUES:
        raise TooLarge(
            f"The JSON body has over {_MOST_JSON_VALUES:,} values. Send the image as base64, not as numbers."
        )
    try:
        fields = from_json(content)
    except ValueError as error:
        raise Invalid(f"The JSON body cannot be read: {error}.", code="invalid_request") from error
    text = fields.pop("image", None)
    if not text or not isinstance(text, str):
        raise _image_needed()
    return from_base64(text), {name: to_json(field) for name, field in fields.items() if field is not None}


def from_base64(text: str) -> bytes:
    """In either alphabet, with or without line breaks and padding."""
    prefix = _DATA_URL.match(text)
    letters = text[prefix.end() if prefix else 0 :].encode().translate(_STANDARD_ALPHABET, _WHITE_SPACE)
    try:
        return base64.b64decode(letters + b"=" * (-len(letters) % 4), validate=True)
    except ValueError as error:
        raise Invalid(
            "`image` is neither base64 nor a data URL in base64. Send the file's own bytes in one of "
            "these: the service opens no address or path.",
            code="bad_base64",
        ) from error


def _image_needed() -> Invalid:
    return Invalid(
        'Send an image: as the raw body, as the multipart file `image`, or as JSON, {"image": BASE64}.',
        code="image_needed",
    )
