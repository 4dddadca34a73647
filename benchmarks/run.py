"""One run of the benchmarks: where its data and models are, and what a page is made of."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Any

from benchmarks.harness import DataSet, read_set
from models.landmarks.model import LandmarkModel
from store.models.file import SUFFIX, Description, decode_model, verify

PROJECT = Path(__file__).parents[1]

Figures = dict[str, Any]


@dataclass(frozen=True)
class Run:
    folders: Mapping[str, Path]  # of the sets and recordings, by name
    work: Path  # keeps the models, and each result as soon as it is known
    before: Path | None = None  # a checkout of the last release
    sleap: Path | None = None
    movement: Path | None = None
    aniposelib: Path | None = None

    def holding(self, file: str) -> list[str]:
        return [name for name, folder in self.folders.items() if (folder / file).exists()]

    def among(self, *subjects: str) -> list[str]:
        """Those whose set is here."""
        return [subject for subject in subjects if set_of(subject) in self.folders]

    def data(self, name: str) -> DataSet:
        return read_set(self.folders[name])

    def model_file(self, name: str, shelf: str = "models") -> Path:
        return self.work / shelf / f"{name}{SUFFIX}"

    def model(self, name: str, shelf: str = "models") -> LandmarkModel:
        return decode_model(self.model_file(name, shelf).read_bytes(), name)

    def description(self, name: str) -> Description:
        return verify(self.model_file(name).read_bytes(), name)

    def result_file(self, part: str, subject: str) -> Path:
        return self.work / "figures" / part / f"{subject}.json"


class Stage(Enum):
    """Each begins when the one before has ended."""

    TRAINING = auto()  # makes the models, or needs none; a process for each core
    SCORING = auto()  # a process for each core
    TIMING = auto()  # by the clock, so one at a time


@dataclass(frozen=True)
class Part:
    measure: Callable[[Run, str], Figures]
    subjects: Sequence[str]  # each is measured on its own, in this order; one that uses a set names it first
    stage: Stage = Stage.SCORING
    by_default: bool = True


def set_of(subject: str) -> str:
    return subject.split()[0]
