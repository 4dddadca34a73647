"""Removes the data sets that commands make for one job, and leave behind if they are killed.

One named `temporary-<pid>-<hex>` belongs to the private service of that process id, and goes once that has
ended. One named `temporary-<hex>` was made from elsewhere, and goes when it has not been used for a day.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from runtime.errors import Refusal
from runtime.settings import Settings
from store.datasets.store import DatasetStore
from store.files import is_locked, temporary_file
from store.jobs.store import JobStore

UNUSED_FOR = timedelta(days=1)
_NAME = re.compile(r"temporary-(\d+-)?[0-9a-f]{12}")


@contextmanager
def owning_temporary_sets(data_dir: Path) -> Iterator[None]:
    """A lock shows that this process lives, even to another container that shares the data folder."""
    with temporary_file(data_dir, prefix=f"{os.getpid()}-"):
        yield


def discard_abandoned(settings: Settings) -> None:
    for folder in (settings.data_dir / "datasets").glob("temporary-*"):
        with suppress(Refusal, FileNotFoundError):
            if (name := _NAME.fullmatch(folder.name)) and not _is_in_use(settings, folder, name[1]):
                DatasetStore(settings).delete(folder.name)


def _is_in_use(settings: Settings, folder: Path, owner: str | None) -> bool:
    if owner:
        return any(map(is_locked, (settings.data_dir / "tmp").glob(f"{owner}*")))
    since = datetime.now(UTC) - UNUSED_FOR
    if folder.stat().st_mtime > since.timestamp():
        return True
    jobs = (job for job in JobStore(settings).newest_first() if job.dataset == folder.name)
    return any(not job.finished_at or job.finished_at > since for job in jobs)
