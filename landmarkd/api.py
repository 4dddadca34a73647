"""Calls to the HTTP API, with its problem documents raised as errors."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import IO, TYPE_CHECKING, Any
from urllib.parse import quote, unquote

from landmarkd.errors import Error, NotFound, Unreachable
from landmarkd.feedback import Feedback
from landmarkd.private import PrivateService

if TYPE_CHECKING:  # it takes longer to import than all the rest, so it waits for the first connection
    import httpx

_LOOPBACK = re.compile(r"http://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?(/|$)")


class Api:
    """A path is given part by part, after /v1. Query parameters that are None are left out."""

    def __init__(
        self, url: str, key: str | None, feedback: Feedback, private: PrivateService | None = None
    ) -> None:
        self.url = (url if "://" in url else f"http://{url}").rstrip("/")
        self.feedback, self.private, self._key = feedback, private, key
        self._clients = {os.getpid(): self._new_client()}

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy in another process connects anew, and leaves a private service to its owner."""
        return Api, (self.url, self._key, self.feedback)

    def call(self, method: str, *path: str, **request: Any) -> Any:
        """The JSON reply. `request` is as httpx takes it: params, json, content, files, headers."""
        with self.open(method, *path, **request) as response:
            return response.json() if response.read() else None

    def download(self, file: IO[bytes], *path: str, **params: Any) -> None:
        """With no time limit: the service writes a file whole, perhaps a long video, before it answers."""
        with self.open("GET", *path, params=params, timeout=None) as response:
            file.writelines(response.iter_bytes())
            self.feedback.warn(*map(unquote, response.headers.get_list("landmarkd-warning")))

    @contextmanager
    def open(self, method: str, *path: str, **request: Any) -> Iterator["httpx.Response"]:
        """A successful reply whose body has not been read."""
        from httpx import TransportError

        if self._http.is_closed:
            raise Error("The connection is closed. Work inside its `with` block, or connect again.", "closed")
        address = "/".join((self.url, "v1", *(quote(part, safe="@", errors="replace") for part in path)))
        params = without_none(request.pop("params", {})) or None
        try:
            with self._http.stream(method, address, params=params, **request) as response:
                if not response.is_success:
                    raise _as_error(response)
                yield response
        except TransportError as error:
            ending = self.private and self.private.ending()
            detail = ending or f"{self._http.base_url.netloc.decode()} does not answer: {error}"
            raise Unreachable(detail, "unreachable", HTTPStatus.SERVICE_UNAVAILABLE) from error

    def close(self) -> None:
        self._http.close()
        if self.private:
            self.private.stop()

    @property
    def _http(self) -> "httpx.Client":
        """One for each process: forks that shared a connection would read each other's replies."""
        if (pid := os.getpid()) not in self._clients:
            self._clients[pid] = self._new_client()
        return self._clients[pid]

    def _new_client(self) -> "httpx.Client":
        import httpx

        is_local = _LOOPBACK.match(self.url) is not None
        try:
            return httpx.Client(
                base_url=self.url,
                headers={"Authorization": f"Bearer {self._key.strip()}"} if self._key else {},
                timeout=None if self.private else httpx.Timeout(600, connect=10),
                trust_env=not is_local,  # a proxy could not reach it
                verify=not is_local,  # it speaks no TLS, and loading the certificates takes long
            )
        except (httpx.InvalidURL, UnicodeError) as error:
            raise Error(f"The URL or the key cannot be used: {error}", "bad_url") from error


def without_none(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _as_error(response: "httpx.Response") -> Error:
    response.read()
    status = response.status_code
    try:
        problem = response.json()
        kind = NotFound if status == HTTPStatus.NOT_FOUND else Error
        return kind(problem["detail"], problem["code"], status, problem.get("file"), problem.get("kinds", ()))
    except (ValueError, KeyError, TypeError):  # from a proxy, or some other server
        return Unreachable(f"{response.url.path} answered {status}.", "unreachable", status)
