"""Which workers are alive, and what ended those that are not. Each holds a lock on a file of its name."""

import os
import socket
import time
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from runtime.settings import Settings
from store.files import is_locked, locked

_SECONDS_REMEMBERED = 3600


def worker_name(pid: int | None = None) -> str:
    return f"{socket.gethostname()}-{pid or os.getpid()}"


def present(settings: Settings) -> AbstractContextManager[None]:
    path = _folder(settings) / worker_name()
    path.unlink(missing_ok=True)  # a restarted container reuses process ids
    return locked(path)


def live_workers(settings: Settings) -> int:
    """Counts all that share the data folder, on any machine."""
    return sum(map(is_locked, _folder(settings).glob("*")))


def record_end(settings: Settings, pid: int, how: str) -> None:
    with suppress(OSError):
        (_folder(settings) / worker_name(pid)).write_text(how)


def how_it_ended(settings: Settings, name: str) -> str:
    with suppress(OSError):
        if how := (_folder(settings) / name).read_text():
            return how
    return "was killed, perhaps for want of memory"


def forget_the_dead(settings: Settings) -> None:
    for path in _folder(settings).glob("*"):
        with suppress(FileNotFoundError):
            if time.time() - path.stat().st_mtime > _SECONDS_REMEMBERED and not is_locked(path):
                path.unlink()


def _folder(settings: Settings) -> Path:
    return settings.data_dir / "workers"
