"""What a step reads of its job's folder: as links beside the data folder, and by checksum elsewhere."""

import hashlib
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from pydantic import BaseModel, Field

from store.bucket.stand_ins import content_size, stand_in_at
from store.datasets.dataset import Dataset
from store.datasets.index import IMAGES
from store.datasets.videos import VIDEOS, find_video, list_videos
from store.jobs.attendance import ATTENDANT
from store.jobs.records import JobRecord
from store.jobs.store import DATA, MODEL, RECORD, RESULTS, STEPS
from store.jobs.tracks import Plan
from worker.batch import CHUNK

_NOT_INPUTS = {RECORD, STEPS, ATTENDANT, RESULTS, "lock"}


class Input(BaseModel):
    path: str = Field(pattern=r"^\w[\w.-]*(/\w[\w.-]*)*$", max_length=500)  # within the job's folder
    checksum: str = Field(pattern=r"^[0-9a-f]{64}$")  # SHA-256
    size: int = Field(ge=0)

    @property
    def is_image(self) -> bool:
        return self.path.startswith(f"{DATA}/{IMAGES}/")


def link_inputs(folder: Path, target: Path, *, with_results: bool) -> None:
    (target / RESULTS).mkdir()
    for path in (*_entries(folder), *(folder.glob(f"{RESULTS}/*") if with_results else ())):
        (target / path.relative_to(folder)).symlink_to(path)


def list_inputs(job: JobRecord, index: int, folder: Path, dataset: Dataset) -> list[Input]:
    """A chunk needs only its own images or video, and the step after the chunks needs neither."""
    if job.dataset:
        dataset.identity()  # opening an earlier release's index upgrades it, which changes its checksum
        checksums = _of_files([*_entries(folder), *dataset.folder.iterdir()])
        if model := stand_in_at(folder / MODEL, None):
            checksums[folder / MODEL] = model.checksum
        checksums |= _of_videos(job, index, folder) if job.videos else _of_images(job, index, dataset)
    else:  # a job on cameras brings files of its own
        checksums = _of_files((folder / DATA).rglob("*"))
    if index == job.chunks:
        checksums |= _of_files(folder.glob(f"{RESULTS}/*"))
    return [
        Input(path=path.relative_to(folder).as_posix(), checksum=checksum, size=content_size(path, checksum))
        for path, checksum in checksums.items()
    ]


def _of_images(job: JobRecord, index: int, dataset: Dataset) -> dict[Path, str]:
    """Each is stored under its checksum. One whose file is gone is the step's to report."""
    if index == job.chunks > 0:
        return {}
    records = dataset.records(index * CHUNK, CHUNK) if job.chunks else dataset.records()
    paths = (dataset.folder / IMAGES / record.digest for record in records)
    return {path: path.name for path in paths if path.exists()}


def _of_videos(job: JobRecord, index: int, folder: Path) -> dict[Path, str]:
    if index < job.chunks:
        videos = [find_video(folder, Plan.read(folder).stretches[index].video)]
    else:
        videos = list_videos(folder)
    films = {video.file.path: video.record.digest for video in videos}
    beside = [*(folder / VIDEOS).iterdir(), *(path for video in videos for path in video.folder.iterdir())]
    return _of_files(set(beside) - films.keys()) | (films if index < job.chunks else {})


def _of_files(paths: Iterable[Path]) -> dict[Path, str]:
    return {path: checksum_of(path) for path in paths if path.is_file()}


def _entries(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if path.name not in _NOT_INPUTS]


def checksum_of(path: Path) -> str:
    """A file is read once for as long as it stays the same."""
    return _checksum(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=4096)
def _checksum(path: Path, modified: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
