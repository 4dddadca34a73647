"""The model files that `serve --model` is given, in the place of a data folder's models."""

import io
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

from runtime.errors import Invalid, NotFound
from store.models.store import DEFAULT_ALIAS, Index, ModelFile, ModelStore, Origin
from store.names import check_name


@dataclass(frozen=True)
class _HeldFile(ModelFile):
    """Read once, so that what is served stays the same whatever becomes of the file."""

    content: bytes = field(compare=False, repr=False)
    status: os.stat_result = field(compare=False)

    @property
    def label(self) -> str:
        return f"The model {self.name} ({self.path})"

    def stat(self) -> os.stat_result:
        return self.status

    def open(self) -> BinaryIO:
        return io.BytesIO(self.content)


class GivenModels(ModelStore):
    """Each file is version 1 of its name, and in production. Only for reading."""

    def __init__(self, paths: Mapping[str, Path]) -> None:
        self._files = {name: _hold(check_name(name, "model"), path) for name, path in paths.items()}

    def names(self) -> list[str]:
        return sorted(self._files)

    def index(self, name: str) -> Index:
        if name not in self._files:
            detail = f"There is no model named {name[:80]!r}. This service has {', '.join(self.names())}."
            raise NotFound(detail, code="unknown_model")
        written = datetime.fromtimestamp(self._files[name].status.st_mtime, UTC)
        origin = Origin(created_at=written, dataset=None, job=None)
        return Index(last_version=1, versions={1: origin}, aliases={DEFAULT_ALIAS: 1})

    def _file(self, name: str, version: int) -> ModelFile:
        return self._files[name]


def _hold(name: str, path: Path) -> _HeldFile:
    try:
        return _HeldFile(name, 1, path, path.read_bytes(), path.stat())
    except OSError as error:
        raise Invalid(f"The model file {path} cannot be read: {error.strerror}.", code="bad_path") from error
