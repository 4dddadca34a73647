"""Which landmarks a batch's results are given under, and where the model and the data set each have them."""

from collections.abc import Sequence
from dataclasses import dataclass

from store.datasets.landmarks import Layout, match_landmarks


@dataclass(frozen=True)
class Column:
    id: str
    name: str
    in_model: int | None
    in_set: int | None


def batch_columns(
    ids: Sequence[str], names: Sequence[str], snapshot: Sequence[Layout], live: Sequence[Layout] | None
) -> list[Column]:
    """The model's landmarks. With the `live` set, that set's, and then any that only the model ever had.

    What a landmark was when the job was submitted, it stays. The set may have taken on the others since.
    """
    then, now = (match_landmarks(layouts, ids, names) for layouts in (snapshot, live or snapshot))
    matches = [first or (None if later in then else later) for first, later in zip(then, now, strict=True)]
    layout = (live or snapshot)[0]
    in_set = {key: place for place, key in enumerate(layout.ids)}
    in_model = {key: place for place, key in enumerate(matches)}
    models = [Column(key or ids[n], names[n], n, in_set.get(key or "")) for n, key in enumerate(matches)]
    if live is None or in_set.keys().isdisjoint(matches):
        return models
    sets = [Column(key, name, in_model.get(key), in_set[key]) for key, name in layout.name_of.items()]
    unknown = [each for each, key in zip(models, matches, strict=True) if key is None]
    return sets + [each for each in unknown if each.name not in layout.id_of]
