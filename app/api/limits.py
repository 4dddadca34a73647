"""Bounds on what callers can make one API process hold: how often, how many at once, how large, how slow."""

import asyncio
import math
import time
from collections import Counter

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api.errors import problem
from runtime.settings import Settings

_PROBES = ("/healthz", "/readyz", "/metrics")  # must answer most of all when the service is busy
_BODY_LIMITS = {  # by the last part of a POST's path; every other body is JSON
    "files": "max_upload_bytes",
    "outputs": "max_upload_bytes",
    "calibrate": "max_upload_bytes",
    "triangulate": "max_upload_bytes",
    "versions": "max_model_bytes",
    "detect": "max_image_bytes",
    "candidates": "max_image_bytes",
    "track": "max_image_bytes",
    "preview": "max_image_bytes",
}
_RATE_WINDOW_SECONDS = 60


class LimitsMiddleware:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._settings = settings
        self._open_requests = 0
        self._window_ends = 0.0
        self._calls_in_window: Counter[str] = Counter()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] in _PROBES:
            return await self._app(scope, receive, send)
        body = _BoundedBody(scope, receive, self._settings)
        if refusal := body.refuse_declared_size() or self._refuse_rate(scope) or self._refuse_crowd():
            return await refusal(scope, receive, send)
        self._open_requests += 1
        try:
            await self._app(scope, body.receive, send)
        finally:
            self._open_requests -= 1

    def _refuse_rate(self, scope: Scope) -> Response | None:
        """The detect-only key is the one that is handed out, so it is counted by address."""
        limit = self._settings.max_requests_per_minute
        if limit is None or scope["state"]["access"] != "detect":
            return None
        now = time.monotonic()
        if now >= self._window_ends:
            self._window_ends, self._calls_in_window = now + _RATE_WINDOW_SECONDS, Counter()
        address = scope["client"][0] if scope.get("client") else ""
        self._calls_in_window[address] += 1
        if self._calls_in_window[address] <= limit:
            return None
        wait = math.ceil(self._window_ends - now)
        detail = f"This address has made more than {limit} requests in a minute. Try again in {wait} s."
        return problem(429, "too_many_requests", detail, {"Retry-After": str(wait)})

    def _refuse_crowd(self) -> Response | None:
        if self._open_requests < self._settings.max_open_requests:
            return None
        return problem(503, "overloaded", "Too many requests are open at once. Try again shortly.")


class _BoundedBody:
    """Starlette's own limit answers in plain text, which names neither the limit nor its setting."""

    def __init__(self, scope: Scope, receive: Receive, settings: Settings) -> None:
        action = scope["path"].rpartition("/")[2] if scope["method"] == "POST" else ""
        self._setting = _BODY_LIMITS.get(action, "max_json_bytes")
        self._limit: int = getattr(settings, self._setting)
        self._patience = settings.max_stall_seconds
        self._declared = int(Headers(scope=scope).get("content-length", 0))
        self._receive = receive
        self._received = 0
        self._complete = False

    def refuse_declared_size(self) -> Response | None:
        return problem(413, "too_large", self._too_large()) if self._declared > self._limit else None

    async def receive(self) -> Message:
        if self._complete:  # an event stream now waits for its client to leave, however long that takes
            return await self._receive()
        try:
            async with asyncio.timeout(self._patience):
                message = await self._receive()
        except TimeoutError:
            detail = f"No more of the body came for {self._patience:g} s. Send it again."
            raise HTTPException(408, detail, {"Connection": "close"}) from None
        self._complete = not message.get("more_body", False)
        self._received += len(message.get("body", b""))
        if self._received > self._limit:
            raise HTTPException(413, self._too_large())
        return message

    def _too_large(self) -> str:
        return (
            f"The request's body is larger than {self._limit:,} bytes. "
            f"Send less at once, or raise LANDMARKD_{self._setting.upper()}."
        )
