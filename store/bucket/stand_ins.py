"""The small file that lies in the place of one that is in the bucket."""

import re
import uuid
from pathlib import Path
from typing import NamedTuple

STAND_IN_BYTES = 138
_FORM = re.compile(rb"\0landmarkd stand-in 1 ([0-9a-f]{64})-([0-9a-f]{32}) ([0-9]{17})\n")


class StandIn(NamedTuple):
    checksum: str
    serial: str  # so that no key is used twice, by this data folder or another, and removing one is final
    size: int

    @classmethod
    def new(cls, checksum: str, size: int) -> "StandIn":
        return cls(checksum, uuid.uuid4().hex, size)

    @property
    def key(self) -> str:
        return f"{self.checksum}-{self.serial}"

    def encode(self) -> bytes:
        return f"\0landmarkd stand-in 1 {self.key} {self.size:017}\n".encode()


def stand_in_of(content: bytes, checksum: str | None) -> StandIn | None:
    """An upload cannot pass for a stand-in, since no file holds its own `checksum`.

    Give None only for a file that was checked to be of another format, such as a model.
    """
    if (match := _FORM.fullmatch(content)) and checksum in (None, match[1].decode()):
        return StandIn(match[1].decode(), match[2].decode(), int(match[3]))
    return None


def stand_in_at(path: Path, checksum: str | None) -> StandIn | None:
    """None for a plain file, and for one that is gone."""
    try:
        return stand_in_of(path.read_bytes(), checksum) if path.stat().st_size == STAND_IN_BYTES else None
    except FileNotFoundError:
        return None


def content_size(path: Path, checksum: str | None) -> int:
    stand_in = stand_in_at(path, checksum)
    return stand_in.size if stand_in else path.stat().st_size
