"""Renames, reorders, adds and drops a set's landmarks. A rename is said, never guessed."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from runtime.errors import Conflict, Invalid
from store.datasets.history import Recorder
from store.datasets.index import (
    Index,
    insert_row,
    pack_points,
    pack_specimens,
    stored_points,
    stored_specimens,
)
from store.datasets.landmarks import Landmark, Layout, present_layout, set_layout
from store.wording import in_brief

_PLACEHOLDER = re.compile(r"(lm|curve\d+_)\d+")


def set_landmarks(
    index: Index, names: Sequence[str], renames: Mapping[str, str] | None, *, discard: bool
) -> int | None:
    """`renames` leads from old names to new. Any other name keeps its points. Returns the change."""
    recorder, old = Recorder(index), present_layout(index)
    renames = _naming_of_placeholders(old.names, names) if renames is None else renames
    _check(renames, old.names, names)
    ids = {name: key for name, key in old.id_of.items() if name not in renames}
    if taken := [(former, name) for former, name in renames.items() if name in ids and not discard]:
        former, name = taken[0]
        raise Conflict(
            f"{former!r} cannot become {name!r}, which is another landmark. Rename that too, or send "
            "discard=true to drop it.",
            code="landmark_in_use",
        )
    ids |= {name: old.id_of[former] for former, name in renames.items()}
    new = set_layout(index, names, [ids.get(name) for name in names])
    if dropped := [each for each in old.landmarks if each.id not in new.name_of]:
        drop_points(recorder, old, dropped, discard=discard)
    return recorder.commit("landmarks", _summary(old, new))


def _naming_of_placeholders(old: Sequence[str], new: Sequence[str]) -> dict[str, str]:
    """`lm01` stands for a position, so a list as long in which nothing moves names it."""
    changed = {former: name for former, name in zip(old, new, strict=False) if former != name}
    in_place = len(old) == len(new) and set(changed).isdisjoint(new)
    return changed if in_place and all(map(_PLACEHOLDER.fullmatch, changed)) else {}


def _check(renames: Mapping[str, str], old: Sequence[str], new: Sequence[str]) -> None:
    targets = list(renames.values())
    for former, name in renames.items():
        if former not in old:
            fault = f"the data set has no landmark {former[:80]!r}"
        elif name not in new:
            fault = f"{name[:80]!r} is not among `landmarks`"
        elif targets.count(name) > 1:
            fault = f"two landmarks would become {name!r}"
        else:
            continue
        raise Invalid(f"renames: {fault}.", code="landmark_mismatch")


def drop_points(recorder: Recorder, old: Layout, dropped: Sequence[Landmark], *, discard: bool) -> None:
    """Take the points of `dropped` out of every label. Without `discard`, refuse if there are any."""
    index, slots = recorder.index, [each.slot for each in dropped]
    for label in index.execute("SELECT * FROM labels WHERE objects > 0").fetchall():
        objects = stored_points(label, old.width)
        if not (lost := np.isfinite(objects[:, slots, 0]).any(axis=0)).any():
            continue
        if not discard:
            name = dropped[int(lost.argmax())].name
            raise Conflict(
                f"Landmark {name!r} has been placed in some images. Keep it, give its new name as in "
                f'"renames": {{"{name}": "new name"}}, or send discard=true to delete its points.',
                code="landmark_in_use",
            )
        objects[:, slots] = np.nan
        left = np.flatnonzero(np.isfinite(objects).any(axis=(1, 2)))
        specimens = stored_specimens(label)
        if len(left) and len(specimens) == len(objects):
            specimens = tuple(specimens[place] for place in left.tolist())
        rest = {"objects": len(left), "points": pack_points(objects[left])}
        index.execute("DELETE FROM labels WHERE id = ?", (label["id"],))
        row = dict(label) | rest | {"id": None, "specimens": pack_specimens(specimens)}
        recorder.note(label["image"], label, insert_row(index, "labels", row))


def _summary(old: Layout, new: Layout) -> str:
    both = [key for key in old.ids if key in new.name_of]
    renamed = [key for key in both if old.name_of[key] != new.name_of[key]]
    parts = {
        "Renamed": [f"{old.name_of[key]} to {new.name_of[key]}" for key in renamed],
        "Added": [each.name for each in new.landmarks if each.id not in old.name_of],
        "Dropped": [each.name for each in old.landmarks if each.id not in new.name_of],
        "Reordered": ["the landmarks"] * (both != [key for key in new.ids if key in old.name_of]),
    }
    return " ".join(f"{verb} {in_brief(names)}." for verb, names in parts.items() if names)
