"""Brings the landmarks of several annotation files, and of their data set, into one order."""

import re
from collections import Counter
from collections.abc import Sequence

from models.shapes.curves import Curve
from runtime.errors import Invalid
from store.formats.checks import renamed
from store.formats.curves import counts_of
from store.formats.records import Annotations
from store.image_names import folded

Source = tuple[str, Annotations]  # a file's name and contents
_MOST_NAMED = 8
_ENDS_IN_A_NUMBER = re.compile(r"(\D*)(\d{1,9})")


def respelled(known: tuple[str, ...], sources: Sequence[Source]) -> list[Source]:
    """`Tip` becomes the `tip` that came before it, unless the set or some file has both."""
    spelling: dict[str, str] = {}
    distinct = set()
    for names in (known, *(annotations.landmarks for _, annotations in sources)):
        distinct |= {key for key, count in Counter(map(folded, names)).items() if count > 1}
        for name in names:
            spelling.setdefault(folded(name), name)

    def respell(annotations: Annotations) -> Annotations:
        new = {
            name: name if folded(name) in distinct else spelling[folded(name)]
            for name in annotations.landmarks
        }
        return renamed(annotations, new)

    return [(file, respell(annotations)) for file, annotations in sources]


def merged_names(
    known: tuple[str, ...],
    sources: Sequence[Source],
    curves: Sequence[Curve] = (),
    *,
    any_kinds: bool = False,
) -> tuple[str, ...]:
    """The set's landmarks after these files. Those that are `known`, with their `curves`, keep their order.

    With `any_kinds`, the user has asked to join files that may have little in common.
    """
    by_naming: dict[str, list[Source]] = {"listed": [], "placed": [], "numbered": []}
    for source in sources:
        if source[1].landmarks:
            by_naming[source[1].naming].append(source)
    known = _with_listed(known, by_naming["listed"], any_kinds=any_kinds)
    placed = tuple(dict.fromkeys(name for _, each in by_naming["placed"] for name in each.landmarks))
    if known and placed and set(placed).isdisjoint(known):
        raise _mismatch(by_naming["placed"][0][0], placed, known)
    known = _in_order_of_number(known, tuple(dict.fromkeys(known + placed)))
    for source in by_naming["placed"]:
        _check_runs(source, known)
        _check_named_curves(source, curves)
    for name, annotations in by_naming["numbered"]:
        if not known:
            known, curves = annotations.landmarks, annotations.curves
        _check_curves(name, counts_of(annotations.landmarks, annotations.curves), counts_of(known, curves))
        if len(annotations.landmarks) != len(known):
            raise Invalid(
                f"{name} has {len(annotations.landmarks)} landmarks, and the data set's other labels have "
                f"{len(known)}. Put each kind of object in a data set of its own.",
                code="landmark_mismatch",
                file=name,
            )
    return known


def _with_listed(known: tuple[str, ...], sources: Sequence[Source], *, any_kinds: bool) -> tuple[str, ...]:
    """Files may each lack some. To lack some of the set's and bring others is more likely to be a rename."""
    names: tuple[str, ...] = ()
    for file, annotations in sorted(sources, key=lambda source: -len(source[1].landmarks)):
        theirs = annotations.landmarks
        if names and not any_kinds and 2 * len(set(theirs) & set(names)) < len(theirs):
            raise _mismatch(file, theirs, known or names)
        names = tuple(dict.fromkeys(names + theirs))
    if set(names) - set(known) and set(known) - set(names):
        file, annotations = next(each for each in sources if set(each[1].landmarks) - set(known))
        raise _mismatch(file, annotations.landmarks, known)
    return tuple(dict.fromkeys(known + names))


def _check_runs(source: Source, names: Sequence[str]) -> None:
    """A list of unnamed points that is shorter than its fellows does not show where its gap is."""
    file, annotations = source
    for label, count in annotations.runs.items():
        usual = sum(re.fullmatch(rf"{re.escape(label)}_\d+", name) is not None for name in names)
        if usual > count:
            raise Invalid(
                f"{file} has {count} points of {label}, and the other labels have {usual}. Unnamed points "
                "cannot show which one is missing.",
                code="landmark_mismatch",
                file=file,
            )


def _check_named_curves(source: Source, curves: Sequence[Curve]) -> None:
    """The fifth of 10 points is not the fifth of 20."""
    (file, annotations), counts = source, {each.name: len(each.points) for each in curves}
    for curve in annotations.curves:
        if (count := counts.get(curve.name, len(curve.points))) != len(curve.points):
            raise Invalid(
                f"The data set's curve {curve.name!r} has {count} points, and {file} would give it "
                f"{len(curve.points)}. Leave out semilandmarks, or change the curve's number first.",
                code="landmark_mismatch",
                file=file,
            )


def _check_curves(source: str, given: tuple[int, list[int]], known: tuple[int, list[int]]) -> None:
    """By position, the points of one curve would spill into the next."""
    if given != known and known[1] and (given[1] or given[0] == known[0]):
        raise Invalid(
            f"{source} has {given[0]} landmarks and curves of {given[1]} points, and the data set's other "
            f"labels have {known[0]} and {known[1]}. To resample every curve alike, send all the files with "
            "semilandmarks=N (--semilandmarks N).",
            code="landmark_mismatch",
            file=source,
        )


def _in_order_of_number(settled: Sequence[str], names: Sequence[str]) -> tuple[str, ...]:
    """`p1, p3, p2` becomes `p1, p2, p3`, unless that would disturb the order of those that are `settled`.

    Formats without names, such as TPS, go by this order.
    """
    parts = {name: match for name in names if (match := _ENDS_IN_A_NUMBER.fullmatch(name))}
    stems = {match[1]: None for match in parts.values()}
    rank = {stem: place for place, stem in enumerate(stems)}
    by_number = iter(sorted(parts, key=lambda name: (rank[parts[name][1]], int(parts[name][2]))))
    ordered = tuple(next(by_number) if name in parts else name for name in names)
    return ordered if [name for name in ordered if name in settled] == list(settled) else tuple(names)


def _mismatch(source: str, theirs: Sequence[str], ours: Sequence[str]) -> Invalid:
    differences = [
        f"{verb} {', '.join(sorted(names)[:_MOST_NAMED])}"
        for verb, names in (("adds", set(theirs) - set(ours)), ("lacks", set(ours) - set(theirs)))
        if names
    ]
    return Invalid(
        f"{source} has other landmarks than the data set: it {' and '.join(differences)}. "
        "Rename them in the file or in the data set, or use a new data set.",
        code="landmark_mismatch",
        file=source,
    )
