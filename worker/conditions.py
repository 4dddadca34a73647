"""Whether a job's pictures look unlike the training images. Chunks sample them, and the last step judges."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from models.arrays import Image
from models.conditions import conditions_of, differences
from runtime.errors import Refusal
from store.datasets.dataset import Dataset
from store.datasets.videos import find_video
from store.files import make_folder
from store.jobs.records import JobRecord
from store.jobs.store import RESULTS
from store.jobs.tracks import Plan
from worker.batch import CHUNK

Item = TypeVar("Item")

_SAMPLES = 24  # pictures of a training set or a batch
_SUFFIX = ".conditions"


def training_conditions(dataset: Dataset) -> list[list[float]]:
    records = _spread(dataset.records(annotated=True), _SAMPLES)
    return _measure(partial(dataset.load, record) for record in records)


def sample_chunk(job: JobRecord, folder: Path, dataset: Dataset, index: int) -> None:
    """Only a few chunks look, so a long job pays no more than a short one."""
    source, measured = "", []
    if job.videos:
        stretches = Plan.read(folder).stretches
        source, start, stop = stretches[index]
        start = start or min(stop // 2, 50)  # a video may fade in
        own = [number for number, (name, *_) in enumerate(stretches) if name == source]
        if index in _spread(own, 3):
            with suppress(Refusal):  # the stretch itself reports damage
                frames = find_video(folder, source).file.frames(range(start, start + 1), colour=True)
                measured = [conditions_of(image) for _, image in frames]
    elif index in _spread(range(job.chunks), _SAMPLES // 3):
        records = _spread(dataset.records(index * CHUNK, CHUNK), 3)
        measured = _measure(partial(dataset.load, record) for record in records)
    if measured:
        make_folder(folder / RESULTS)
        (folder / RESULTS / f"{index}{_SUFFIX}").write_text(json.dumps([source, measured]), "utf-8")


def unlike_training(folder: Path, training: Sequence[Sequence[float]]) -> list[str]:
    """A warning for the job's images, or for each of its videos, if they look unlike those of `training`."""
    samples: dict[str, list[list[float]]] = defaultdict(list)
    for path in (folder / RESULTS).glob(f"*{_SUFFIX}"):
        with suppress(ValueError):  # cut short by a crash
            source, measured = json.loads(path.read_bytes())
            samples[source] += measured
    return [
        f"{f'The frames of {source}' if source else 'These images'} look unlike the training images: "
        f"{', '.join(words)}. Expect larger errors. Check some results, then mark a few and train again."
        for source, measured in sorted(samples.items())
        if (words := differences(training, measured))
    ]


def _measure(loaders: Iterable[Callable[[], Image]]) -> list[list[float]]:
    measured = []
    for load in loaders:
        with suppress(Exception):  # the job itself reports a damaged image
            measured.append(conditions_of(load()))
    return measured


def _spread(items: Sequence[Item], count: int) -> list[Item]:
    """Up to `count` of them, from the middles of equal parts."""
    count = min(count, len(items))
    return [items[(2 * part + 1) * len(items) // (2 * count)] for part in range(count)]
