"""Where measurement plans are kept: in a data set's settings, by landmark id, and in its models."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from models.accuracy.agreement import Measuring
from models.shapes.measurements import MeasurementPlan
from models.shapes.scales import PIXELS, millimetres
from runtime.errors import Invalid
from store.datasets.curves import curves_in
from store.datasets.dataset import Dataset
from store.datasets.footage import VIDEO_SCALE
from store.datasets.history import Recorder
from store.datasets.index import Index, open_index, read_settings
from store.datasets.landmarks import FORMER_NAMES, all_layouts, former_namings, namings_of, present_layout
from store.datasets.tally import TALLY
from store.models.file import Description, damaged
from store.results.scales import has_unstated_scales, own_scale
from store.wording import in_brief

MOST_MARKED = "most_marked"  # among a model's settings: objects in one training image
BEHAVIOUR = "behaviour"  # among a set's settings, and not its models': zones belong to its videos
SPECIMEN_TABLE = "specimen_table"  # likewise
_KEY = "measurements"


def read_plan(index: Index) -> MeasurementPlan:
    """A data set's, in its landmarks' present names."""
    return plan_in(read_settings(index), names_by_id(index)).as_quantities()


def write_plan(index: Index, plan: MeasurementPlan) -> int | None:
    """Returns the change. A set without landmarks takes any names, as those of a model to be run on it."""
    layout, names, old = present_layout(index), names_by_id(index), read_plan(index)
    known = {*layout.names, *old.landmarks}
    if layout.names and (unknown := [name for name in plan.landmarks if name not in known]):
        raise Invalid(
            f"The data set has no landmark {unknown[0][:80]!r}. It has {', '.join(layout.names[:100])}.",
            code="unknown_landmark",
        )
    plan = _with_units_settled(index, plan, old).as_quantities()
    ids, recorder = {name: key for key, name in names.items()}, Recorder(index)
    stored = plan.renamed(lambda name: ids.get(name, name)).model_dump(mode="json", exclude_defaults=True)
    recorder.put_value(None, _KEY, stored or None)
    return recorder.commit("measurements", _summary(old, plan))


def settings_for_model(dataset: Dataset) -> dict[str, Any]:
    """The set's settings. If its images have one size, the set's scale is tied to that size, since a resized
    copy or another camera would make it wrong."""
    with open_index(dataset.folder) as index:
        settings = {
            key: value
            for key, value in read_settings(index).items()
            if not key.startswith((VIDEO_SCALE, SPECIMEN_TABLE, BEHAVIOUR, TALLY))
        }
        sizes = index.execute(
            "SELECT DISTINCT max(width, height), min(width, height) FROM images WHERE width"
        ).fetchall()
        if former := former_namings(all_layouts(index)):
            settings[FORMER_NAMES] = former
        if (
            most := index.execute("SELECT max(objects) FROM labels WHERE image IS NOT NULL").fetchone()[0]
            or 0
        ) > 1:
            settings[MOST_MARKED] = most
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


def measuring_of(dataset: Dataset, names: Sequence[str], model: Description | None = None) -> Measuring:
    """What a report measures on a data set whose landmarks are called `names`: its plan, over the model's."""
    settings, by_id = dataset.settings(), dict(zip(dataset.landmark_ids(), names, strict=True))
    plan, curves = plan_in(settings, by_id).over(plan_of_model(model)), curves_in(settings, by_id)
    if model and not curves:
        curves = curves_in(model.settings, namings_of(model)[0])
    records = dataset.records(annotated=True) if plan.measurements else []
    scales = {each.name: own_scale(each.facts, each.specimens) for each in records}
    return Measuring(plan, {image: scale for image, scale in scales.items() if scale}, curves)


def plan_in(settings: Mapping[str, Any], names: Mapping[str, str]) -> MeasurementPlan:
    """That among a set's settings, with these `names` for its landmarks' ids."""
    return MeasurementPlan.model_validate(settings.get(_KEY, {})).renamed(lambda key: names.get(key, key))


def _with_units_settled(index: Index, plan: MeasurementPlan, old: MeasurementPlan) -> MeasurementPlan:
    """Plans are read, changed and sent back. A number that was left alone is converted to a new `unit`,
    and one that was changed with it is meant in it."""
    changes: dict[str, Any] = {"file_unit": plan.file_unit or old.file_unit}
    if plan.unit == old.unit:
        return plan.model_copy(update=changes)
    if not changes["file_unit"] and millimetres(old.unit) and has_unstated_scales(index):
        changes["file_unit"] = old.unit
    if plan.unit not in (None, PIXELS):
        if plan.scale != old.scale and plan.scale_unit == old.scale_unit:
            changes["scale_unit"] = None
        if (
            plan.ruler
            and old.ruler
            and plan.ruler.length != old.ruler.length
            and plan.ruler.unit == old.ruler.unit
        ):
            changes["ruler"] = plan.ruler.model_copy(update={"unit": None})
    return plan.model_copy(update=changes)


def _summary(old: MeasurementPlan, new: MeasurementPlan) -> str:
    def parts(plan: MeasurementPlan) -> dict[str, object]:
        others = {"the set's scale": plan.set_scale, "the ruler": plan.ruler, "the unit": plan.unit}
        others |= {"the label files' unit": plan.file_unit}
        return {name: part for name, part in others.items() if part} | {
            each.name: each for each in plan.measurements
        }

    before, after = parts(old.model_copy(update={"unit": new.unit}).as_quantities()), parts(new)
    if old.unit != new.unit:
        before["the unit"] = old.unit
    listed = {
        "Set": [name for name, part in after.items() if before.get(name) != part],
        "Removed": [
            *(name for name in before if name not in after),
            *sorted({*new.without} - {*old.without}),
        ],
    }
    return (
        " ".join(f"{verb} {in_brief(names)}." for verb, names in listed.items() if names)
        or "Changed the measurements."
    )


def names_by_id(index: Index) -> dict[str, str]:
    present, *past = all_layouts(index)
    return {
        each.id: _removed(each.name) for layout in reversed(past) for each in layout.landmarks
    } | present.name_of


def _removed(name: str) -> str:
    """So that it is not taken for another landmark that has since been given its name."""
    return f"{name} (removed)"
