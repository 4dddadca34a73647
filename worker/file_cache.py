"""The files that a worker has fetched, by checksum. All workers of a machine share it."""

import os
import time
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from store.disk_budget import DiskBudget
from store.files import link_or_copy, locked
from worker.inputs import checksum_of


class FileCache:
    """A step gets links to its files, so it keeps them even if the cache must let them go."""

    def __init__(self, folder: Path, capacity: int) -> None:
        self._folder, self._budget = folder, DiskBudget(folder / "files", capacity)

    def turn(self, job_id: str) -> AbstractContextManager[None]:
        """So that two workers do not both fetch a job's video."""
        return locked(self._folder / "turns" / job_id[-2:])

    def link(self, checksum: str, target: Path) -> bool:
        """Returns whether the file was there, and whole."""
        with suppress(FileNotFoundError):
            path = self._folder / "files" / checksum
            if checksum_of(path) != checksum:  # it was never synced, so a power cut may have spoilt it
                return False
            os.utime(path, ns=(time.time_ns(), path.stat().st_mtime_ns))  # the models' cache goes by mtime
            link_or_copy(path, target)
            return True
        return False

    def add(self, checksum: str, file: Path) -> None:
        """`file` stays where it is."""
        link_or_copy(file, spare := file.with_name(f".{checksum}"))
        self._budget.spend(file.stat().st_size)
        (self._folder / "files").mkdir(exist_ok=True)
        spare.replace(self._folder / "files" / checksum)

    def trim(self) -> None:
        self._budget.trim()
