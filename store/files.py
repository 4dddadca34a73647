"""Writes that are whole or absent after any crash, and locks that end with their process.

All unfinished work lies in `<data folder>/tmp` under a lock, so whatever is unlocked there is litter.
"""

import fcntl
import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_SECONDS_TO_TAKE_LOCK = 5.0


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Exclude other threads and processes that lock `path`. Not re-entrant."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def try_lock(path: Path) -> BinaryIO | None:
    """Lock `path` until the returned file is closed, or return None if it is taken."""
    file = path.open("a+b", buffering=0)
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    file.seek(0)
    return file


def is_locked(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except (FileNotFoundError, IsADirectoryError):  # a folder that `discard` was removing has no lock
        pass
    return False


def sync(path: Path) -> None:
    """Make a file's bytes, or a folder's entries, survive a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def make_folder(path: Path) -> None:
    """Create a folder and its parents, durably."""
    if not path.is_dir():
        make_folder(path.parent)
        path.mkdir(exist_ok=True)
        sync(path.parent)


def make_data_folder(path: Path) -> None:
    """For its owner and group only, which closes all that lies in it. One that exists is left as it is."""
    make_folder(path.parent)
    path.mkdir(0o770, exist_ok=True)


def move_into_place(source: Path, target: Path) -> None:
    """Publish a finished file or folder in one durable step."""
    sync(source)
    make_folder(target.parent)
    source.replace(target)
    sync(target.parent)


def link_or_copy(source: Path, target: Path) -> None:
    """Keep a file that never changes, whatever becomes of its first name."""
    try:
        target.hardlink_to(source)
    except OSError:  # some volumes have no hard links
        shutil.copyfile(source, target)
        sync(target)


def write_atomically(data_dir: Path, path: Path, content: bytes) -> None:
    with temporary_file(data_dir) as temporary:
        temporary.write_bytes(content)
        move_into_place(temporary, path)


@contextmanager
def scratch_folder(data_dir: Path) -> Iterator[Path]:
    """An empty folder on the data folder's file system, removed afterwards or swept after a crash."""
    with temporary_file(data_dir) as guard:
        folder = guard.with_suffix(".d")
        folder.mkdir()
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def discard(data_dir: Path, folder: Path) -> None:
    """Remove a folder in one durable step. It writes nothing, so it works on a full disk."""
    litter = data_dir / "tmp" / uuid.uuid4().hex
    litter.parent.mkdir(exist_ok=True)
    folder.rename(litter)
    sync(folder.parent)
    shutil.rmtree(litter, ignore_errors=True)


def sweep(data_dir: Path) -> None:
    """Remove the temporary files of processes that have died."""
    for path in (data_dir / "tmp").glob("*"):
        with suppress(FileNotFoundError):
            if time.time() - path.stat().st_mtime < _SECONDS_TO_TAKE_LOCK or is_locked(path.with_suffix("")):
                continue
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
            else:
                path.unlink()


@contextmanager
def temporary_file(data_dir: Path, prefix: str = "") -> Iterator[Path]:
    """Locked for as long as it is in use."""
    make_data_folder(data_dir)
    path = data_dir / "tmp" / f"{prefix}{uuid.uuid4().hex}"
    try:
        with locked(path):
            yield path
    finally:
        path.unlink(missing_ok=True)
