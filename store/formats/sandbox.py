"""A process of its own for a library that a damaged file can crash, stall or make greedy."""

import os
import pickle
import resource
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import ParamSpec, Self, TypeVar

from runtime.errors import Refusal
from store.formats.records import Unreadable

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_MOST_MEMORY = 4 * 2**30
CPU_SECONDS = 30  # for one call


class Sandbox:
    """Starts with the first call, and serves the later ones too. Use it in a `with` block."""

    _process: subprocess.Popen[bytes] | None = None

    def call(
        self, function: Callable[Arguments, Result], *arguments: Arguments.args, **named: Arguments.kwargs
    ) -> Result:
        """`function` is one of a module. Its refusals are raised here."""
        self._process = process = self._process or _start()
        assert process.stdin and process.stdout
        try:
            pickle.dump((CPU_SECONDS, function, arguments, named), process.stdin)
            process.stdin.flush()
            outcome = pickle.load(process.stdout)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            self.__exit__()
            raise Unreadable("it is damaged: reading it crashed, or took too much time or memory.") from None
        if isinstance(outcome, Refusal):
            raise outcome
        return outcome

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if process := self._process:
            self._process = None
            with suppress(BrokenPipeError), process:
                process.kill()


def _start() -> subprocess.Popen[bytes]:
    """It gets no key or other secret of ours."""
    libraries = {name: value for name, value in os.environ.items() if name.endswith("LIBRARY_PATH")}
    settings = {
        "PYTHONPATH": os.pathsep.join(sys.path),
        "OPENBLAS_NUM_THREADS": "1",
        "HDF5_PLUGIN_PRELOAD": "::",
    }
    command = [sys.executable, "-P", "-m", __name__]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=libraries | settings)


def _serve() -> None:
    with suppress(ValueError, OSError):  # the limit is lower already, or the system has none
        resource.setrlimit(resource.RLIMIT_DATA, (_MOST_MEMORY, _MOST_MEMORY))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    while True:
        seconds, function, arguments, named = pickle.load(sys.stdin.buffer)
        signal.setitimer(signal.ITIMER_PROF, seconds)  # its signal ends the process
        try:
            outcome = function(*arguments, **named)
        except Refusal as refusal:
            outcome = refusal
        pickle.dump(outcome, sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    with suppress(EOFError, BrokenPipeError):  # the caller has gone
        _serve()
