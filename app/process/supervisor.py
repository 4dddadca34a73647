"""Keeps child processes running, and leaves none behind however it ends itself."""

import logging
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

_POLL_SECONDS = 0.1
_SECONDS_BETWEEN_STARTS = 1.0
_SECONDS_TO_STOP = 8.0
# Its input closes when the supervisor dies, even by SIGKILL. It then kills the children's process group.
_GUARD = 'read _; rm -rf "$1"; kill -KILL 0'

logger = logging.getLogger(__name__)


@dataclass
class Child:
    role: str
    command: Sequence[str]
    sockets: Sequence[int] = ()
    on_death: Callable[[int, str], None] | None = None  # given its process id, and how it ended
    process: subprocess.Popen[bytes] | None = field(default=None, init=False)
    started_at: float = field(default=-_SECONDS_BETWEEN_STARTS, init=False)


class Supervisor:
    def __init__(self, children: Sequence[Child], environment: Mapping[str, str], runtime: Path) -> None:
        """Children start in order and stop in reverse. `runtime` is a folder to remove if we are killed."""
        guard = Child("guard", ["/bin/sh", "-c", _GUARD, "landmarkd-guard", str(runtime)])
        self._children = [guard, *children]
        self._environment = environment
        self._group = 0

    def run(self) -> None:
        """Until Ctrl-C, SIGTERM or the terminal's closing."""
        stop = threading.Event()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                signal.signal(number, lambda *_: stop.set())
        try:
            while not stop.is_set():
                for child in self._children:
                    self._tend(child)
                time.sleep(_POLL_SECONDS)
        finally:
            guard, *others = self._children
            self._stop([child for child in others if child.role != "redis"])
            self._stop(others)
            self._stop([guard])

    def _tend(self, child: Child) -> None:
        if child.process is not None and (status := child.process.poll()) is not None:
            how = _describe(status)
            logger.warning("The %s process %d %s. Restarting it.", child.role, child.process.pid, how)
            if child.on_death:
                child.on_death(child.process.pid, how)
            child.process = None
        if child.process is None and time.monotonic() - child.started_at >= _SECONDS_BETWEEN_STARTS:
            self._start(child)

    def _start(self, child: Child) -> None:
        # A group of their own also keeps Ctrl-C from reaching the children out of order.
        group = self._group if any(other.process for other in self._children) else 0
        child.started_at = time.monotonic()
        child.process = subprocess.Popen(
            child.command,
            env=self._environment,
            stdin=subprocess.PIPE,
            pass_fds=child.sockets,
            process_group=group,
        )
        self._group = group or child.process.pid
        logger.info("Started the %s process %d", child.role, child.process.pid)

    @staticmethod
    def _stop(children: Sequence[Child]) -> None:
        processes = [child.process for child in children if child.process]
        for process in processes:
            process.terminate()
        deadline = time.monotonic() + _SECONDS_TO_STOP
        for process in processes:
            try:
                process.wait(max(deadline - time.monotonic(), 0))
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


def _describe(status: int) -> str:
    if status == -signal.SIGKILL:
        return "was killed by SIGKILL, as happens when memory runs out"
    return (
        f"was ended by signal {-status} ({signal.strsignal(-status)})"
        if status < 0
        else f"exited with status {status}"
    )
