"""Who may call what. With no key set, only this machine's own programs and the service's own page may."""

import base64
import hmac
import ipaddress
import re
from contextlib import suppress
from typing import Literal

from pydantic import SecretStr
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from app.api.errors import problem
from runtime.errors import Invalid
from runtime.settings import Settings

Access = Literal["full", "detect", "none"]

_OPEN = re.compile(r"(GET|HEAD) /(|web/.*|docs|docs/.*|openapi\.json|healthz|readyz|v1/access)")
_LABEL_STUDIO = re.compile(r"(GET|POST) /v1/models/[^/]+/label-studio(/health|/setup|/predict)?")
_DETECTING = re.compile(
    r"GET /(metrics|v1/models(/[^/]+)?)|POST /v1/(preview|models/[^/]+/(detect|candidates|track))"
    f"|{_LABEL_STUDIO.pattern}"
)
_EXPORTING = re.compile(r"GET /v1/models/[^/]+/file")
_LOCAL_HOST = re.compile(r"(([a-z0-9-]+\.)*localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?")
_PROXY_HEADERS = ("forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-real-ip")
_SET_A_KEY = "Set LANDMARKD_API_KEY to a long random text"


def has_keys(settings: Settings) -> bool:
    return bool(settings.api_key or settings.detect_key)


def require_safe_access(settings: Settings) -> None:
    """Refuse to start with settings that would let strangers in."""
    if not has_keys(settings) and not _is_loopback(settings.host):
        raise Invalid(f"Other machines can reach '{settings.host}', so a key is needed. {_SET_A_KEY}.")
    if not has_keys(settings) and "*" in settings.cors_origins:
        raise Invalid(f"LANDMARKD_CORS_ORIGINS=* lets every web site in, so a key is needed. {_SET_A_KEY}.")
    if settings.api_key and settings.api_key == settings.detect_key:
        raise Invalid("LANDMARKD_DETECT_KEY is the same as LANDMARKD_API_KEY, and would give full access.")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class AccessMiddleware:
    """Refuses before any body is read, and leaves the caller's `Access` in `request.state.access`."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._origins = settings.cors_origins
        self._stores_nothing = bool(settings.models)
        grants: dict[Access, SecretStr | None] = {"full": settings.api_key, "detect": settings.detect_key}
        self._keys = {access: key.get_secret_value().encode() for access, key in grants.items() if key}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers, call = Headers(scope=scope), f"{scope['method']} {scope['path']}"
        if self._keys:
            access = self._access_of(_offered_key(headers, call))
            refusal = _refuse_route(access, call)
        else:
            access, refusal = "full", self._refuse_stranger(headers)
        if self._stores_nothing:
            refusal = refusal or _refuse_storage(call)
        scope.setdefault("state", {})["access"] = access
        await (refusal or self._app)(scope, receive, send)

    def _access_of(self, offered: bytes) -> Access:
        for access, key in self._keys.items():
            if hmac.compare_digest(offered, key):
                return access
        return "none"

    def _refuse_stranger(self, headers: Headers) -> Response | None:
        """Loopback alone is no protection: browsers and proxies bring strangers' requests to it."""
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        if not _LOCAL_HOST.fullmatch(host):  # a site can point its own name at this machine
            detail = f"With no key, the service answers to localhost only, not to '{host}'. {_SET_A_KEY}."
            return problem(403, "host_not_allowed", detail)
        if any(name in headers for name in _PROXY_HEADERS):
            return problem(403, "proxy_not_allowed", f"Behind a proxy, a key is needed. {_SET_A_KEY}.")
        if origin is not None and origin != f"http://{host}" and origin not in self._origins:
            detail = f"Pages of '{origin}' may not call the service. Add it to LANDMARKD_CORS_ORIGINS."
            return problem(403, "origin_not_allowed", detail)
        return None


def _offered_key(headers: Headers, call: str) -> bytes:
    scheme, _, offered = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic" and _LABEL_STUDIO.fullmatch(call):  # it can only send a password
        with suppress(ValueError):
            return base64.b64decode(offered).partition(b":")[2]
    return offered.strip().encode("latin-1") if scheme.lower() == "bearer" else b""


def _refuse_route(access: Access, call: str) -> Response | None:
    """Whatever is not listed needs the full key, so a new route is closed until someone opens it."""
    if access == "full" or _OPEN.fullmatch(call):
        return None
    if access == "none":
        detail = "The key is missing or wrong. Send it as 'Authorization: Bearer KEY'."
        return problem(401, "unauthorized", detail, {"WWW-Authenticate": "Bearer"})
    if _DETECTING.fullmatch(call):
        return None
    return problem(403, "forbidden", f"The detect-only key may not {call}. Use the full key.")


def _refuse_storage(call: str) -> Response | None:
    if any(calls.fullmatch(call) for calls in (_DETECTING, _OPEN, _EXPORTING)):
        return None
    detail = f"This service only runs the files that --model gave it, and stores nothing. It has no {call}."
    return problem(404, "models_only", detail)
