"""Keeps a folder of fetched files to its size. The least recently used go first."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

_SLACK = 0.05  # of the capacity, that may come in between two looks at the folder


class DiskBudget:
    """Whoever uses a file sets its access time."""

    def __init__(self, folder: Path, capacity: int, remove: Callable[[Path], None] = Path.unlink) -> None:
        self._folder, self._capacity, self._remove = folder, capacity, remove
        self._added = capacity

    def spend(self, size: int) -> None:
        self._added += size

    def trim(self, spare_latest: bool = False) -> None:
        if self._added < _SLACK * self._capacity:
            return
        self._added, room, files = 0, (1 - _SLACK) * self._capacity, []
        for path in self._folder.glob("*"):
            with suppress(FileNotFoundError):
                files.append((path.stat(), path))
        for rank, (status, path) in enumerate(sorted(files, key=lambda each: -each[0].st_atime_ns)):
            if status.st_size <= room or (spare_latest and rank == 0):
                room -= status.st_size
            else:
                with suppress(FileNotFoundError):
                    self._remove(path)
