"""Very large photos and very many images, made by resizing a set's own."""

import multiprocessing
import re
import tempfile
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from benchmarks.harness import error_of, take_turns, use_one_core
from benchmarks.versus.scenes import resized
from benchmarks.versus.trial import Figures, Trial, train
from models.arrays import Image
from models.detection import DetectOptions
from models.examples import Example
from store.media.images import decode_image

LARGE, SMALL = 24e6, 320 * 240  # pixels
TRAINING_SETS = {"large": (LARGE, (10, 40)), "small": (SMALL, (200, 2000))}
PHOTOS = 10


def size(trial: Trial) -> Figures:
    model, names = trial.model, trial.data.names
    with tempfile.TemporaryDirectory() as folder:
        photos = _saved(trial.plain[:PHOTOS], LARGE, Path(folder) / "test")
        rivals = {
            "decode": lambda photo: photo.load(),
            "decode_and_detect": lambda photo: model.detect(photo.load(), DetectOptions()),
        }
        errors = {"error": error_of(model, photos), "original_error": error_of(model, trial.plain[:PHOTOS])}
        figures: Figures = {"photo": take_turns(rivals, photos) | errors}
        for kind, (pixels, counts) in TRAINING_SETS.items():
            saved = _saved(trial.data.train[: max(counts)], pixels, Path(folder) / kind)
            many = [replace(saved[n % len(saved)], name=f"{n}.jpg") for n in range(max(counts))]
            figures[kind] = [_in_new_process(many[:count], names) for count in counts]
    return figures


def _saved(examples: Sequence[Example], pixels: float, folder: Path) -> list[Example]:
    """As JPEG files, which are decoded as the service does."""
    folder.mkdir()
    copies = []
    for number, example in enumerate(examples):
        sides = np.array(example.load().shape[1::-1])
        copy = resized(example, *np.rint(sides * (pixels / sides.prod()) ** 0.5).astype(int).tolist())
        path = folder / f"{number}.jpg"
        cv2.imwrite(str(path), cv2.cvtColor(copy.load(), cv2.COLOR_GRAY2BGR))
        copies.append(replace(copy, load=partial(_decoded, path)))
    return copies


def _decoded(path: Path) -> Image:
    return decode_image(path.read_bytes(), int(2 * LARGE), colour=False)


def _in_new_process(examples: Sequence[Example], names: Sequence[str]) -> Figures:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), use_one_core) as pool:
        return pool.submit(_training_cost, examples, names).result()


def _training_cost(examples: Sequence[Example], names: Sequence[str]) -> Figures:
    seconds = train(examples, names).seconds
    # getrusage would count the parent's peak as well.
    (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return {"images": len(examples), "seconds": seconds, "megabytes": int(kilobytes) * 1024 / 1e6}
