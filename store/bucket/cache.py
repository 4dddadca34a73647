"""What has been fetched from the bucket. All processes of a data folder share it."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from store.bucket.client import Client
from store.bucket.stand_ins import StandIn
from store.disk_budget import DiskBudget
from store.files import locked, move_into_place, temporary_file


class Cache:
    def __init__(self, client: Client, data_dir: Path, capacity: int) -> None:
        self._client, self._data_dir = client, data_dir
        self._folder = data_dir / "cache" / "bucket"
        self._budget = DiskBudget(self._folder / "files", capacity, _remove_unless_held)

    @contextmanager
    def holding(self, stand_in: StandIn) -> Iterator[Path]:
        """The file stays for as long as it is held, even if it is larger than the cache."""
        path = self._folder / "files" / stand_in.key
        while not (held := _hold(path)):
            self._fetch(stand_in, path)
        try:
            with held:
                yield path
        finally:
            self._budget.trim(spare_latest=True)  # or a large video would come again and again

    def drop(self, key: str) -> None:
        _remove_unless_held(self._folder / "files" / key)

    def _fetch(self, stand_in: StandIn, path: Path) -> None:
        with locked(self._folder / "turns" / stand_in.key[-2:]):  # so that two do not both fetch a video
            if not path.exists():
                with temporary_file(self._data_dir) as draft:
                    self._client.get(stand_in, draft)
                    move_into_place(draft, path)
                self._budget.spend(stand_in.size)


def _hold(path: Path) -> BinaryIO | None:
    try:
        file = path.open("rb")
    except FileNotFoundError:
        return None
    fcntl.flock(file, fcntl.LOCK_SH)
    if os.fstat(file.fileno()).st_nlink == 0:  # it was dropped just before the lock
        file.close()
        return None
    with suppress(PermissionError):  # another user of the group fetched it
        os.utime(file.fileno())
    return file


def _remove_unless_held(path: Path) -> None:
    with suppress(FileNotFoundError, BlockingIOError, PermissionError), path.open("r+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if os.fstat(file.fileno()).st_nlink:  # or else `path` is by now another's file
            path.unlink()
