"""Points that files call by number. A number is a name: a gap among them is a missing point."""

from collections.abc import Sequence
from dataclasses import replace

from runtime.errors import Invalid
from store.datasets.landmark_names import Source
from store.formats.checks import is_number, renamed
from store.wording import in_brief


def with_numbers_resolved(known: Sequence[str], sources: Sequence[Source]) -> list[Source]:
    """Spells each number as the set does, or takes it as a place among landmarks that have other names."""
    by_number = [
        (file, each) for file, each in sources if each.naming == "placed" and _all_numbers(each.landmarks)
    ]
    if not by_number:
        return list(sources)
    complete = (each.landmarks for _, each in sources if each.naming != "placed" and each.landmarks)
    names = known or next(complete, ())
    file, numbers = by_number[0][0], {int(name) for _, each in by_number for name in each.landmarks}
    spelling = {int(name): name for name in names if is_number(name)}
    if names and not spelling:
        first = _first_number(file, numbers, len(names))
        places = tuple(map(str, range(first, first + len(names))))
        resolved = {
            id(each): replace(
                renamed(each, {name: str(int(name)) for name in each.landmarks}),
                landmarks=places,
                naming="numbered",
            )
            for _, each in by_number
        }
    else:
        _refuse_other_start(file, numbers, set(spelling))
        resolved = {
            id(each): renamed(each, {name: spelling.setdefault(int(name), name) for name in each.landmarks})
            for _, each in by_number
        }
    return [(file, resolved.get(id(each), each)) for file, each in sources]


def _all_numbers(names: Sequence[str]) -> bool:
    return bool(names) and all(map(is_number, names))


def _first_number(file: str, numbers: set[int], count: int) -> int:
    """The one that stands for the first of `count` landmarks."""
    low, high = min(numbers), max(numbers)
    if high - low == count - 1 and (low < 2 or len(numbers) == count):
        return low
    if len(starts := [first for first in (0, 1) if first <= low and high < first + count]) == 1:
        return starts[0]
    listed = in_brief([str(number) for number in sorted(numbers)], 20)
    cause = "which does not show whether it counts from 0 or 1" if starts else "which do not fit"
    raise Invalid(
        f"{file} numbers its points {listed}, {cause}: the data set has {count} landmarks. "
        "Name the points as the data set does.",
        code="landmark_mismatch",
        file=file,
    )


def _refuse_other_start(file: str, theirs: set[int], ours: set[int]) -> None:
    if len(ours) > 1 and {min(ours), min(theirs)} == {0, 1}:
        shift = min(theirs) - min(ours)
        if theirs == {number + shift for number in ours} and len(ours) == max(ours) - min(ours) + 1:
            raise Invalid(
                f"{file} numbers its points from {min(theirs)}, and the data set from {min(ours)}. "
                "Number them alike, in the file or in the data set.",
                code="landmark_mismatch",
                file=file,
            )
