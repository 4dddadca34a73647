"""A batch's results laid over a data set: as it was when the job was submitted, or as it is now.

A result belongs to an image's content, so it follows a photo that is renamed, and not another in its place.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from models.arrays import Floats
from runtime.errors import Conflict, Invalid, NotFound
from store.datasets.dataset import Dataset, ImageRecord, image_records
from store.datasets.index import Index, open_index
from store.datasets.landmarks import Layout, match_landmarks, present_layout
from store.datasets.store import DatasetStore
from store.formats.records import Specimen
from store.jobs.results import ImageResult, Order, Results
from store.jobs.store import RESULTS, JobRecord, JobStore
from store.models.file import Description
from store.replies import FoundLandmark
from store.wording import natural_key


@dataclass(frozen=True)
class Column:
    id: str
    name: str
    in_model: int | None
    in_set: int | None


@dataclass(frozen=True)
class Batch:
    results: Results
    snapshot: Dataset
    description: Description | None = None  # of the model; a job of format 1 kept none
    live: Dataset | None = None  # to follow in place of the snapshot
    corrected: bool = False  # labels take the place of predictions

    @property
    def dataset(self) -> Dataset:
        return self.live or self.snapshot

    @property
    def landmarks(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def landmark_ids(self) -> tuple[str, ...]:
        return tuple(column.id for column in self.columns)

    @property
    def settings(self) -> dict[str, Any]:
        """The set's own, over the model's."""
        return (self.description.settings if self.description else {}) | self.dataset.settings()

    @property
    def unseen(self) -> list[str]:
        """The images that have no result."""
        names = (name for name, digest in self._images if digest not in self.places)
        return sorted(names, key=natural_key)

    @property
    def total(self) -> int:
        return sum(digest in self.places for _, digest in self._images)

    @property
    def failed(self) -> int:
        names = {failure.image for failure in self.results.failures}
        digests = {digest for name, digest in _images(self.snapshot) if name in names} if names else ()
        return sum(digest in digests for _, digest in self._images)

    @cached_property
    def places(self) -> dict[str, int]:
        """Where in `results` each digest's is."""
        return {digest: place for place, (_, digest) in enumerate(_images(self.snapshot))}

    def __iter__(self) -> Iterator[tuple[ImageRecord, ImageResult | None]]:
        """In order of name. A record's objects are those to write; the result is None unless predicted."""
        columns = self.columns
        with open_index(self.dataset.folder) as index:
            self._check_unchanged(index)
            for record in image_records(index):
                if self.corrected and (len(record.objects) or record.cleared):
                    yield (
                        replace(record, objects=_pick(record.objects, [each.in_set for each in columns])),
                        None,
                    )
                    continue
                result = self._result(record.name, record.digest, pad=True)
                found = result.objects if result else ()
                points = [[(point.x, point.y) for point in each.landmarks] for each in found]
                objects = np.reshape(points, (len(points), len(columns), 2))
                specimens = _specimens(record, objects)
                yield (
                    replace(record, objects=objects, specimens=specimens, cleared=False, origin=None),
                    result,
                )

    def page(self, order: Order, offset: int, limit: int) -> list[ImageResult]:
        seen = [image for image in self._images if image[1] in self.places]
        if order == "confidence":
            certainties = self.results.certainties()
            seen.sort(key=lambda image: certainties[self.places[image[1]]])
        wanted = seen[offset : offset + limit]
        results = {name: self._result(name, digest, pad=False) for name, digest in sorted(wanted)}
        return [result for name, _ in wanted if (result := results[name])]

    @cached_property
    def _images(self) -> list[tuple[str, str]]:
        return _images(self.dataset)

    @cached_property
    def _layouts(self) -> list[Layout]:
        return self.dataset.layouts()

    @cached_property
    def columns(self) -> list[Column]:
        names, layout = self.results.landmarks, self._layouts[0]
        ids = self.description.landmark_ids if self.description else names
        then, now = (match_landmarks(each, ids, names) for each in (self.snapshot.layouts(), self._layouts))
        matches = [
            first or (later if later not in then else None) for first, later in zip(then, now, strict=True)
        ]
        own = [
            Column(key or ids[place], names[place], place, _place(key, layout.ids))
            for place, key in enumerate(matches)
        ]
        if self.corrected and set(matches).isdisjoint(layout.ids) and self.dataset.count(annotated=True):
            raise Conflict(
                f"The data set's labels cannot correct these results: it has no landmark {names[0]!r}.",
                code="landmark_mismatch",
            )
        if self.live is None or set(matches).isdisjoint(layout.ids):
            return own
        return [
            *(
                Column(each.id, each.name, _place(each.id, matches), n)
                for n, each in enumerate(layout.landmarks)
            ),
            *(
                each
                for each, key in zip(own, matches, strict=True)
                if not key and each.name not in layout.id_of
            ),
        ]

    def _check_unchanged(self, index: Index) -> None:
        if present_layout(index) != self._layouts[0]:
            raise Conflict("The data set's landmarks have just changed. Try again.", code="landmark_mismatch")

    def _result(self, name: str, digest: str, *, pad: bool) -> ImageResult | None:
        """With `pad`, a landmark that the model lacks is there, as NaN."""
        if digest not in self.places:
            return None
        result = self.results.at(self.places[digest]).about(name)
        for found in result.objects if self._is_rearranged else ():
            found.landmarks = [
                FoundLandmark(name=each.name, x=np.nan, y=np.nan, confidence=np.nan, visible=False)
                if each.in_model is None
                else found.landmarks[each.in_model].model_copy(update={"name": each.name})
                for each in self.columns
                if pad or each.in_model is not None
            ]
        return result

    @cached_property
    def _is_rearranged(self) -> bool:
        return [(each.in_model, each.name) for each in self.columns] != list(
            enumerate(self.results.landmarks)
        )


