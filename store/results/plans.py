"""Where measurement plans are kept: in a data set's settings, by landmark id, and in its models."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from models.accuracy.agreement import Measuring
from models.shapes.measurements import MeasurementPlan
from runtime.errors import Invalid
from store.datasets.dataset import Dataset
from store.datasets.index import Index, open_index, read_settings, write_setting
from store.datasets.landmarks import all_layouts, present_layout
from store.models.file import Description, damaged
from store.results.batches import Batch
from store.results.scales import image_scale, stated_scale

_KEY = "measurements"


def read_plan(index: Index) -> MeasurementPlan:
    """A data set's, in its landmarks' present names."""
    return _stored(read_settings(index), _names_by_id(index))


def write_plan(index: Index, plan: MeasurementPlan) -> None:
    """A set without landmarks takes any names, as those of a model that will be run on it."""
    layout, names = present_layout(index), _names_by_id(index)
    known = {*layout.names, *read_plan(index).landmarks}
    if layout.names and (unknown := [name for name in plan.landmarks if name not in known]):
        raise Invalid(
            f"The data set has no landmark {unknown[0][:80]!r}. It has {', '.join(layout.names[:100])}.",
            code="unknown_landmark",
        )
    ids = {name: key for key, name in names.items()}
    write_setting(
        index, _KEY, plan.renamed(lambda name: ids.get(name, name)).model_dump(exclude_defaults=True) or None
    )


def settings_for_model(dataset: Dataset) -> dict[str, Any]:
    """The set's settings. If its images have one size, the set's scale is tied to that size, since a resized
    copy or another camera would make it wrong."""
    with open_index(dataset.folder) as index:
        settings = read_settings(index)
        sizes = index.execute(
            "SELECT DISTINCT max(width, height), min(width, height) FROM images WHERE width"
        ).fetchall()
    if "scale" in settings.get(_KEY, ()) and len(sizes) == 1:
        settings[_KEY].setdefault("scale_image_size", list(sizes[0]))
    return settings


def plan_of_model(description: Description | None, names: Mapping[int, str] | None = None) -> MeasurementPlan:
    """In the model's names for its landmarks, or in `names` for those at these positions."""
    if description is None:
        return MeasurementPlan()
    names = dict(enumerate(description.landmarks)) if names is None else names
    by_id = {description.landmark_ids[position]: name for position, name in names.items()}
    try:
        plan = MeasurementPlan.model_validate(description.settings.get(_KEY, {}))
    except ValidationError as error:
        raise damaged("The model", "its measurements cannot be read") from error
    return plan.renamed(lambda key: by_id.get(key, _removed(key)))


def plan_of_batch(batch: Batch, dataset: Dataset | None = None) -> MeasurementPlan:
    """The data set's plan over the model's, in the batch's names. `dataset` is the set as it is now."""
    predicted = {each.in_model: each.name for each in batch.columns if each.in_model is not None}
    own = _stored(
        (dataset or batch.dataset).settings(), dict(zip(batch.landmark_ids, batch.landmarks, strict=True))
    )
    return own.over(plan_of_model(batch.description, predicted))


def measuring_of(dataset: Dataset, names: Sequence[str], model: Description | None = None) -> Measuring:
    """What a report measures on a data set whose landmarks are called `names`: its plan, over the model's."""
    plan = _stored(dataset.settings(), dict(zip(dataset.landmark_ids(), names, strict=True))).over(
        plan_of_model(model)
    )
    records = dataset.records(annotated=True) if plan.measurements else []
    scales = {each.name: stated_scale(image_scale(each.facts), each.specimens) for each in records}
    return Measuring(plan, {image: scale for image, scale in scales.items() if scale})


def _stored(settings: Mapping[str, Any], names: Mapping[str, str]) -> MeasurementPlan:
    return MeasurementPlan.model_validate(settings.get(_KEY, {})).renamed(lambda key: names.get(key, key))


def _names_by_id(index: Index) -> dict[str, str]:
    present, *past = all_layouts(index)
    return {
        each.id: _removed(each.name) for layout in reversed(past) for each in layout.landmarks
    } | present.name_of


def _removed(name: str) -> str:
    """So that it is not taken for another landmark that has since been given its name."""
    return f"{name} (removed)"
