"""Puts files in the bucket, and reads a file whether it is plain or a stand-in."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp

from runtime.errors import StorageUnavailable
from runtime.settings import Settings
from store.bucket.cache import Cache
from store.bucket.client import Client
from store.bucket.stand_ins import StandIn, stand_in_at, stand_in_of
from store.files import link_or_copy, make_folder, sync

LEDGER = "bucket"  # in the data folder: an empty file for each key that it has put there
FILES_AT_ONCE = 8

_client: Client | None = None
_cache: Cache | None = None


def use_bucket(settings: Settings) -> None:
    """Call at the start of each process that reads or stores files. It does not connect yet."""
    global _client, _cache
    _client = Client(settings.storage_url) if settings.storage_url else None
    _cache = Cache(_client, settings.data_dir, settings.storage_cache_bytes) if _client else None


def put_away(data_dir: Path, scratch: Path, checksums: Mapping[Path, str]) -> None:
    """Turn new files into stand-ins. The bucket keeps them while `scratch` or a stand-in lasts."""
    client, _ = connected()
    make_folder(ledger := data_dir / LEDGER)
    guards = Path(mkdtemp(dir=scratch))

    def put(path: Path) -> None:
        stand_in = StandIn.new(checksums[path], path.stat().st_size)
        (guard := guards / stand_in.key).write_bytes(stand_in.encode())
        sync(guard)
        (ledger / stand_in.key).touch()  # after the guard and before the upload, so that no crash leaks it
        client.put(stand_in, path)
        path.unlink()
        link_or_copy(guard, path)

    with ThreadPoolExecutor(FILES_AT_ONCE) as threads:
        list(threads.map(put, checksums))
    for folder in {ledger, *(path.parent for path in checksums)}:
        sync(folder)


@contextmanager
def local_path(path: Path, checksum: str | None) -> Iterator[Path]:
    """Where the content of `path` can be read meanwhile."""
    if stand_in := stand_in_at(path, checksum):
        with connected()[1].holding(stand_in) as fetched:
            yield fetched
    else:
        yield path


def fetch_now(path: Path, checksum: str) -> None:
    """Before a reply begins to stream, after which no refusal can be sent."""
    with local_path(path, checksum):
        pass


def read_content(path: Path, checksum: str | None) -> bytes:
    if stand_in := stand_in_of(content := path.read_bytes(), checksum):
        with connected()[1].holding(stand_in) as fetched:
            return fetched.read_bytes()
    return content


def connected() -> tuple[Client, Cache]:
    if not (_client and _cache):
        raise StorageUnavailable("This data folder keeps files in a bucket. Set LANDMARKD_STORAGE_URL again.")
    return _client, _cache
