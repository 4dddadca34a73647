"""Deleted data sets that hold work done by hand, which exists nowhere else. They can come back for a time.

Each is renamed to `datasets/.deleted-<time>-<name>`, which needs no free space.
"""

import re
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from pydantic import BaseModel

from runtime.errors import NotFound, Refusal
from store.datasets.index import open_index
from store.files import discard, move_into_place

KEPT_FOR = timedelta(days=30)
_PREFIX = ".deleted-"
_ID = re.compile(r"([0-9]{1,16})-(.+)")
_OWN_WORK = (
    "labels WHERE origin != 'file'",
    "past_labels WHERE origin != 'file'",
    "past_values JOIN changes ON id = change WHERE kind != 'upload'",
    "images WHERE facts LIKE '%\"hand_scale\":%'",
    "settings WHERE key = 'measurements' OR key LIKE 'scale of %'",
)


class DeletedSet(BaseModel):
    id: str
    name: str
    deleted_at: datetime


def holds_own_work(folder: Path) -> bool:
    """A set that cannot be read may, for all we know."""
    with suppress(Refusal), open_index(folder) as index:
        return any(index.execute(f"SELECT 1 FROM {rows}").fetchone() for rows in _OWN_WORK)
    return True


def set_aside(folder: Path) -> None:
    move_into_place(folder, folder.with_name(f"{_PREFIX}{time.time_ns() // 1000}-{folder.name}"))


def deleted_sets(root: Path) -> list[DeletedSet]:
    """The latest first."""
    found = (_ID.fullmatch(path.name.removeprefix(_PREFIX)) for path in sorted(root.glob(f"{_PREFIX}*")))
    return [
        DeletedSet(id=each[0], name=each[2], deleted_at=datetime.fromtimestamp(int(each[1]) / 1e6, UTC))
        for each in filter(None, found)
    ][::-1]


def find_deleted(root: Path, key: str) -> tuple[DeletedSet, Path]:
    for each in deleted_sets(root):
        if each.id == key:
            return each, root / f"{_PREFIX}{key}"
    raise NotFound(f"There is no deleted data set {key[:100]!r}.", code="unknown_dataset")


def discard_expired(root: Path) -> None:
    for each in deleted_sets(root):
        if datetime.now(UTC) - each.deleted_at > KEPT_FOR:
            with suppress(FileNotFoundError):
                discard(root.parent, root / f"{_PREFIX}{each.id}")
