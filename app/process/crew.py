"""Forked processes that run a private service's detect jobs.

Threads would take turns at Python's lock. And while the service imports its API, the crew imports the models.
"""

import gc
import importlib
import os
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, Pipe
from queue import LifoQueue
from typing import NoReturn

import cv2
import numpy as np

from models.inference.session import has_gpu
from runtime.settings import Settings
from store.bucket.contents import use_bucket
from worker.runner import StepRunner, step_runner


@contextmanager
def crew(settings: Settings) -> Iterator[StepRunner]:
    """Enter before any thread starts. The step of a process that has ended is run in this one."""
    run_here = step_runner(settings)
    if sys.platform != "linux" or settings.inference_threads == 1:  # macOS's libraries do not survive a fork
        yield run_here
        return
    ours, theirs = zip(*(Pipe() for _ in range(settings.inference_threads)), strict=True)
    if not (leader := os.fork()):
        _close(*ours)
        _lead(settings, list(theirs))
    os.setpgid(leader, leader)
    _close(*theirs)
    idle: LifoQueue[Connection] = LifoQueue()  # the last one used has the model loaded
    for connection in ours:
        idle.put(connection)

    def run(job_id: str, index: int) -> None:
        connection = idle.get()
        try:
            connection.send((job_id, index))
            connection.recv()
        except (EOFError, OSError):
            run_here(job_id, index)
        finally:
            idle.put(connection)

    try:
        yield run
    finally:
        os.killpg(leader, signal.SIGKILL)


def _lead(settings: Settings, connections: list[Connection]) -> NoReturn:
    try:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # that pipe must close with the service
        if not has_gpu():  # which threads share better
            _import_models()
            use_bucket(settings)
            gc.freeze()
            gc.enable()
            while len(connections) > 1 and os.fork():
                connections.pop().close()
            _close(*connections[:-1])
            _work(connections[-1], step_runner(settings))
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(0)


def _import_models() -> None:
    """With the kernels that every landmark model runs."""
    from models.geometry.pyramid import Pyramid
    from models.landmarks.refine.refiner import DETAIL

    for module in ("av", "models.tracking.recording", "models.landmarks.locators"):
        importlib.import_module(module)
    cv2.setNumThreads(1)  # a pool of them would not survive the fork
    DETAIL.describe(Pyramid(np.zeros((1, 1), np.uint8)), np.eye(3), np.zeros((1, 2)))


def _work(connection: Connection, run: StepRunner) -> None:
    """Until the service ends."""
    with suppress(EOFError, ConnectionError):
        while True:
            run(*connection.recv())
            connection.send(None)


def _close(*connections: Connection) -> None:
    for connection in connections:
        connection.close()
