"""What browsers are told: which other sites may read replies, and that none may frame or embed them."""

from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from runtime.settings import Settings

_ALWAYS = [
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"DENY"),
    (b"referrer-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),  # an <img> sends no Origin to check
]
_ON_DATA = [*_ALWAYS, (b"content-security-policy", b"default-src 'none'")]  # users' text must never run
_READABLE = ("Content-Disposition", "ETag", "Location", "Retry-After", "Server-Timing", "X-Request-Id")


class BrowserMiddleware:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        if settings.cors_origins:
            self._app = CORSMiddleware(
                app, settings.cors_origins, allow_methods="*", allow_headers="*", expose_headers=_READABLE
            )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                added = _ON_DATA if scope["path"].startswith("/v1/") else _ALWAYS
                message["headers"] = [*message["headers"], *added]
            await send(message)

        await self._app(scope, receive, send_with_headers)
