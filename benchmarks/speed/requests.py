"""One request at a time, beside the last release and dlib."""

import tempfile
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.commands import running
from benchmarks.harness import TRAINING_ROWS, take_turns
from benchmarks.load import MODEL, Client
from benchmarks.rival import trained_dlib
from benchmarks.run import PROJECT, Figures, Run
from benchmarks.service import Service
from models.arrays import Image
from models.detection import DetectOptions
from runtime.process import configure_process
from runtime.settings import Settings

REQUESTS = 60  # or the test images once, if those are more


def requests(run: Run, name: str) -> Figures:
    """Mean milliseconds by the clock on the set's test images, with `serve` as it comes."""
    data, features, calls = run.data(name), run.description(name).features, {}
    images = [data.path_of(example).read_bytes() for example in data.test]
    releases = {"ours": (PROJECT, "models")}
    if run.before and run.model_file(name, "before").exists():
        releases["before"] = run.before, "before"
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as started:
        for release, (code, shelf) in releases.items():
            with running(code):
                service = started.enter_context(Service(Path(scratch, release), workers=0))
            service.import_model(MODEL, run.model_file(name, shelf).read_bytes())
            service.wait_until_idle()
            calls[release] = partial(_ask, Client(service))
        if features == "gradient":
            configure_process(Settings())
            cv2.setNumThreads(1)
            started.enter_context(threadpool_limits(1))
            model, rival = run.model(name), trained_dlib(data.train[:TRAINING_ROWS], "shallow")
            calls["dlib"] = lambda image: rival.detect(_grey(image))
            calls["in_process"] = lambda image: model.detect(_grey(image), DetectOptions())
        turns = images * max(1, REQUESTS // len(images))
        take_turns(calls, turns[:5])
        return {"features": features, **take_turns(calls, turns, time.perf_counter)}


def _grey(content: bytes) -> Image:
    return cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_GRAYSCALE)


def _ask(client: Client, image: bytes) -> None:
    if (status := client.detect(image).status) != 200:
        raise RuntimeError(f"A request was answered with {status}")
