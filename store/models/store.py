"""Models by name: numbered versions that never change, and aliases that point at them.

models/<name>/index.json        a version exists once it is listed here
models/<name>/<n>.landmarkd
"""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO, Literal

from pydantic import BaseModel

from runtime.errors import Conflict, Invalid, NotFound
from runtime.settings import Settings
from store.bucket.contents import local_path, put_away
from store.bucket.stand_ins import STAND_IN_BYTES, stand_in_at
from store.files import locked, make_folder, move_into_place, scratch_folder, write_atomically
from store.models.file import SUFFIX, Description, damaged, read_description, verify
from store.names import check_name, is_name

DEFAULT_ALIAS = "production"
_NUMBER = re.compile(r"[0-9]+")


class Origin(BaseModel):
    """Kept out of the file, which depends on the data and options alone."""

    created_at: datetime
    dataset: str | None
    job: str | None
    dataset_id: str = ""
    problem: str | None = None  # why its report calls it unusable, so that the bare name passes it over


class Index(BaseModel):
    format: Literal[1] = 1
    last_version: int = 0  # never goes down, so that no number is reused
    versions: dict[int, Origin] = {}
    aliases: dict[str, int] = {}


@dataclass(frozen=True)
class ModelFile:
    name: str
    version: int
    path: Path
    noun: str = field(default="model", kw_only=True)

    @property
    def label(self) -> str:
        return f"The {self.noun} {self.name}@{self.version}"

    def stat(self) -> os.stat_result:
        with self.present():
            return self.path.stat()

    def size(self, status: os.stat_result) -> int:
        """Of its content, given its `stat`."""
        stand_in = stand_in_at(self.path, None) if status.st_size == STAND_IN_BYTES else None
        return stand_in.size if stand_in else status.st_size

    def open(self) -> BinaryIO:
        with self.present(), local_path(self.path, None) as path:
            return path.open("rb")

    def read(self) -> bytes:
        with self.open() as file:
            return file.read()

    def verify(self) -> Description:
        return verify(self.read(), self.label)

    def describe(self) -> Description:
        """Quicker than `verify`, since only the start of the file is read."""
        with self.open() as file:
            return read_description(file, self.label)

    @contextmanager
    def present(self) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError as error:
            raise NotFound(f"{self.label} has no file any more.", code="unknown_version") from error


class ModelStore:
    _noun, _suffix, _making = "model", SUFFIX, "Train"  # rigs of cameras are kept the same way

    def __init__(self, settings: Settings) -> None:
        self._data_dir = settings.data_dir
        self._in_bucket = bool(settings.storage_url) and self._suffix == SUFFIX  # a rig is a few lines
        self._folder = settings.data_dir / f"{self._noun}s"

    def names(self) -> list[str]:
        """Includes models whose versions have all been deleted, for which `index` raises NotFound."""
        return sorted(path.parent.name for path in self._folder.glob("*/index.json"))

    def index(self, name: str) -> Index:
        index = self._read_index(name) if is_name(name) else Index()
        if not index.versions:
            detail = f"There is no {self._noun} named {name!r}. {self._making} or import it."
            raise NotFound(detail, code=f"unknown_{self._noun}")
        return index

    def resolve(self, ref: str) -> ModelFile:
        """The version meant by `name`, `name@3` or `name@alias`."""
        return self.resolve_in(self.index(ref.partition("@")[0]), ref)

    def resolve_in(self, index: Index, ref: str) -> ModelFile:
        name, at, selector = ref.partition("@")
        if not at:
            return self._file(name, index.aliases.get(DEFAULT_ALIAS) or _newest_usable(name, index))
        known = {str(version): version for version in index.versions} | index.aliases
        if selector not in known:
            raise NotFound(
                f"The {self._noun} {name!r} has no version or alias {selector!r}. "
                f"It has {', '.join(list(known)[-20:])}.",
                code="unknown_version",
            )
        return self._file(name, known[selector])

    def publish(
        self,
        name: str,
        content: bytes,
        *,
        dataset: str | None = None,
        dataset_id: str = "",
        job: str | None = None,
        problem: str | None = None,
    ) -> int:
        """Add a version. A job that runs twice still publishes once, and so does a file imported twice."""
        make_folder(self._folder / check_name(name, self._noun))
        with self._editing(name) as index:
            for version, origin in index.versions.items():
                if origin.job == job if job else _holds(self._file(name, version).path, content):
                    return version
            index.last_version += 1
            self._write(self._file(name, index.last_version).path, content)
            index.versions[index.last_version] = Origin(
                created_at=datetime.now(UTC), dataset=dataset, dataset_id=dataset_id, job=job, problem=problem
            )
            return index.last_version

    def set_alias(self, name: str, alias: str, version: int) -> None:
        self.index(name)
        if _NUMBER.fullmatch(check_name(alias, f"{self._noun}'s alias")):
            raise Invalid(f"The alias {alias!r} would read as a version. Use a word.", code="invalid_name")
        with self._editing(name) as index:
            index.aliases[alias] = self.resolve_in(index, f"{name}@{version}").version

    def delete_alias(self, name: str, alias: str) -> None:
        self.index(name)
        with self._editing(name) as index:
            if index.aliases.pop(alias, None) is None:
                raise NotFound(f"The {self._noun} {name!r} has no alias {alias!r}.", code="unknown_version")

    def delete(self, ref: str) -> None:
        self.index(name := ref.partition("@")[0])
        if "@" not in ref:
            raise Invalid(f"Say which version to delete, as in {name}@1.", code="version_needed")
        with self._editing(name) as index:
            file = self.resolve_in(index, ref)
            if aliases := [alias for alias, version in index.aliases.items() if version == file.version]:
                raise Conflict(
                    f"{file.label} has the alias {aliases[0]!r}. Move or delete the alias first.",
                    code="version_in_use",
                )
            del index.versions[file.version]
        file.path.unlink(missing_ok=True)

    def _write(self, path: Path, content: bytes) -> None:
        if not self._in_bucket:
            return write_atomically(self._data_dir, path, content)
        with scratch_folder(self._data_dir) as scratch:
            (draft := scratch / path.name).write_bytes(content)
            put_away(self._data_dir, scratch, {draft: hashlib.sha256(content).hexdigest()})
            move_into_place(draft, path)

    def _file(self, name: str, version: int) -> ModelFile:
        return ModelFile(name, version, self._folder / f"{name}/{version}{self._suffix}", noun=self._noun)

    def _read_index(self, name: str) -> Index:
        try:
            return Index.model_validate_json((self._folder / f"{name}/index.json").read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            return Index()
        except ValueError as error:
            raise damaged(
                f"The {self._noun} {name}", "its index.json is unreadable or of a newer format"
            ) from error

    @contextmanager
    def _editing(self, name: str) -> Iterator[Index]:
        with locked(self._folder / name / "lock"):
            index = self._read_index(name)
            yield index
            write_atomically(
                self._data_dir, self._folder / name / "index.json", index.model_dump_json().encode()
            )


def _holds(path: Path, content: bytes) -> bool:
    if stand_in := stand_in_at(path, None):
        return stand_in.size == len(content) and stand_in.checksum == hashlib.sha256(content).hexdigest()
    return path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content


def _newest_usable(name: str, index: Index) -> int:
    if usable := [version for version, origin in index.versions.items() if origin.problem is None]:
        return max(usable)
    newest = max(index.versions)
    raise Conflict(
        f"The model {name} is not usable. {index.versions[newest].problem} "
        f"To run it anyway, ask for {name}@{newest}.",
        code="unusable_model",
    )
