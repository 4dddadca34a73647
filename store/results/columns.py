"""Which landmarks a job's results are given under, and where the model and the data set each have them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from models.arrays import Floats
from store.datasets.landmarks import Layout, Naming, match_landmarks

# The model's landmarks under its names; the same under the set's; or the set's own, in its order.
Arrangement = Literal["model", "renamed", "set"]


@dataclass(frozen=True)
class Column:
    id: str  # the set's, or the model's for one that the set has never had
    name: str
    in_model: int | None
    in_set: int | None
    is_matched: bool = True  # the set has it, or once had


def result_columns(
    namings: Sequence[Naming], then: Sequence[Layout], now: Sequence[Layout], arrangement: Arrangement
) -> list[Column]:
    """For a model with these `namings`, and a set with these layouts when the job was submitted and now.

    What a landmark was at submission, it stays. The set may have taken on the others since.
    """
    first, later = match_landmarks(then, namings), match_landmarks(now, namings)
    matches = [key or (None if since in first else since) for key, since in zip(first, later, strict=True)]
    layout = now[0]
    in_set = {key: place for place, key in enumerate(layout.ids)}
    models = [
        Column(key or own, name, place, in_set.get(key or ""), key is not None)
        for place, (key, (own, name)) in enumerate(zip(matches, namings[0].items(), strict=True))
    ]
    if arrangement == "model" or in_set.keys().isdisjoint(matches):
        return models
    if arrangement == "renamed":
        return [replace(each, name=_present_name(each, layout)) for each in models]
    in_model = {key: place for place, key in enumerate(matches)}
    sets = [Column(key, name, in_model.get(key), in_set[key]) for key, name in layout.name_of.items()]
    return sets + [each for each in models if not each.is_matched and each.name not in layout.id_of]


def pick(values: Floats, places: Sequence[int | None], blank: float = np.nan) -> Floats:
    """From (objects, landmarks, ...) values, the landmarks at `places`, with `blank` for None."""
    filler = np.full((len(values), 1, *values.shape[2:]), blank, values.dtype)
    return np.concatenate([values, filler], axis=1)[:, [-1 if each is None else each for each in places]]


def _present_name(column: Column, layout: Layout) -> str:
    if column.in_set is not None:
        return layout.names[column.in_set]
    return f"{column.name} (removed)" if column.name in layout.id_of else column.name
