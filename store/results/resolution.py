"""A detect job beside its data set: what its landmarks are called, and what is measured on them.

Batches and tracks both resolve through this, so no download has names or a plan of its own.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from models.shapes.curves import Curve, renamed_curves
from models.shapes.measurements import MeasurementPlan
from models.shapes.measurer import Measurer
from runtime.errors import Conflict, Invalid, NotFound
from store.datasets.curves import curves_by_id
from store.datasets.dataset import Dataset
from store.datasets.landmarks import Layout, namings_of
from store.datasets.store import DatasetStore
from store.jobs.records import JobRecord
from store.jobs.store import JobStore
from store.models.file import Description
from store.results.columns import Arrangement, Column, result_columns
from store.results.plans import MOST_MARKED, SPECIMEN_TABLE, plan_in, plan_of_model
from store.results.table import Pairs, Table


@dataclass(frozen=True)
class Resolution:
    model: Description
    snapshot: Dataset  # the set when the job was submitted
    standing: Dataset | None = None  # the set now, unless it has been deleted
    arrangement: Arrangement = "model"
    corrected: bool = False  # labels take the place of predictions
    trained_here: bool = False  # so the model's plan is only an old copy of the set's
    most_objects: int = 1

    @property
    def dataset(self) -> Dataset:
        return self.standing or self.snapshot

    @cached_property
    def layouts(self) -> list[Layout]:
        return self.dataset.layouts()

    @cached_property
    def columns(self) -> list[Column]:
        return result_columns(namings_of(self.model), self.snapshot.layouts(), self.layouts, self.arrangement)

    @cached_property
    def landmarks(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def found_landmarks(self) -> list[str]:
        """Without those that only the set has."""
        return [each.name for each in self.columns if each.in_model is not None]

    @cached_property
    def own_plan(self) -> MeasurementPlan:
        return plan_in(self.settings, self.names_by_set_id)

    @cached_property
    def measurer(self) -> Measurer:
        """With the set's plan over the model's."""
        predicted = {each.in_model: each.name for each in self.columns if each.in_model is not None}
        inherited = MeasurementPlan() if self.trained_here else plan_of_model(self.model, predicted)
        return Measurer(self.own_plan.over(inherited), self.landmarks)

    def check_correctable(self) -> None:
        """For when the set has labels that are to be used."""
        if all(each.in_set is None for each in self.columns):
            raise Conflict(
                "The data set's labels cannot correct these results: it has no landmark "
                f"{self.landmarks[0]!r}.",
                code="landmark_mismatch",
            )

    def table(self, **fields: Any) -> Table:
        settings = self.model.settings | self.settings
        return Table(
            self.landmarks,
            predicted=True,
            boxed=self.model.kind == "context",
            skeleton=self._pairs("skeleton"),
            twins=self._pairs("twins"),
            curves=self._curves(),
            specimen_table=self.settings.get(SPECIMEN_TABLE, ""),
            kind=settings.get("kind", ""),
            individuals=tuple(settings.get("individuals", ())),
            most_objects=self.most_objects,
            plan=self.measurer.plan,
            **fields,
        )

    @cached_property
    def settings(self) -> dict[str, Any]:
        return self.dataset.settings()

    @cached_property
    def names_by_set_id(self) -> dict[str, str]:
        return {each.id: each.name for each in self.columns if each.is_matched}

    @cached_property
    def _names_by_model_id(self) -> dict[str, str]:
        ids = self.model.landmark_ids
        return {ids[each.in_model]: each.name for each in self.columns if each.in_model is not None}

    def _curves(self) -> tuple[Curve, ...]:
        """The set's, and the model's where they have other points. Its own set may have undone those."""
        layout = self.layouts[0]
        own = renamed_curves(curves_by_id(self.settings, layout.name_of), self.names_by_set_id)
        inherited = curves_by_id(self.model.settings, namings_of(self.model)[0])
        settled = {point for curve in own for point in curve.points}
        if self.trained_here:
            settled |= {each.name for each in self.columns if each.in_set is not None}
        further = renamed_curves(inherited, self._names_by_model_id)
        return own + tuple(each for each in further if settled.isdisjoint(each.points))

    def _pairs(self, key: str) -> Pairs:
        """The set's, or else the model's."""
        for settings, names in (
            (self.settings, self.names_by_set_id),
            (self.model.settings, self._names_by_model_id),
        ):
            if pairs := tuple(
                (names[a], names[b]) for a, b in settings.get(key, ()) if a in names and b in names
            ):
                return pairs
        return ()


def resolve(
    jobs: JobStore, datasets: DatasetStore, job: JobRecord, arrangement: Arrangement, *, corrected: bool
) -> Resolution:
    if job.kind != "detect":
        raise Invalid(
            f"Job {job.id} is of the kind {job.kind!r}. Only detect jobs have results.", code="wrong_kind"
        )
    if job.status != "succeeded":
        raise Conflict(
            f"Job {job.id} is {job.status}. It has results once it has succeeded.", code="no_results"
        )
    standing = standing_set(datasets, job)
    if arrangement == "set" and not standing:
        raise NotFound(f"The data set {job.dataset!r} of job {job.id} was deleted.", code="unknown_dataset")
    model = jobs.model_of(job.id)
    most = job.options.get("max_objects") or model.settings.get(MOST_MARKED, 1)
    return Resolution(model, jobs.dataset(job.id), standing, arrangement, corrected, job.trained_here, most)


def standing_set(datasets: DatasetStore, job: JobRecord) -> Dataset | None:
    """None if the job's set has been deleted, even if another has its name."""
    try:
        dataset = datasets.open(job.dataset)
        return dataset if dataset.identity() == job.dataset_id else None
    except NotFound:
        return None
