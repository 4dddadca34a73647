"""A set's curves. They are kept by id among its settings, and their points are landmarks like any others."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from models.shapes.curves import Curve, columns_of, renamed_curves, respaced
from runtime.errors import Conflict, Invalid, NotFound
from store.datasets.history import Recorder
from store.datasets.index import Index, insert_row, pack_points, read_settings, stored_points
from store.datasets.landmarks import Layout, present_layout, set_layout
from store.datasets.renaming import drop_points
from store.formats.checks import check_landmark_names
from store.formats.curves import MOST_SEMILANDMARKS, SEMILANDMARKS, numbered_curves
from store.formats.records import numbered_names

_KEY = "curves"
_STORED = TypeAdapter(tuple[Curve, ...])


class CurveDefinition(BaseModel):
    model_config = ConfigDict(extra="forbid")

    points: Annotated[int, Field(ge=1, le=MOST_SEMILANDMARKS)] | list[str] = Field(
        default=SEMILANDMARKS, description="How many, besides `start` and `end`; or which of the landmarks."
    )
    start: str | None = Field(default=None, description="The landmark at which it begins.")
    end: str | None = Field(default=None, description="The landmark at which it ends.")
    closed: bool = False
    name: str | None = Field(default=None, description="To rename it.")


def curves_by_id(settings: Mapping[str, Any], names: Mapping[str, str]) -> tuple[Curve, ...]:
    """Of a set or a model. One that has never stored any has those that its landmarks' names tell."""
    return _STORED.validate_python(settings[_KEY]) if _KEY in settings else numbered_curves(names)


def curves_in(settings: Mapping[str, Any], names: Mapping[str, str]) -> tuple[Curve, ...]:
    """With these `names` for the landmarks' ids."""
    return renamed_curves(curves_by_id(settings, names), names)


def read_curves(index: Index) -> tuple[Curve, ...]:
    return curves_in(read_settings(index), present_layout(index).name_of)


def adopt_curves(recorder: Recorder, given: Iterable[Curve]) -> None:
    """Uploaded files' curves, where the set lacks them or has fewer of their points."""
    layout, curves = present_layout(recorder.index), list(read_curves(recorder.index))
    before = list(curves)
    fitting = renamed_curves(dict.fromkeys(given), {name: name for name in layout.names})
    for curve in sorted(fitting, key=lambda each: -len(each.path)):  # a file may lack an end's landmark
        rivals = [each for each in curves if each.name == curve.name or {*each.points} & {*curve.points}]
        if all(each.name == curve.name and {*each.points} < {*curve.points} for each in rivals):
            curves = [each for each in curves if each not in rivals] + [curve]
    if curves != before:
        _put(recorder, sorted(curves, key=lambda each: layout.names.index(each.points[0])))


def set_curve(index: Index, name: str, definition: CurveDefinition, most_landmarks: int) -> int | None:
    """Add or change one. With another number of points, those that are placed are spaced along it anew."""
    recorder, layout, curves = Recorder(index), present_layout(index), read_curves(index)
    old = next((each for each in curves if each.name == name), None)
    others = [each for each in curves if each is not old]
    new = _defined(definition.name or name, definition, layout, others, old)
    is_listed = isinstance(definition.points, list)
    stays = is_listed or (old is not None and len(old.points) == len(new.points))
    if old and stays and not is_listed:
        new = replace(new, points=old.points) if new.name == name else new
        renames = dict(zip(old.points, new.points, strict=True))
        names, ids = [renames.get(each, each) for each in layout.names], list(layout.ids)
    elif (is_listed or not old) and layout.id_of.keys() >= set(
        new.points
    ):  # as from a CSV file, which has no curves
        names, ids = list(layout.names), list(layout.ids)
    else:
        kept = [each for each in layout.names if not old or each not in old.points]
        names = [*kept, *new.points]
        ids = [*(layout.id_of[each] for each in kept), *(_id_of(each, new, layout) for each in new.points)]
    check_landmark_names(names, most_landmarks)
    set_layout(index, names, ids)
    if old and not stays:
        _respace_labels(recorder, old, layout, new)
    _put(recorder, [new if each is old else each for each in curves] + [new] * (old is None))
    return recorder.commit("landmarks", f"{'Changed' if old else 'Added'} the curve {new.name}.")


