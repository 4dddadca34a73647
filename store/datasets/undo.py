"""Takes a change back. That is a change too, so it can be undone in turn."""

import json
from sqlite3 import Row

import numpy as np
from pydantic import BaseModel, Field

from runtime.errors import Conflict, NotFound
from store.datasets.history import Recorder, State, state_of
from store.datasets.index import Index, insert_row, read_value, stored_points
from store.datasets.landmarks import Layout, all_layouts, present_layout, set_layout
from store.datasets.renaming import drop_points
from store.datasets.schema import free_default_id


class Undone(BaseModel):
    change: int | None = Field(description="Undo this to redo.")
    restored: list[str]
    kept: list[str] = Field(description="Images that have changed again since, and were left alone.")


def undo(index: Index, number: int, *, image: str | None = None, overwrite: bool = False) -> Undone:
    """All of it, or what it did to one `image`. Later edits win, unless `overwrite`."""
    if not (change := index.execute("SELECT * FROM changes WHERE id = ?", (number,)).fetchone()):
        raise NotFound(f"The data set has no change {number}.", code="unknown_change")
    recorder, outcome = Recorder(index), Undone(change=None, restored=[], kept=[])
    later = _later_layouts(index, change) if overwrite and image is None else None
    if later is not None:
        _rewind_layouts(recorder, change, later, outcome)
    _restore_labels(recorder, number, image, overwrite, outcome)
    values = "SELECT * FROM past_values WHERE change = :change AND (:image IS NULL OR image = :image)"
    for entry in index.execute(values, {"change": number, "image": image}).fetchall():
        _restore_value(recorder, entry, overwrite)
    if later is not None:
        _force_layout(recorder, change)
    elif change["layout_before"] != change["layout_after"]:
        _restore_layout(index, change, whole=image is None)

    outcome.restored, outcome.kept = (list(dict.fromkeys(each)) for each in (outcome.restored, outcome.kept))
    outcome.change = recorder.commit("undo", _summary(index, change, image), undoes=number)
    if outcome.change is None:
        raise Conflict(
            f"Change {number} has been undone, or all that it touched has changed again since. "
            "Undo the later changes first, or send overwrite=true.",
            code="changed_since",
        )
    if image is None:
        _mark_undone(index, change)
    taken_along = [(-outcome.change, each["id"]) for each in later or () if each["kind"] == "landmarks"]
    index.executemany("UPDATE changes SET undone = ? WHERE id = ? AND undone <= 0", taken_along)
    return outcome


def _summary(index: Index, change: Row, image: str | None) -> str:
    """In the words of the change at the start of the chain."""
    *undos, first = _chain(index, change)
    return f"{'Redid' if len(undos) % 2 else 'Undid'}{f' for {image}' if image else ''}: {first['summary']}"


def _restore_labels(
    recorder: Recorder, number: int, image: str | None, overwrite: bool, outcome: Undone
) -> None:
    entries = "SELECT * FROM history WHERE change = :change AND (:image IS NULL OR image = :image)"
    for entry in recorder.index.execute(entries, {"change": number, "image": image}).fetchall():
        if entry["image"] is None:
            _restore_waiting(recorder, entry)
        else:
            (outcome.restored if _restore(recorder, entry, overwrite) else outcome.kept).append(
                entry["image"]
            )


def _restore(recorder: Recorder, entry: Row, overwrite: bool) -> bool:
    index, image = recorder.index, entry["image"]
    before = State(entry["digest_before"], entry["label_before"])
    now = state_of(index, image)
    if now == before:
        return True
    untouched = now in ((entry["digest_after"], entry["label_after"]), (before.digest, None))
    other_picture = now.digest not in (None, before.digest, entry["digest_after"])
    if other_picture or not (untouched or overwrite):
        return False
    if index.execute("SELECT 1 FROM labels WHERE id = ? AND image != ?", (before.label, image)).fetchone():
        return False  # it has since turned out to be another image's
    label = _past_label(index, before.label)
    if now.digest == before.digest:
        recorder.put_label(image, label)
    else:
        recorder.put_image(image, _past_image(index, image, before.digest), label)
    return True


def _restore_value(recorder: Recorder, entry: Row, overwrite: bool) -> None:
    index, image, key = recorder.index, entry["image"], entry["key"]
    if image and state_of(index, image).digest != entry["digest"]:
        return
    if overwrite or read_value(index, image, key) == json.loads(entry["after"]):
        recorder.put_value(image, key, json.loads(entry["before"]))


