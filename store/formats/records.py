"""What every reader gives."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from models.arrays import Floats
from models.shapes.curves import Curve
from models.shapes.scales import UNSTATED
from runtime.errors import Invalid
from store.formats.frames import Frame

YAxis = Literal["up", "down"]
# "listed": the file names every landmark. "placed": it names only those that someone placed.
# "numbered": it has no names, so only the order counts.
Naming = Literal["listed", "placed", "numbered"]


class Specimen(NamedTuple):
    """What a file says of an object besides its points, kept for export. Stored as a JSON list."""

    id: str = ""  # TPS's ID
    scale: str = ""  # units to a pixel, as written
    unit: str = ""  # empty where the file does not say, as in TPS
    coco: str = ""  # JSON: the ids, category and hidden points of a COCO annotation
    part: str = ""  # `toe`, if it came from a file such as `9_toe.TPS` for the image `9.jpg`
    individual: str = ""  # the animal's name, such as `female`
    observer: str = ""  # who marked it
    replicate: str = ""  # which of that person's markings it is, such as `2`
    source: str = ""  # the file that it came in, where an image has markings from several

    @property
    def marking(self) -> tuple[str, str]:
        return self.observer, self.replicate or "1"

    def completed_by(self, other: "Specimen") -> "Specimen":
        return Specimen(*(ours or theirs for ours, theirs in zip(self, other, strict=True)))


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
    negative: bool = False  # the file says that the image holds no object
    stored_as: str = ""  # the image's name within the labelling tool, which the user may have instead
    kind: str = ""  # of object, such as `mouse`, where the file says
    frame: int | None = None  # its number, if `image` is a video

    @property
    def is_marked(self) -> bool:
        return bool(np.isfinite(self.points).any())


@dataclass(frozen=True)
class Annotations:
    """The contents of one file."""

    landmarks: tuple[str, ...]
    records: list[Record]
    naming: Naming
    frame: Frame = Frame.DISPLAYED
    notes: list[str] = field(default_factory=list)  # what was left out
    embedded_image: bytes | None = None  # of the first record
    skeleton: tuple[tuple[str, str], ...] = ()  # lines between landmarks
    twins: tuple[tuple[str, str], ...] = ()  # landmarks that change places in a mirror
    curves: tuple[Curve, ...] = ()
    runs: Mapping[str, int] = field(default_factory=dict)  # how many unnamed points lie under each label
    individuals: tuple[str, ...] = ()  # their names, where the file lists them
    predicted: bool = False  # a model wrote it
    kinds: Mapping[str, tuple[str, ...]] = field(
        default_factory=dict
    )  # those it declares, with their landmarks


class Unreadable(Invalid):
    """A fault in an annotation file. Whoever knows the file's name adds it."""

    code = "bad_annotations"


def stated_unit(text: str) -> str:
    """Exports have a word for a unit that nobody stated."""
    return "" if text == UNSTATED else text


def numbered_names(count: int, prefix: str = "lm") -> tuple[str, ...]:
    digits = max(2, len(str(count)))
    return tuple(f"{prefix}{number:0{digits}}" for number in range(1, count + 1))


def names_in_order_of_appearance(records: Iterable[Record]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for record in records for name in record.names))
