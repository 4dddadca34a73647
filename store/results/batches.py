"""A batch's results laid over a data set: as it was when the job was submitted, or as it is now.

A result belongs to an image's content, so it follows a photo that is renamed, and not another in its place.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np

from models.arrays import Floats
from models.detection import Box
from runtime.errors import Conflict, Invalid
from store.datasets.dataset import Dataset, ImageRecord, folder_of_all_images, record_finder
from store.datasets.index import open_index
from store.datasets.landmarks import present_layout
from store.datasets.store import DatasetStore
from store.formats.records import Specimen
from store.jobs.chunks import ImageResult, Order, Results
from store.jobs.records import JobRecord
from store.jobs.store import RESULTS, JobStore
from store.results.columns import pick
from store.results.labels import image_row, labelled_row
from store.results.measured_replies import add_measurements
from store.results.resolution import Resolution, resolve
from store.results.scales import FOUND_RULER
from store.results.table import Row, Table
from store.wording import natural_key


@dataclass(frozen=True)
class Batch:
    results: Results
    resolution: Resolution

    @property
    def unseen(self) -> list[str]:
        """The images that have no result."""
        return [name for name in self._names if self._images[name] not in self.places]

    @property
    def total(self) -> int:
        return sum(digest in self.places for digest in self._images.values())

    @property
    def failed(self) -> int:
        digests = {self._searched[failure.image] for failure in self.results.failures}
        return sum(digest in digests for digest in self._images.values())

    @cached_property
    def places(self) -> dict[str, int]:
        """Where in `results` each digest's is."""
        return {digest: place for place, digest in enumerate(self._searched.values())}

    def table(self, *, all_points: bool = False) -> Table:
        """A point that is not visible is missing, unless `all_points`."""
        with open_index(self._listing.folder) as index:
            folder = folder_of_all_images(index)
        rows = self.rows(self._names, folder, all_points=all_points)
        return self.resolution.table(rows=rows, folder=folder)

    def page(self, order: Order, offset: int, limit: int) -> list[ImageResult]:
        """The model's answers, measured as the table's rows are."""
        seen = [name for name in self._names if self._images[name] in self.places]
        if order == "confidence":
            certainties = self.results.certainties()
            seen.sort(key=lambda name: certainties[self.places[self._images[name]]])
        wanted, results = seen[offset : offset + limit], {}
        for record in self._records(sorted(wanted)):
            if (result := self._result(record)) is None:
                continue
            if self.resolution.measurer.plan.measurements:
                add_measurements(result.objects, self.resolution.measurer, self._predicted(record, result))
            results[record.name] = self._renamed(result)
        return [results[name] for name in wanted if name in results]

    def rows(self, names: Sequence[str], folder: str = "", *, all_points: bool = False) -> Iterator[Row]:
        resolution = self.resolution
        in_set = [each.in_set for each in resolution.columns]
        for record in self._records(names):
            if resolution.corrected and record.origin:
                if len(record.objects):
                    resolution.check_correctable()
                labelled = replace(
                    _with_ruler(record, self._result(record)),
                    objects=pick(record.objects, in_set),
                    marks=replace(record.marks, objects=pick(record.marks.objects, in_set)),
                )
                yield labelled_row(labelled, resolution.measurer, resolution.dataset, folder)
            else:
                yield self._predicted(record, self._result(record), folder, all_points)

    @property
    def _listing(self) -> Dataset:
        """The set whose images are listed."""
        return self.resolution.dataset if self.resolution.arrangement == "set" else self.resolution.snapshot

    @cached_property
    def _images(self) -> dict[str, str]:
        return _digests(self._listing)

    @cached_property
    def _names(self) -> list[str]:
        return sorted(self._images, key=natural_key)

    @cached_property
    def _searched(self) -> dict[str, str]:
        return _digests(self.resolution.snapshot)

    def _records(self, names: Sequence[str]) -> Iterator[ImageRecord]:
        """Each as the set has it now, for its scale, or as it was if that picture has gone."""
        with ExitStack() as stack:
            sets = dict.fromkeys([self.resolution.dataset, self._listing])
            indexes = [stack.enter_context(open_index(each.folder)) for each in sets]
            if present_layout(indexes[0]) != self.resolution.layouts[0]:
                raise Conflict("The set's landmarks have just changed. Try again.", code="landmark_mismatch")
            finders = list(map(record_finder, indexes))
            for name in names:
                same = (
                    record
                    for find in finders
                    if (record := find(name)) and record.digest == self._images.get(name)
                )
                yield from islice(same, 1)

    def _result(self, record: ImageRecord) -> ImageResult | None:
        place = self.places.get(record.digest)
        return None if place is None else self.results.at(place).about(record.name)

    def _predicted(
        self, record: ImageRecord, result: ImageResult | None, folder: str = "", all_points: bool = False
    ) -> Row:
        resolution, found = self.resolution, result.objects if result else []
        values = [
            [(p.x, p.y, p.confidence, all_points or p.visible) for p in each.landmarks] for each in found
        ]
        shaped = np.array(values, float).reshape(len(found), len(resolution.model.landmarks), 4)
        arranged = pick(shaped, [each.in_model for each in resolution.columns])
        objects = np.where(arranged[..., 3:] == 1, arranged[..., :2], np.nan)
        predicted = replace(
            _with_ruler(record, result),
            objects=objects,
            specimens=_specimens(record, shaped[..., :2]),
            cleared=False,
        )
        return replace(
            image_row(predicted, resolution.measurer, resolution.dataset, folder),
            confidences=tuple(each.confidence for each in found),
            point_confidences=arranged[..., 2] if found else None,
            boxes=[Box(**dict(each.box)) for each in found if resolution.model.kind == "context"],
        )

    def _renamed(self, result: ImageResult) -> ImageResult:
        if self.resolution.arrangement == "model":
            return result
        columns = [
            (each.in_model, each.name) for each in self.resolution.columns if each.in_model is not None
        ]
        for found in result.objects:
            found.landmarks = [found.landmarks[place] for place, _ in columns]
            for point, (_, name) in zip(found.landmarks, columns, strict=True):
                point.name = name
        return result


def open_batch(
    jobs: JobStore, datasets: DatasetStore, job: JobRecord, *, current: bool = False, corrected: bool = False
) -> Batch:
    """`current` follows the data set as it is now, and so does `corrected`."""
    if job.videos:
        raise Invalid(f"Job {job.id} tracked videos, and has no results for images.", code="wrong_kind")
    resolution = resolve(jobs, datasets, job, "set" if current or corrected else "model", corrected=corrected)
    return Batch(Results.open(jobs.folder(job.id) / RESULTS), resolution)


def _with_ruler(record: ImageRecord, result: ImageResult | None) -> ImageRecord:
    return (
        replace(record, facts={**record.facts, FOUND_RULER: result.ruler})
        if result and result.ruler
        else record
    )


def _digests(dataset: Dataset) -> dict[str, str]:
    with open_index(dataset.folder) as index:
        return dict(index.execute("SELECT name, digest FROM images ORDER BY name").fetchall())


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
