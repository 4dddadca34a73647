"""What every reader gives and every writer takes."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from models.arrays import Floats
from runtime.errors import Invalid

YAxis = Literal["up", "down"]


class Specimen(NamedTuple):
    """The ID and SCALE of a TPS record, kept as text for export."""

    id: str = ""
    scale: str = ""


@dataclass(frozen=True)
class Record:
    """One object in an annotation file. With no point placed, it only mentions its image."""

    image: str  # as written
    where: str  # in the file, such as "line 7"
    names: tuple[str, ...] = ()
    points: Floats = field(default_factory=lambda: np.empty((0, 2)))  # (names, 2), NaN where missing
    group: str = ""
    specimen: Specimen | None = None
    size: tuple[int, int] | None = None  # of the image, where the file states it


@dataclass(frozen=True)
class Annotations:
    """The contents of one file."""

    landmarks: tuple[str, ...]
    records: list[Record]
    # "listed": the file names every landmark. "placed": it names only those that someone placed.
    # "numbered": the names are mere numbers, so only their order counts.
    naming: Literal["listed", "placed", "numbered"]
    y_up: bool = False
    notes: list[str] = field(default_factory=list)  # what was left out
    embedded_image: bytes | None = None  # of the first record


@dataclass(frozen=True)
class Row:
    """One image of an export."""

    image: str
    width: int
    height: int
    objects: Floats  # (objects, landmarks, 2), NaN where missing
    group: str = ""
    specimens: tuple[Specimen, ...] = ()
    confidences: tuple[float, ...] = ()  # of predicted objects

    def or_blank(self) -> Floats:
        """For tables, in which an image without objects keeps its row."""
        return self.objects if len(self.objects) else np.full((1, *self.objects.shape[1:]), np.nan)


@dataclass(frozen=True)
class Table:
    """An export. Its rows are read once, one at a time."""

    landmarks: tuple[str, ...]
    rows: Iterable[Row]
    predicted: bool = False


class Unreadable(Invalid):
    """A fault in an annotation file. Whoever knows the file's name adds it."""

    code = "bad_annotations"


def numbered_names(count: int, prefix: str = "lm") -> tuple[str, ...]:
    digits = max(2, len(str(count)))
    return tuple(f"{prefix}{number:0{digits}}" for number in range(1, count + 1))


def names_in_order_of_appearance(records: Iterable[Record]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for record in records for name in record.names))


def flip_y(points: Floats, height: int) -> Floats:
    """Between y down and y up, either way."""
    return np.round(points * (1, -1) + (0, height - 1), 9)
