"""A job is some chunks, which run side by side, and then one step that concludes it.

A worker owns a step by locking its file, so a step never runs twice at once and is free the moment its
worker dies. It writes its name there and erases it on leaving, so a name found there is of one that died.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from store.files import is_locked, try_lock
from store.jobs.chunks import finished_chunks
from store.jobs.records import JobRecord
from store.jobs.store import RESULTS, STEPS
from worker.presence import worker_name


@dataclass(frozen=True)
class Step:
    job_id: str
    index: int
    died_here: str  # the previous worker's name, if it did not leave
    lock: BinaryIO

    def sign(self) -> None:
        self.erase()
        self.lock.write(worker_name().encode())

    def erase(self) -> None:
        self.lock.truncate(0)


def claim_step(job: JobRecord, folder: Path) -> Step | None:
    """The caller closes the step's lock."""
    for index in _ready(job, folder):
        path = folder / STEPS / str(index)
        try:
            if lock := try_lock(path):
                return Step(job.id, index, lock.read().decode(errors="replace"), lock)
        except FileNotFoundError:  # the job has just ended
            break
    return None


def has_free_step(job: JobRecord, folder: Path) -> bool:
    return any(not is_locked(folder / STEPS / str(index)) for index in _ready(job, folder))


def _ready(job: JobRecord, folder: Path) -> list[int]:
    if job.ended:
        return []
    finished = finished_chunks(folder / RESULTS) if job.chunks else set()
    return [index for index in range(job.chunks) if index not in finished] or [job.chunks]