def remove_curve(index: Index, name: str, *, keep_points: bool, discard: bool) -> int | None:
    recorder, layout, curves = Recorder(index), present_layout(index), read_curves(index)
    if not (gone := next((each for each in curves if each.name == name), None)):
        raise NotFound(f"The data set has no curve {name[:80]!r}.", code="unknown_curve")
    if not keep_points:
        try:
            dropped = [each for each in layout.landmarks if each.name in gone.points]
            drop_points(recorder, layout, dropped, discard=discard)
        except Conflict as error:
            raise Conflict(
                f"The curve {name!r} has been drawn in some images. Send discard=true to delete its points, "
                "or keep_points=true to make them fixed landmarks.",
                code=error.code,
            ) from None
        kept = [each for each in layout.names if each not in gone.points]
        set_layout(index, kept, [layout.id_of[each] for each in kept])
    _put(recorder, [each for each in curves if each is not gone])
    return recorder.commit("landmarks", f"Removed the curve {name}.")


def _defined(
    name: str, definition: CurveDefinition, layout: Layout, others: Sequence[Curve], old: Curve | None
) -> Curve:
    start, end = definition.start or None, definition.end or None
    closed = definition.closed or (start is not None and start == end)
    given = definition.points
    points = tuple(given) if isinstance(given, list) else numbered_names(given, f"{name}_")
    curve = Curve(name, points, start, None if end == start else end, closed)
    check_landmark_names([name], 1)
    taken = {point for each in others for point in each.points}
    fixed = set(layout.names) - taken - {*points, *(old.points if old else ())}
    if loose := [each for each in (start, end) if each and each not in fixed]:
        fault = f"{loose[0][:80]!r} is no fixed landmark of the data set"
    elif isinstance(given, list) and len(set(given) & set(layout.names)) < len(given):
        fault = "its points must be landmarks of the data set, each given once"
    elif any(each.name == name for each in others) or taken.intersection(points):
        fault = "another curve has that name, or one of its points"
    elif any({each.start, each.end} & {*points} for each in others):
        fault = "another curve ends at one of its points"
    elif len(set(curve.path)) < 3:
        fault = "it takes three points or more, counting its landmarks"
    else:
        return curve
    raise Invalid(f"Curve {name!r}: {fault}.", code="bad_curve")


def _id_of(point: str, curve: Curve, layout: Layout) -> str:
    """The fifth of 10 points is not the fifth of 20, so no model may take one for the other."""
    key = f"{point}/{len(curve.points)}"
    while key in layout.name_of:
        key += "#"
    return key


def _respace_labels(recorder: Recorder, old: Curve, before: Layout, new: Curve) -> None:
    index, layout = recorder.index, present_layout(recorder.index)
    width = max(before.width, layout.width)
    former = np.array(before.slots)[columns_of(old.points, before.names)]
    path = np.array(before.slots)[columns_of(replace(new, points=old.points).path, before.names)]
    slots = np.array(layout.slots)[columns_of(new.points, layout.names)]
    for label in index.execute("SELECT * FROM labels WHERE objects > 0").fetchall():
        objects = stored_points(label, width)
        if not len(drawn := np.flatnonzero(np.isfinite(objects[:, former]).any(axis=(1, 2)))):
            continue
        for number in drawn:
            if not np.isfinite(knots := objects[number, path]).all():
                raise Conflict(
                    f"The curve {old.name!r} lacks a point or an end in "
                    f"{label['image'] or label['written']}, so it cannot be spaced anew. Complete or remove "
                    "it there.",
                    code="curve_incomplete",
                )
            objects[number, former] = np.nan
            objects[number, slots] = respaced(knots, new).round(6)
        index.execute("DELETE FROM labels WHERE id = ?", (label["id"],))
        row = dict(label) | {"id": None, "points": pack_points(objects)}
        recorder.note(label["image"], label, insert_row(index, "labels", row))


def _put(recorder: Recorder, curves: Iterable[Curve]) -> None:
    by_id = renamed_curves(curves, present_layout(recorder.index).id_of)
    recorder.put_value(None, _KEY, list(map(asdict, by_id)))
