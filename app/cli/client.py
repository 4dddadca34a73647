"""The command line's one way to the service: HTTP, to a server or to the API started in this process."""

import secrets
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote

import httpx
from pydantic import SecretStr, ValidationError

from runtime.errors import Refusal
from runtime.process import configure_process
from runtime.settings import Settings

_TIMEOUT = httpx.Timeout(600, connect=10)


@dataclass(frozen=True)
class Client:
    http: httpx.Client
    run_job: Callable[[str], object] | None = None  # for want of workers

    def call(self, method: str, *path: str, **request: Any) -> Any:
        """The JSON reply of /v1/<path>."""
        with self._reply(method, path, request) as response:
            return response.json() if response.read() else None

    def download(self, file: IO[bytes], *path: str, **params: Any) -> None:
        with self._reply("GET", path, {"params": params}) as response:
            file.writelines(response.iter_bytes())

    @contextmanager
    def _reply(self, method: str, path: tuple[str, ...], request: dict[str, Any]) -> Iterator[httpx.Response]:
        address = "/".join(("/v1", *(quote(part, safe="@", errors="replace") for part in path)))
        try:
            with self.http.stream(method, address, **request) as response:
                if not response.is_success:
                    raise _refusal(response)
                yield response
        except httpx.TransportError as error:
            raise Refusal(
                f"{self.http.base_url.netloc.decode()} does not answer: {error}", code="unreachable"
            ) from error


@contextmanager
def remote_client(url: str, key: str | None) -> Iterator[Client]:
    try:
        http = httpx.Client(
            base_url=url if "://" in url else f"http://{url}", headers=_bearer(key), timeout=_TIMEOUT
        )
    except (httpx.InvalidURL, UnicodeError) as error:
        raise Refusal(f"--url or --key cannot be used: {error}", code="bad_url") from error
    with http:
        yield Client(http)


@contextmanager
def local_client(data_dir: Path | None) -> Iterator[Client]:
    """Serves on loopback under a key that only this process knows, with no Redis."""
    key = secrets.token_urlsafe()
    settings = _local_settings(data_dir, key)
    configure_process(settings)

    import uvicorn

    from app.api.main import create_app
    from store.files import sweep
    from worker.runner import run_job

    sweep(settings.data_dir)
    server = uvicorn.Server(uvicorn.Config(create_app(settings), log_config=None, access_log=False))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        threading.Thread(target=server.run, args=([listener],), daemon=True).start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        # No TLS is spoken here, and loading the certificates would take longer than most commands.
        with httpx.Client(
            base_url=url, headers=_bearer(key), timeout=None, trust_env=False, verify=False
        ) as http:
            yield Client(http, lambda job_id: run_job(settings, job_id))


def _local_settings(data_dir: Path | None, key: str) -> Settings:
    try:
        settings = Settings(data_dir=data_dir) if data_dir else Settings()
    except ValidationError as error:
        fault = error.errors()[0]
        raise Refusal(
            f"LANDMARKD_{str(fault['loc'][0]).upper()}: {fault['msg']}.", code="bad_setting"
        ) from error
    return settings.model_copy(
        update={"api_key": SecretStr(key), "detect_key": None, "redis_url": None, "warm_up": False}
    )


def _bearer(key: str | None) -> dict[str, str]:
    return {"Authorization": f"Bearer {key.strip()}"} if key else {}


def _refusal(response: httpx.Response) -> Refusal:
    response.read()
    try:
        refusal = Refusal(response.json()["detail"], code=response.json()["code"])
    except (ValueError, KeyError, TypeError):  # from a proxy, or some other server
        refusal = Refusal(f"{response.url.path} answered {response.status_code}.", code="unreachable")
    refusal.status = response.status_code
    return refusal
