"""Removes from the bucket what this data folder has put there and no longer has a stand-in for."""

import logging
import os
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from store.bucket.contents import LEDGER, connected
from store.bucket.stand_ins import stand_in_at

# The way that stand-ins travel, so that one that moves on during a search is met further along:
# from an upload to its set or model, and from there through a submission to its job.
_PLACES = ("tmp", "datasets", "models", "tmp", "jobs")
_LEAST_PAUSE = 5.0
_PAUSE_PER_SECOND_OF_SEARCH = 100

logger = logging.getLogger(__name__)


def start_clearing(data_dir: Path) -> None:
    threading.Thread(target=_keep_clearing, args=(data_dir,), daemon=True).start()


def _keep_clearing(data_dir: Path) -> None:
    while True:
        pause = _LEAST_PAUSE
        try:
            start = time.monotonic()
            keys = unused_keys(data_dir)
            pause += _PAUSE_PER_SECOND_OF_SEARCH * (time.monotonic() - start)
            client, cache = connected()
            for key in keys:
                client.remove(key)
                cache.drop(key)
                (data_dir / LEDGER / key).unlink(missing_ok=True)
        except Exception as error:  # nothing would start this thread again
            logger.warning("Deleted files stay in the bucket for now: %s", error)
        time.sleep(pause)


def unused_keys(data_dir: Path) -> set[str]:
    """Empty if a set was renamed meanwhile, by a deletion or a restoring, since the search may miss it."""
    keys, before = {path.name for path in (data_dir / LEDGER).glob("*")}, _state_of(data_dir / "datasets")
    for place in _PLACES:
        if keys:
            keys.difference_update(_keys_in(data_dir / place))
    return keys if _state_of(data_dir / "datasets") == before else set()


def _keys_in(folder: Path) -> Iterator[str]:
    for parent, _, names in os.walk(folder, onerror=_unless_gone, followlinks=True):
        for name in names:
            if stand_in := stand_in_at(Path(parent, name), None):
                yield stand_in.key


def _unless_gone(error: OSError) -> None:
    """A folder that cannot be read may hold stand-ins."""
    if not isinstance(error, FileNotFoundError):
        raise error


def _state_of(folder: Path) -> tuple[int, set[Path]] | None:
    return (folder.stat().st_mtime_ns, set(folder.iterdir())) if folder.exists() else None
