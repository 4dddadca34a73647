"""The results of a detect job. For each chunk of images, in the snapshot's order:

<chunk>.jsonl    a line an image
<chunk>.json     the format, and the images' confidences and failures; written last, it marks the chunk done
"""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field, computed_field

from models.shapes.measured import FoundRuler
from store.files import make_folder, move_into_place
from store.replies import FoundObject

Order = Literal["confidence", "name"]
_CHUNKS_IN_MEMORY = 8


class ImageResult(BaseModel):
    image: str
    width: int
    height: int
    error: str | None = None
    objects: list[FoundObject] = []
    ruler: FoundRuler | None = Field(default=None, exclude_if=lambda value: value is None)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def confidence(self) -> float:
        """That of the least confident object; 0 if there is none."""
        return min((found.confidence for found in self.objects), default=0.0)

    @classmethod
    def read(cls, line: bytes) -> "ImageResult":
        result = cls.model_validate_json(line)
        if b'"visible":' not in line:  # format 1 did not say
            for point in (point for found in result.objects for point in found.landmarks):
                point.visible = (
                    -0.5 <= point.x <= result.width - 0.5 and -0.5 <= point.y <= result.height - 0.5
                )
        return result

    def about(self, image: str) -> "ImageResult":
        """For the same picture under another name."""
        if image == self.image:
            return self
        return self.model_copy(
            update={"image": image, "error": self.error and self.error.replace(self.image, image)}
        )


class FailedImage(BaseModel):
    image: str
    error: str


class ChunkOutline(BaseModel):
    format: Literal[1] = 1
    landmarks: tuple[str, ...]
    confidences: list[float]
    point_confidences: list[float]  # each image's mean, which orders images whose objects are all certain
    found: int
    hidden: int = 0  # landmarks that are not visible
    failures: list[FailedImage]


def finished_chunks(folder: Path) -> set[int]:
    names = os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208 (asked once a chunk, and glob is slow)
    parts = (name.partition(".") for name in names)  # a chunk has other files too, such as 0.roster.json
    return {int(number) for number, _, ending in parts if ending == "json"}


def write_chunk(folder: Path, chunk: int, landmarks: tuple[str, ...], results: Sequence[ImageResult]) -> None:
    outline = ChunkOutline(
        landmarks=landmarks,
        confidences=[result.confidence for result in results],
        point_confidences=[_mean_point_confidence(result) for result in results],
        found=sum(bool(result.objects) for result in results),
        hidden=sum(
            not point.visible for result in results for found in result.objects for point in found.landmarks
        ),
        failures=[FailedImage(image=result.image, error=result.error) for result in results if result.error],
    )
    lines = "".join(f"{result.model_dump_json()}\n" for result in results)
    make_folder(folder)
    draft = folder / f"{chunk}.draft"  # its writer holds the chunk's lock, and a retry writes over it
    for suffix, text in ((".jsonl", lines), (".json", outline.model_dump_json())):
        draft.write_bytes(text.encode())
        move_into_place(draft, draft.with_suffix(suffix))


@dataclass(frozen=True)
class Results:
    folder: Path
    outlines: list[ChunkOutline]

    @classmethod
    def open(cls, folder: Path) -> "Results":
        paths = (folder / f"{chunk}.json" for chunk in range(len(finished_chunks(folder))))
        return cls(folder, [ChunkOutline.model_validate_json(path.read_bytes()) for path in paths])

    @property
    def landmarks(self) -> tuple[str, ...]:
        return self.outlines[0].landmarks if self.outlines else ()

    @property
    def total(self) -> int:
        return sum(len(outline.confidences) for outline in self.outlines)

    @property
    def failures(self) -> list[FailedImage]:
        return [failure for outline in self.outlines for failure in outline.failures]

    def __iter__(self) -> Iterator[ImageResult]:
        return map(self.at, range(self.total))

    def at(self, place: int) -> ImageResult:
        return ImageResult.read(self.line(place))

    def line(self, place: int) -> bytes:
        chunk, line = self._places[place]
        return self._lines(chunk)[line]

    def certainties(self) -> list[tuple[float, float]]:
        """For each image, to sort by."""
        return [
            certainty
            for outline in self.outlines
            for certainty in zip(outline.confidences, outline.point_confidences, strict=True)
        ]

    @cached_property
    def _places(self) -> list[tuple[int, int]]:
        return [
            (chunk, line) for chunk, each in enumerate(self.outlines) for line in range(len(each.confidences))
        ]

    @cached_property
    def _lines(self) -> Callable[[int], list[bytes]]:
        folder = self.folder
        return lru_cache(_CHUNKS_IN_MEMORY)(
            lambda chunk: (folder / f"{chunk}.jsonl").read_bytes().splitlines()
        )


def _mean_point_confidence(result: ImageResult) -> float:
    confidences = [point.confidence for found in result.objects for point in found.landmarks]
    return float(np.mean(confidences)) if confidences else 0.0
