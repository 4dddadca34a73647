"""Requests on two cores against one, and jobs on two workers against one."""

import math
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import cv2
import numpy as np

from benchmarks.commands import command_line
from benchmarks.load import MODEL, on_cores, press
from benchmarks.run import Figures, Run
from benchmarks.service import Command, Service, wait_until
from models.arrays import Image

CLIENTS, SECONDS = 8, 4
BATCH = 2000  # images
PHOTOS, PHOTO_PIXELS = 3, 24e6
SENSOR_NOISE = 3  # grey levels; an enlarged image is otherwise far quicker to decode than a real photo


def by_cores(run: Run, subject: str) -> Figures:
    """Requests a second, on a set's test images or, if the subject says more, on enlarged ones."""
    name, *enlarged = subject.split()
    data, rates = run.data(name), []
    if enlarged:
        images = [_as_photo(example.load()) for example in data.test[:PHOTOS]]
    else:
        images = [data.path_of(example).read_bytes() for example in data.test]
    with command_line(model=run.model_file(name)) as command:
        for cores in (1, 2):
            with on_cores(cores), Service(command.folder / "data", workers=0) as service:
                service.wait_until_idle()
                rates.append(press(service, images, CLIENTS, SECONDS).rate)
    return {"features": run.description(name).features, "rates": rates}


def by_workers(run: Run, subject: str) -> Figures:
    """Images or frames a second of one job, from its submission. The subject is a set and a kind of job."""
    name, kind = subject.split(maxsplit=1)
    if kind == "video":
        files = {"clip.mp4": (run.folders[name] / "clip.mp4").read_bytes()}
    else:
        images = [path.read_bytes() for path in sorted(run.folders[name].glob("images/*.jpg"))]
        # Bytes past a JPEG's end give each a checksum of its own.
        files = {f"{n}.jpg": images[n % len(images)] + b"%d" % n for n in range(BATCH)}
    rates = []
    with command_line(model=run.model_file(name)) as command:
        for workers in (1, 2):
            with _served(command.folder / "data", workers, "remote" in kind) as service:
                if not rates:
                    service.upload("inputs", files)
                videos = service.client.get("/v1/datasets/inputs/videos").json()
                service.wait_until_idle()
                started = time.perf_counter()
                service.run("detect", "inputs", MODEL)
                rates.append((videos[0]["frames"] if videos else BATCH) / (time.perf_counter() - started))
    return {"features": run.description(name).features, "rates": rates}


@contextmanager
def _served(data: Path, workers: int, remote: bool) -> Iterator[Service]:
    """Remote workers start with an empty cache, so they fetch every image."""
    with ExitStack() as started:
        service = started.enter_context(Service(data, workers=0 if remote else workers, api_processes=1))
        if remote:
            folder = Path(started.enter_context(tempfile.TemporaryDirectory()), "far")
            addresses = {"url": service.url, "redis_url": service.redis_url}
            far = started.enter_context(Command("worker", folder, workers=workers, **addresses))
            wait_until(lambda: service.client.get("/readyz").json()["workers"] == workers)
            far.wait_until_idle()
        yield service


def _as_photo(image: Image) -> bytes:
    scale = math.sqrt(PHOTO_PIXELS / math.prod(image.shape[:2]))
    large = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
    noise = cv2.randn(np.empty(large.shape, np.int8).reshape(len(large), -1), 0, SENSOR_NOISE)
    noisy = cv2.add(large, noise.reshape(large.shape), dtype=cv2.CV_8U)
    return cv2.imencode(".jpg", noisy, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()
