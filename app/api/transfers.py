"""Large bodies, in and out, in flat memory."""

import io
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import IO, Any, TextIO
from urllib.parse import quote

import anyio.from_thread
from fastapi import Request, Response
from fastapi.responses import StreamingResponse
from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header
from starlette.requests import ClientDisconnect

from runtime.errors import Invalid, TooLarge
from runtime.settings import MEGABYTE
from store.exports.formats import ExportFormat
from store.exports.writers import WRITERS

FILES_BODY = {
    "requestBody": {
        "required": True,
        "content": {
            "multipart/form-data": {
                "schema": {
                    "type": "object",
                    "required": ["files"],
                    "properties": {
                        "files": {"type": "array", "items": {"type": "string", "format": "binary"}}
                    },
                }
            }
        },
    }
}
EXPORTS: dict[int | str, dict[str, Any]] = {
    200: {"content": {each.media_type: {} for each in WRITERS.values()}}
}
_IN_MEMORY = 32 * MEGABYTE


class Parts:
    """A multipart body, a part at a time, for a worker thread.

    Starlette's parser holds every part until the body ends: thousands of buffers or open files.
    """

    def __init__(self, request: Request, scratch: Path, most: int) -> None:
        self._request, self._scratch, self._most = request, scratch, most
        self._header, self._disposition = b"", b""
        self._content: IO[bytes] = io.BytesIO()
        self._complete: list[tuple[str, str | None, IO[bytes]]] = []
        self._count, self._ended = 0, False

    def __iter__(self) -> Iterator[tuple[str, str | None, IO[bytes]]]:
        """Each part's field, file name and content, which is closed when the next is asked for."""
        kind, parameters = parse_options_header(self._request.headers.get("content-type"))
        if kind.lower() != b"multipart/form-data" or not parameters.get(b"boundary"):
            raise Invalid(
                "Send the files as multipart/form-data, in the field `files`.", code="bad_multipart"
            )
        chunks = self._request.stream()
        try:
            parser = self._parser(parameters[b"boundary"])
            while chunk := anyio.from_thread.run(chunks.__anext__):
                parser.write(chunk)
                complete, self._complete = self._complete, []
                for field, name, content in complete:
                    with content:
                        yield field, name, content
        except (FormParserError, ClientDisconnect) as error:
            raise Invalid(f"The multipart body cannot be read: {error!r}", code="bad_multipart") from error
        finally:
            self._content.close()
        if not self._ended:
            raise Invalid("The multipart body is cut short. Send it again.", code="bad_multipart")

    def _parser(self, boundary: bytes) -> MultipartParser:
        def add_to_header(data: bytes, start: int, end: int) -> None:
            self._header += data[start:end]

        def add_to_content(data: bytes, start: int, end: int) -> None:
            self._content.write(data[start:end])

        return MultipartParser(
            boundary,
            {
                "on_header_field": add_to_header,
                "on_header_value": add_to_header,
                "on_header_end": self._end_header,
                "on_part_data": add_to_content,
                "on_part_begin": self._begin_part,
                "on_part_end": self._end_part,
                "on_end": partial(setattr, self, "_ended", True),
            },
        )

    def _begin_part(self) -> None:
        self._count += 1
        if self._count > self._most:
            raise TooLarge(
                f"The upload has over {self._most:,} parts, the limit that LANDMARKD_MAX_IMAGES sets."
            )
        self._content = tempfile.SpooledTemporaryFile(_IN_MEMORY, dir=str(self._scratch))  # noqa: SIM115

    def _end_header(self) -> None:
        if self._header.lower().startswith(b"content-disposition"):
            self._disposition = self._header
        self._header = b""

    def _end_part(self) -> None:
        parameters = parse_options_header(self._disposition)[1]
        field, name = (parameters.get(key, b"").decode(errors="replace") for key in (b"name", b"filename"))
        self._content.seek(0)
        self._complete.append((field, name or None, self._content))
        self._disposition, self._content = b"", io.BytesIO()


def export_response(name: str, kind: ExportFormat, write: Callable[[TextIO], None]) -> Response:
    return text_response(name + WRITERS[kind].extension, WRITERS[kind].media_type, write)


def text_response(
    name: str, media_type: str, write: Callable[[TextIO], None], warnings: Sequence[str] = ()
) -> Response:
    """Written out first, so that a slow client holds no data set open and a failure is an error reply."""
    file = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
    text = io.TextIOWrapper(file, "utf-8", newline="")
    write(text)
    text.detach()
    headers = {
        "Content-Length": str(file.tell()),
        "Content-Disposition": f"attachment; filename*=utf-8''{quote(name)}",
    }

    def chunks() -> Iterator[bytes]:
        with file:
            file.seek(0)
            yield from iter(partial(file.read, MEGABYTE), b"")

    response = StreamingResponse(chunks(), headers=headers, media_type=media_type)
    for warning in [*warnings[:5], *[f"And {len(warnings) - 5:,} more warnings."] * (len(warnings) > 5)]:
        response.headers.append("Landmarkd-Warning", quote(warning[:500]))
    return response
