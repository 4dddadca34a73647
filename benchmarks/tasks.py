"""Measuring each subject in a process of its own, so that no failure stops the others."""

import json
import os
import resource
import signal
import time
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from multiprocessing import get_context
from multiprocessing.connection import wait
from pathlib import Path
from unittest.mock import patch

from benchmarks.run import Part, Run, Stage
from runtime.process import configure_process
from runtime.settings import Settings, usable_cores

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1")


@dataclass(frozen=True)
class Task:
    run: Run
    name: str  # of the part
    part: Part
    subject: str

    def __str__(self) -> str:
        return f"{self.name}: {self.subject}"

    @property
    def result_file(self) -> Path:
        return self.run.result_file(self.name, self.subject)

    def __call__(self) -> None:
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that its services are stopped
        if self.part.stage is not Stage.TIMING:
            configure_process(Settings())
        figures = json.dumps(self.part.measure(self.run, self.subject))
        rounded = json.loads(figures, parse_float=lambda text: float(f"{float(text):.5g}"))
        write_whole(self.result_file, json.dumps(rounded).encode())


def write_whole(path: Path, content: bytes) -> None:
    """A file that is there counts as done, so none may be there in part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    (unfinished := path.with_suffix(".part")).write_bytes(content)
    unfinished.replace(path)


def children_cpu_seconds() -> float:
    """Of those that have ended."""
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def carry_out(tasks: Sequence[Task]) -> Iterator[tuple[Task, bool, str]]:
    """Each task as it ends, whether it succeeded, and how long it took."""
    for stage in Stage:
        alone, own = stage is Stage.TIMING, [task for task in tasks if task.part.stage is stage]
        with patch.dict(os.environ, {} if alone else _ONE_THREAD):
            yield from _side_by_side(deque(own), 1 if alone else usable_cores())


def _side_by_side(waiting: deque[Task], most: int) -> Iterator[tuple[Task, bool, str]]:
    running = {}
    try:
        while waiting or running:
            while waiting and len(running) < most:
                (process := get_context("spawn").Process(target=(task := waiting.popleft()))).start()
                running[process.sentinel] = process, task, time.perf_counter()
            process, task, started = running.pop(wait(list(running))[0])
            before = children_cpu_seconds()
            process.join()
            cost = f"{time.perf_counter() - started:.0f} s, {children_cpu_seconds() - before:.0f} of CPU"
            yield task, process.exitcode == 0, cost
    finally:
        for process, _, _ in running.values():
            process.terminate()