def open_batch(
    jobs: JobStore, datasets: DatasetStore, job: JobRecord, *, current: bool = False, corrected: bool = False
) -> Batch:
    """`current` follows the data set as it is now, and so does `corrected`."""
    if job.kind != "detect":
        raise Invalid(
            f"Job {job.id} is of the kind {job.kind!r}. Only detect jobs have results.", code="wrong_kind"
        )
    if job.videos:
        raise Invalid(f"Job {job.id} tracked videos, and has no results for images.", code="wrong_kind")
    if job.status != "succeeded":
        raise Conflict(
            f"Job {job.id} is {job.status}. It has results once it has succeeded.", code="no_results"
        )
    live = datasets.open(job.dataset) if current or corrected else None
    if live and live.identity() != job.dataset_id:
        raise NotFound(
            f"Job {job.id} ran on an earlier data set {job.dataset!r}, which was deleted.",
            code="unknown_dataset",
        )
    results = Results.open(jobs.folder(job.id) / RESULTS)
    return Batch(results, jobs.dataset(job.id), jobs.description(job.id), live, corrected)


def _images(dataset: Dataset) -> list[tuple[str, str]]:
    with open_index(dataset.folder) as index:
        return [
            (name, digest) for name, digest in index.execute("SELECT name, digest FROM images ORDER BY name")
        ]


def _place(key: str | None, among: Sequence[str | None]) -> int | None:
    return among.index(key) if key and key in among else None


def _pick(objects: Floats, columns: Sequence[int | None]) -> Floats:
    blank = np.full((len(objects), 1, 2), np.nan)
    return np.concatenate([objects, blank], axis=1)[:, [-1 if each is None else each for each in columns]]


def _specimens(labelled: ImageRecord, objects: Floats) -> tuple[Specimen, ...]:
    """Among several objects, an ID goes to the one that lies where it was marked."""
    marked, specimens = labelled.objects, labelled.specimens
    if len(marked) != len(specimens) or len(marked) * len(objects) < 2:
        return specimens
    from scipy.optimize import linear_sum_assignment

    distances = np.linalg.norm(np.nanmean(objects, axis=1)[:, None] - np.nanmean(marked, axis=1), axis=2)
    partner = dict(zip(*linear_sum_assignment(distances), strict=True))
    unnamed = Specimen(scale=specimens[0].scale, unit=specimens[0].unit)
    return tuple(specimens[partner[index]] if index in partner else unnamed for index in range(len(objects)))
