"""The results that a batch takes over from the one that it extends, by the digest of their image."""

import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path

from store.jobs.chunks import ImageResult
from store.jobs.store import EARLIER


def keep_earlier(rows: Iterable[tuple[str, bytes]], folder: Path) -> None:
    """Each digest's line of results goes into the new job's folder, so that it needs the old job no more."""
    with closing(sqlite3.connect(folder / EARLIER)) as table, table:
        table.execute("CREATE TABLE results (digest TEXT PRIMARY KEY, result BLOB)")
        table.executemany("INSERT INTO results VALUES (?, ?)", rows)


def earlier_results(folder: Path, digests: Sequence[str]) -> dict[str, ImageResult]:
    """Of one chunk's images."""
    if not (folder / EARLIER).exists():
        return {}
    with closing(sqlite3.connect(folder / EARLIER)) as table:
        query = f"SELECT digest, result FROM results WHERE digest IN ({', '.join('?' * len(digests))})"
        return {digest: ImageResult.read(line) for digest, line in table.execute(query, digests)}
