"""A service of this process's own, as a child. `app.process.private` is the other end."""

import importlib
import json
import os
import secrets
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from weakref import WeakSet

from landmarkd.errors import Error, Unreachable

_INSTALLATION = Path(__file__).parents[1]
_SECONDS_TO_STOP = 10


class PrivateService:
    """Serves on loopback under a key that only this process knows.

    It ends when its standard input closes, which the system sees to however this process ends.
    A forked copy of this process may use it, but neither stops it nor keeps it alive.
    """

    def __init__(self, data_dir: str | os.PathLike[str] | None) -> None:
        self.key = secrets.token_urlsafe()
        # With -P, this puts our packages before a models/ or app/ of the user's own.
        search_path = filter(None, (str(_INSTALLATION), os.environ.get("PYTHONPATH")))
        environment = {"PYTHONPATH": os.pathsep.join(search_path), "LANDMARKD_API_KEY": self.key}
        if data_dir is not None:
            environment["LANDMARKD_DATA_DIR"] = os.fspath(data_dir)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "app.process.private"],
            env=os.environ | environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # Ctrl-C, or a notebook's interrupt, stops a call and not the service
        )
        self._owner = os.getpid()
        _started.add(self)
        try:
            importlib.import_module("httpx")  # while the service starts
            self.url = self._await_address()
        except BaseException:
            self._process.kill()
            self.stop()
            raise

    @property
    def pid(self) -> int:
        return self._process.pid

    def ending(self) -> str | None:
        """How the service has ended, if it has. Only its owner can tell."""
        if os.getpid() != self._owner:
            return None
        try:
            status = self._process.wait(1)
        except subprocess.TimeoutExpired:
            return None
        if status == -signal.SIGKILL:
            return "The private service was killed, as happens when memory runs out."
        return f"The private service has ended, with status {status}. Its messages are on standard error."

    def stop(self) -> None:
        if os.getpid() != self._owner:
            return
        if self._process.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                self._process.communicate(b"\n", _SECONDS_TO_STOP)
        self._process.kill()
        with self._process:
            pass

    def _let_go(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()

    def _await_address(self) -> str:
        assert self._process.stdout
        if not (line := self._process.stdout.readline()):
            raise Unreachable(self.ending() or "The private service did not start.", "unreachable", 503)
        greeting = json.loads(line)
        if "url" not in greeting:
            raise Error(greeting["detail"], greeting["code"])
        return greeting["url"]


def _after_fork() -> None:
    for service in _started:
        service._let_go()


_started: WeakSet[PrivateService] = WeakSet()
if hasattr(os, "register_at_fork"):  # not on Windows, where the client can still reach a service
    os.register_at_fork(after_in_child=_after_fork)
