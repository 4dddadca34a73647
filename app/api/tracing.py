"""Gives each request an id, a line in the log and a place in the latency histogram."""

import asyncio
import logging
import re
import secrets
import sys
import time
from http import HTTPMethod, HTTPStatus

from prometheus_client import Histogram
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api.errors import problem
from runtime.logs import log_context

_CLIENT_LEFT = 499  # as nginx logs it
_USABLE_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)
_JOB_ADDRESS = re.compile(r"/v1/(jobs|steps)/(?P<job_id>\w+)")

logger = logging.getLogger(__name__)


class TracingMiddleware:
    def __init__(self, app: ASGIApp, latency: Histogram) -> None:
        self._app = app
        self._latency = latency
        self._on_terminal = sys.stderr.isatty()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started = time.perf_counter()
        offered = Headers(scope=scope).get("x-request-id", "")
        request_id = offered if _USABLE_ID.fullmatch(offered) else secrets.token_hex(8)
        status, subject = None, scope["path"]

        async def send_with_id(message: Message) -> None:
            nonlocal status, subject
            if message["type"] == "http.response.start":
                status = message["status"]
                if status == HTTPStatus.ACCEPTED:  # the job that this request has made
                    subject = Headers(raw=message["headers"]).get("location", subject)
                message["headers"] = [*message["headers"], (b"x-request-id", request_id.encode())]
            await send(message)

        with log_context(request_id=request_id):
            try:
                await self._app(scope, receive, send_with_id)
            except ClientDisconnect:
                pass
            except Exception:
                logger.exception("The request failed")
                if status is None:
                    detail = f"The service failed on this request. Its log has the cause, under {request_id}."
                    await problem(500, "internal_error", detail)(scope, receive, send_with_id)
            job = _JOB_ADDRESS.match(subject)
            with log_context(**job.groupdict() if job else {}):
                await self._record(scope, status or _CLIENT_LEFT, time.perf_counter() - started)

    async def _record(self, scope: Scope, status: int, seconds: float) -> None:
        # Labels come from short fixed lists, or callers could grow the metrics without end.
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
        route = getattr(scope.get("route"), "path", "other")
        self._latency.labels(method, route, status).observe(seconds)
        await asyncio.sleep(0)  # uvloop sends the reply only now, and it need not wait for the log

        # Headers and queries may hold keys, so they stay out. Probes and workers would drown the rest,
        # and on a terminal the page's own calls would bury the instructions of the start.
        is_probe = status < 400 and (
            not scope["path"].startswith("/v1/") or scope["path"].startswith("/v1/steps")
        )
        is_routine = is_probe or (self._on_terminal and status < 500)
        with log_context(method=method, path=scope["path"], status=status, ms=round(1000 * seconds, 1)):
            logger.log(logging.DEBUG if is_routine else logging.INFO, "request")
