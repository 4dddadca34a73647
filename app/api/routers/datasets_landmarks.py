"""A data set's landmarks: their names and order, their lines and curves, and which are a model's."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field

from app.api.dependencies import DatasetsDep, ModelsDep
from app.api.routers.datasets_images import IfMatch, Landmarks, landmarks_of
from store.datasets.curves import CurveDefinition, remove_curve, set_curve
from store.datasets.landmarks import match_landmarks, namings_of
from store.datasets.skeleton import Line, set_skeleton
from store.datasets.summary import ChangedSummary, Summary, summarise
from store.datasets.traits import set_twins

router = APIRouter(prefix="/datasets/{name}")


class LandmarkNames(BaseModel):
    model_config = ConfigDict(extra="forbid")

    landmarks: list[str]
    renames: dict[str, str] | None = Field(default=None, description="From each old name to its new one.")
    discard: bool = Field(default=False, description="Allow dropping a landmark that has been placed.")


class MatchedLandmarks(Landmarks):
    model_landmarks: dict[str, str | None] = Field(
        description="From each of the model's names to the set's present name for it, if it has it."
    )


class Skeleton(BaseModel):
    model_config = ConfigDict(extra="forbid")

    skeleton: list[Line]


class Twins(BaseModel):
    model_config = ConfigDict(extra="forbid")

    twins: list[Line] = Field(description="Pairs of names, the left one first.")


@router.get("/landmarks")
def get_landmarks(
    name: str,
    datasets: DatasetsDep,
    models: ModelsDep,
    model: Annotated[str | None, Query(description="Such as `wing` or `wing@2`.")] = None,
) -> MatchedLandmarks:
    """A model keeps the names that it was trained with. This says what they are called now."""
    layouts, present_names = datasets.open(name).layouts(), {}
    if model is not None:
        theirs = models.resolve(model).describe()
        matches = match_landmarks(layouts, namings_of(theirs))
        for own, key in zip(theirs.landmarks, matches, strict=True):
            present_names[own] = layouts[0].name_of.get(key or "")
    return MatchedLandmarks(**landmarks_of(layouts[0]), model_landmarks=present_names)


@router.put("/landmarks")
def name_landmarks(
    name: str, names: LandmarkNames, datasets: DatasetsDep, if_match: IfMatch = None
) -> ChangedSummary:
    """A landmark keeps its points under the same name, or under the one that `renames` gives it."""
    return datasets.set_landmarks(
        name, names.landmarks, names.renames, discard=names.discard, if_match=if_match
    )


@router.put("/skeleton")
def put_skeleton(name: str, lines: Skeleton, datasets: DatasetsDep) -> Summary:
    """Pairs of landmarks to join by a line. Models trained afterwards carry them."""
    with datasets.editing(name) as (folder, index):
        set_skeleton(index, lines.skeleton)
        return summarise(name, folder, index)


@router.put("/twins")
def put_twins(name: str, pairs: Twins, datasets: DatasetsDep) -> Summary:
    """The landmarks that change places in a mirror, such as the left and the right wing tip."""
    with datasets.editing(name) as (folder, index):
        set_twins(index, pairs.twins)
        return summarise(name, folder, index)


@router.put("/curves")
def put_curve(name: str, curve: str, definition: CurveDefinition, datasets: DatasetsDep) -> ChangedSummary:
    """Add or change the `curve` of this name. Its points become landmarks, such as `back_01`."""
    with datasets.editing(name) as (folder, index):
        change = set_curve(index, curve, definition, datasets.settings.max_landmarks)
        return ChangedSummary(**dict(summarise(name, folder, index)), change=change)


@router.delete("/curves")
def delete_curve(
    name: str,
    curve: str,
    datasets: DatasetsDep,
    keep_points: Annotated[bool, Query(description="They stay, as fixed landmarks.")] = False,
    discard: Annotated[bool, Query(description="Allow deleting points that have been placed.")] = False,
) -> ChangedSummary:
    with datasets.editing(name) as (folder, index):
        change = remove_curve(index, curve, keep_points=keep_points, discard=discard)
        return ChangedSummary(**dict(summarise(name, folder, index)), change=change)
