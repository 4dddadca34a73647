"""`serve` and `worker`: which processes run, and what they are told."""

import os
import re
import secrets
import signal
import socket
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path

from pydantic import SecretStr
from redis import RedisError

from app.api.access import require_safe_access
from app.process.data_folder import prepare_data_folder
from app.process.redis_server import check_redis, redis_command
from app.process.supervisor import Child, Supervisor
from runtime.errors import Invalid
from runtime.settings import Settings
from worker.housekeeping import keep_house
from worker.steps import CutOff
from worker.tickets import Tickets


def serve(settings: Settings, on_ready: Callable[[str], None]) -> None:
    """Run the API, the workers and, if none is given, a private Redis. `on_ready` is given the API's URL."""
    require_safe_access(settings)
    settings = settings.model_copy(update={"url": None})  # it may be set for the command line
    _prepare(settings)
    with _listen(settings) as listener, _runtime_folder() as runtime:
        host, port = listener.getsockname()[:2]
        settings = settings.model_copy(update={"port": port})
        children = []
        if settings.redis_url is None:
            children.append(Child("redis", redis_command(runtime)))
            settings = settings.model_copy(update={"redis_url": SecretStr(f"unix://{runtime}/redis")})
        # The socket stays open here, so connections wait while an API process restarts.
        api = [*_python("app.process.server"), str(listener.fileno())]
        children += [Child("api", api, [listener.fileno()]) for _ in range(settings.api_processes)]
        threading.Thread(target=_announce, args=(_url(host, port), on_ready), daemon=True).start()
        _supervise(settings, children, runtime)


def serve_files(settings: Settings, on_ready: Callable[[str], None]) -> None:
    """Serve `settings.models` from this one process. It listens only once each of them has answered."""
    require_safe_access(settings)
    settings = settings.model_copy(update={"api_processes": 1, "redis_url": None})
    from app.api.main import create_app
    from app.api.warm_up import prove_models
    from app.process.server import create_server

    app = create_app(settings)
    app.state.inference.prepare(lambda: prove_models(app.state.models, app.state.model_cache))
    # Uvicorn raises the signal again once it has stopped, and that is no failure.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with _listen(settings) as listener, suppress(KeyboardInterrupt):
        on_ready(_url(*listener.getsockname()[:2]))
        create_server(app).run([listener])


def work(settings: Settings) -> None:
    """Run workers for a service, through its `url` or else in its data folder."""
    if settings.redis_url is None:
        raise Invalid("A worker needs the service's Redis. Set REDIS_URL, for `landmarkd serve` too.")
    _prepare(settings)
    if settings.url:
        from worker.remote import RemoteDesk

        with suppress(CutOff):  # it may yet come up
            RemoteDesk(settings).check()
    with _runtime_folder() as runtime:
        _supervise(settings, [], runtime)


def _prepare(settings: Settings) -> None:
    """Say once what would otherwise stop every child at each restart."""
    if settings.redis_url:
        check_redis(settings.redis_url.get_secret_value())
    prepare_data_folder(settings)


def _supervise(settings: Settings, children: list[Child], runtime: Path) -> None:
    assert settings.redis_url
    tickets = Tickets(settings.redis_url.get_secret_value())
    # Containers may share both their host's name and their process ids.
    crew = re.sub(r"[^\w.-]", "-", f"{socket.gethostname()}-{secrets.token_hex(3)}")

    def bury(pid: int, ending: str) -> None:
        with suppress(RedisError):
            tickets.bury(f"{crew}-{pid}", ending)

    if not settings.url:
        threading.Thread(target=keep_house, args=(settings, tickets), daemon=True).start()
    command = [*_python("worker.process"), crew]
    workers = [Child("worker", command, on_death=bury) for _ in range(settings.workers)]
    environment = {**os.environ, **_as_variables(settings), "PROMETHEUS_MULTIPROC_DIR": str(runtime)}
    Supervisor([*children, *workers], environment, runtime).run()


def _as_variables(settings: Settings) -> dict[str, str]:
    """Settings reach the children by the environment, since `ps` would show secrets in a command."""
    variables = {}
    for name, value in settings:
        if isinstance(value, SecretStr):
            value = value.get_secret_value()
        if isinstance(value, tuple):
            value = ",".join(value)
        variables[f"LANDMARKD_{name.upper()}"] = "" if value in (None, {}) else str(value)
    return variables


def _python(module: str) -> list[str]:
    # -P: the working folder may have a models/ or app/ of the user's own.
    return [sys.executable, "-P", "-X", "faulthandler", "-m", module]


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except OSError as error:
        raise Invalid(
            f"Cannot listen on {settings.host} port {settings.port} ({error.strerror}). "
            "Choose another --host or --port."
        ) from error


@contextmanager
def _runtime_folder() -> Iterator[Path]:
    """Private to this user, for Redis's socket and the metrics of the API processes.

    In memory if possible, since the metrics are mapped files and a full disk would kill their process.
    The path must be short, or no socket can be bound to it.
    """
    parent = next((path for path in ("/dev/shm", "/tmp") if os.access(path, os.W_OK)), None)
    with tempfile.TemporaryDirectory(prefix="landmarkd-", dir=parent) as folder:
        yield Path(folder)


def _url(host: str, port: int) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _announce(url: str, on_ready: Callable[[str], None]) -> None:
    """The request waits in the socket's backlog until an API process is up."""
    while True:
        with suppress(OSError), closing(HTTPConnection(url.removeprefix("http://"))) as connection:
            connection.request("GET", "/healthz")
            connection.getresponse().read()
            break
        time.sleep(0.1)
    on_ready(url)