def _restore_waiting(recorder: Recorder, entry: Row) -> None:
    index = recorder.index
    present = "SELECT * FROM labels WHERE id = ?"
    after = index.execute(present, (entry["label_after"],)).fetchone()
    if entry["label_after"] and (after is None or after["image"]):
        return  # replaced since, or its image has come
    if index.execute(present, (entry["label_before"],)).fetchone():
        return
    index.execute("DELETE FROM labels WHERE id = ?", (entry["label_after"],))
    if before := _past_label(index, entry["label_before"]):
        insert_row(index, "labels", dict(before) | {"image": None})
    recorder.note(None, after, entry["label_before"])


def _restore_layout(index: Index, change: Row, *, whole: bool) -> None:
    """An upload's new landmarks stay if they are in use. For a change of landmarks, that is a conflict."""
    layouts = _layouts(index)
    present, before, after = (
        layouts[key] for key in (max(layouts), change["layout_before"], change["layout_after"])
    )
    going = [slot for slot in present.slots if slot not in before.slots]
    labels = index.execute("SELECT objects, points FROM labels WHERE objects > 0") if going else ()
    in_use = any(np.isfinite(stored_points(label, present.width)[:, going]).any() for label in labels)
    if whole and present.landmarks == after.landmarks and not in_use:
        set_layout(index, before.names, before.ids)
    elif change["kind"] == "landmarks" or not set(before.ids) <= set(present.ids):
        raise Conflict(
            f"Change {change['id']} altered the landmarks, so it is undone whole, and only while they are as "
            "it left them and none that it added has been placed. Undo the later changes first, or send "
            "overwrite=true.",
            code="changed_since",
        )


def _later_layouts(index: Index, change: Row) -> list[Row] | None:
    """The changes of landmarks since, the latest first. None if `change` can be undone and leave those."""
    before = _layouts(index)[change["layout_before"]]
    dropped = not set(before.ids) <= set(present_layout(index).ids)
    if change["layout_before"] == change["layout_after"] or not (
        dropped or _chain(index, change)[-1]["kind"] == "landmarks"
    ):
        return None
    later = "SELECT * FROM changes WHERE id > ? AND layout_before != layout_after ORDER BY id DESC"
    return index.execute(later, (change["id"],)).fetchall()


def _rewind_layouts(recorder: Recorder, change: Row, later: list[Row], outcome: Undone) -> None:
    """Bring back the points that `later` changes dropped, of landmarks that were there before `change`."""
    layouts = _layouts(recorder.index)
    missing = set(layouts[change["layout_before"]].ids) - set(layouts[max(layouts)].ids)
    for each in later:
        if dropped := missing.intersection(layouts[each["layout_before"]].ids):
            _restore_labels(recorder, each["id"], None, True, outcome)
            missing -= dropped


def _force_layout(recorder: Recorder, change: Row) -> None:
    """The points of landmarks that go are part of the undo, so a redo brings them back."""
    layouts = _layouts(recorder.index)
    before, widest = layouts[change["layout_before"]], max(layouts.values(), key=lambda each: each.width)
    if going := [each for each in layouts[max(layouts)].landmarks if each.id not in before.ids]:
        drop_points(recorder, widest, going, discard=True)
    set_layout(recorder.index, before.names, before.ids)


def _layouts(index: Index) -> dict[int, Layout]:
    return {layout.number: layout for layout in all_layouts(index)}


def _chain(index: Index, change: Row) -> list[Row]:
    """The change, what it undid, what that undid, and so on."""
    chain = [change]
    while earlier := index.execute("SELECT * FROM changes WHERE id = ?", (chain[-1]["undoes"],)).fetchone():
        chain.append(earlier)
    return chain


def _mark_undone(index: Index, change: Row) -> None:
    """Undoing an undo brings back the change before it, and so on down the chain."""
    marks = [(place % 2 == 0, each["id"]) for place, each in enumerate(_chain(index, change))]
    index.executemany("UPDATE changes SET undone = ? WHERE id = ?", marks)


def _past_label(index: Index, number: int | None) -> Row | None:
    return index.execute("SELECT * FROM past_labels WHERE id = ?", (number,)).fetchone()


def _past_image(index: Index, name: str, digest: str | None) -> dict[str, object] | None:
    row = index.execute("SELECT * FROM past_images WHERE name = ? AND digest = ?", (name, digest)).fetchone()
    if row and index.execute("SELECT 1 FROM images WHERE default_id = ?", (row["default_id"],)).fetchone():
        return dict(row) | {"default_id": free_default_id(index, name, row["stem"])}
    return dict(row) if row else None
