"""Ties a command's job to its process, so that it does not run again after the command is killed.

The process holds a lock on a file in the job's folder, until the job retires and the file is removed.
"""

import os
import threading
from pathlib import Path
from typing import BinaryIO

from store.files import is_locked, try_lock

ATTENDANT = "attendant"

_held: list[BinaryIO] = []
_guard = threading.Lock()


def attend(folder: Path) -> None:
    with _guard:
        for lock in [each for each in _held if os.fstat(each.fileno()).st_nlink == 0]:
            _held.remove(lock)
            lock.close()
        _held.extend(filter(None, [try_lock(folder / ATTENDANT)]))


def is_abandoned(folder: Path) -> bool:
    return (folder / ATTENDANT).exists() and not is_locked(folder / ATTENDANT)
