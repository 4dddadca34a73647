"""Workers that know only a service's addresses and key, behind a network that can be cut."""

import selectors
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from benchmarks.service import Command, Service


class Network:
    """Relays loopback ports. While it is cut nothing passes, and afterwards its connections are broken."""

    def __init__(self) -> None:
        self._whole = threading.Event()
        self._whole.set()

    @contextmanager
    def cut(self) -> Iterator[None]:
        self._whole.clear()
        try:
            yield
        finally:
            self._whole.set()

    @contextmanager
    def port_to(self, address: Callable[[], Any]) -> Iterator[int]:
        """`address` gives a host and port, or the path of a unix socket."""

        def accept() -> None:
            with suppress(OSError):
                while True:
                    threading.Thread(
                        target=self._relay, args=(listener.accept()[0], address), daemon=True
                    ).start()

        with socket.create_server(("127.0.0.1", 0)) as listener:
            threading.Thread(target=accept, daemon=True).start()
            yield listener.getsockname()[1]

    def _relay(self, near: socket.socket, address: Callable[[], Any]) -> None:
        with near, suppress(OSError, IndexError, KeyError, psutil.Error), selectors.DefaultSelector() as ends:
            near.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            with socket.socket(socket.AF_UNIX if isinstance(to := address(), str) else socket.AF_INET) as far:
                far.connect(to)
                if far.family == socket.AF_INET:
                    far.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                ends.register(near, selectors.EVENT_READ, (near, far))
                ends.register(far, selectors.EVENT_READ, (far, near))
                while True:
                    source, target = ends.select()[0][0].data
                    if not self._whole.is_set() or not (block := source.recv(2**20)):
                        break
                    target.sendall(block)
                self._whole.wait()


@contextmanager
def remote_workers(service: Service, folder: Path, network: Network, **settings: Any) -> Iterator[Command]:
    """`folder` is their own, and all that they have."""
    with (
        network.port_to(lambda: ("127.0.0.1", service.port)) as api,
        network.port_to(lambda: service.redis_url.removeprefix("unix://")) as redis,
    ):
        addresses = {"url": f"http://127.0.0.1:{api}", "redis_url": f"redis://127.0.0.1:{redis}"}
        with Command("worker", folder, **addresses | settings) as workers:
            yield workers
