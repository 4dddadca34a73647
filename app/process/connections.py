"""Bounds on a request's headers. Uvicorn sets none, and reads them before any key is checked.

It has no public hook for this, so pyproject.toml bounds its version. tests/app/test_limits.py guards it.
"""

import asyncio
from typing import Any

from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from app.api.errors import problem

MAX_HEADER_BYTES = 64 * 1024


class BoundedProtocol(HttpToolsProtocol):
    _header_bytes = 0  # all that has come since the last whole headers or piece of body, so trailers too
    _stall: asyncio.TimerHandle | None = None

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._expect_headers()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_waiting()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._header_bytes += len(data)
        super().data_received(data)
        if self._header_bytes > MAX_HEADER_BYTES:
            self._refuse()

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._expect_headers()

    def on_headers_complete(self) -> None:
        self._header_bytes = 0
        self._stop_waiting()
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._header_bytes = 0
        super().on_body(body)

    def _expect_headers(self) -> None:
        if self._stall is None:
            patience = self.config.app.state.settings.max_stall_seconds  # type: ignore[union-attr]
            self._stall = self.loop.call_later(patience, self.transport.close)

    def _stop_waiting(self) -> None:
        if self._stall is not None:
            self._stall.cancel()
            self._stall = None

    def _refuse(self) -> None:
        detail = f"The request's address and headers are longer than {MAX_HEADER_BYTES:,} bytes."
        reply = problem(431, "headers_too_large", detail, {"Connection": "close"})
        headers = b"".join(b"%s: %s\r\n" % header for header in reply.raw_headers)
        self.transport.write(STATUS_LINE[reply.status_code] + headers + b"\r\n" + reply.body)
        self.transport.close()
