"""The calls to the bucket. Its endpoint, region and keys come from the usual AWS variables and files."""

import hashlib
import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from runtime.errors import Conflict, StorageUnavailable
from runtime.settings import MEGABYTE
from store.bucket.stand_ins import StandIn


class Client:
    def __init__(self, url: str) -> None:
        self._url = url.rstrip("/")
        self._name, _, self._prefix = f"{self._url}/".removeprefix("s3://").partition("/")
        self._s3: Any = None
        self._connecting = threading.Lock()

    def put(self, stand_in: StandIn, source: Path) -> None:
        with self._calling() as s3, source.open("rb") as file:
            s3.upload_fileobj(file, self._name, self._prefix + stand_in.key)

    def get(self, stand_in: StandIn, target: Path) -> None:
        checksum = hashlib.sha256()
        with self._calling() as s3, target.open("wb") as file:
            try:
                body = s3.get_object(Bucket=self._name, Key=self._prefix + stand_in.key)["Body"]
            except s3.exceptions.NoSuchKey:
                raise self._lost(stand_in, "is not in the bucket") from None
            for block in body.iter_chunks(MEGABYTE):
                checksum.update(block)
                file.write(block)
        if checksum.hexdigest() != stand_in.checksum:
            raise self._lost(stand_in, "does not match its checksum")

    def remove(self, key: str) -> None:
        with self._calling() as s3:
            s3.delete_object(Bucket=self._name, Key=self._prefix + key)

    def _lost(self, stand_in: StandIn, how: str) -> Conflict:
        detail = f"{self._url}/{stand_in.key} {how}. Check LANDMARKD_STORAGE_URL, or restore that file."
        return Conflict(detail, code="lost_in_storage")

    @contextmanager
    def _calling(self) -> Iterator[Any]:
        """Only an error's kind is passed on, since its text may quote a key."""
        from botocore.exceptions import BotoCoreError, ClientError

        try:
            with self._connecting:
                self._s3 = self._s3 or _connect()
            yield self._s3
        except (BotoCoreError, ClientError, ValueError) as error:  # the last is of a malformed endpoint
            code = error.response.get("Error", {}).get("Code") if isinstance(error, ClientError) else None
            raise StorageUnavailable(
                f"The bucket {self._url} cannot be used ({code or type(error).__name__}). "
                "Check that it is up, and its endpoint and keys, and try again."
            ) from None


def _connect() -> Any:
    import boto3
    from botocore.config import Config

    logging.getLogger("botocore").setLevel(logging.WARNING)  # below that, it logs signed headers
    config = Config(
        connect_timeout=5,
        read_timeout=30,
        retries={"mode": "standard", "total_max_attempts": 3},
        max_pool_connections=100,
        request_checksum_calculation="when_required",  # not every server knows Amazon's newer checksums
        response_checksum_validation="when_required",
    )
    return boto3.Session().client("s3", config=config)
