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
from store.datasets.index import open_index
from store.datasets.landmarks import Layout, present_layout
from store.datasets.store import DatasetStore
from store.formats.records import Specimen
from store.jobs.chunks import ImageResult, Order, Results
from store.jobs.records import JobRecord
from store.jobs.store import RESULTS, JobStore
from store.models.file import Description
from store.replies import FoundLandmark
from store.results.columns import Column, batch_columns
from store.wording import natural_key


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
        in_set = [each.in_set for each in self.columns]
        with open_index(self.dataset.folder) as index:
            if present_layout(index) != self._layouts[0]:
                raise Conflict("The set's landmarks have just changed. Try again.", code="landmark_mismatch")
            for record in image_records(index):
                if self.corrected and record.origin:
                    yield replace(record, objects=_pick(record.objects, in_set)), None
                else:
                    result = self._result(record.name, record.digest, pad=True)
                    yield _predicted(record, result, len(in_set)), result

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
        names = self.results.landmarks
        ids = self.description.landmark_ids if self.description else names
        columns = batch_columns(ids, names, self.snapshot.layouts(), self._layouts if self.live else None)
        foreign = all(each.in_set is None for each in columns)
        if self.corrected and foreign and self.dataset.count(annotated=True):
            raise Conflict(
                f"The data set's labels cannot correct these results: it has no landmark {names[0]!r}.",
                code="landmark_mismatch",
            )
        return columns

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
        return (
            any(each.in_model != n for n, each in enumerate(self.columns))
            or self.landmarks != self.results.landmarks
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
    live = None
    if (current or corrected) and not (live := standing_set(datasets, job)):
        raise NotFound(f"The data set {job.dataset!r} of job {job.id} was deleted.", code="unknown_dataset")
    results = Results.open(jobs.folder(job.id) / RESULTS)
    return Batch(results, jobs.dataset(job.id), jobs.description(job.id), live, corrected)


def standing_set(datasets: DatasetStore, job: JobRecord) -> Dataset | None:
    """The job's data set as it is now. None if it has been deleted, even if another has its name."""
    try:
        dataset = datasets.open(job.dataset)
        return dataset if dataset.identity() == job.dataset_id else None
    except NotFound:
        return None


def _images(dataset: Dataset) -> list[tuple[str, str]]:
    with open_index(dataset.folder) as index:
        return [
            (name, digest) for name, digest in index.execute("SELECT name, digest FROM images ORDER BY name")
        ]


def _predicted(record: ImageRecord, result: ImageResult | None, landmarks: int) -> ImageRecord:
    points = [[(point.x, point.y) for point in each.landmarks] for each in (result.objects if result else ())]
    objects = np.reshape(points, (len(points), landmarks, 2))
    return replace(record, objects=objects, specimens=_specimens(record, objects), cleared=False, origin=None)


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
