"""Changes that a person makes to one image's labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, compress

import numpy as np

from models.arrays import Floats
from runtime.errors import Invalid, Stale, TooLarge
from runtime.settings import Settings
from store.datasets.dataset import ImageRecord
from store.datasets.history import Recorder, earlier_labels
from store.datasets.index import Index, Origin, image_row, label_of, next_upload, pack_points, pack_specimens
from store.datasets.landmark_names import Source, respelled
from store.datasets.landmarks import Layout, all_layouts, set_layout
from store.datasets.repeats import Marks, one_each
from store.datasets.schema import BY_HAND
from store.datasets.specimens import specimens_for, with_fields, with_generated_ids
from store.datasets.traits import add_individuals, forget_individuals
from store.formats.checks import check_landmark_names, check_record
from store.formats.frames import Frame
from store.formats.records import Annotations, Record, Specimen
from store.image_names import is_plain_text, stem_of

_VERSIONS_SEARCHED_FOR_AN_ID = 100


@dataclass(frozen=True)
class Edit:
    objects: Sequence[Floats]  # each (landmarks, 2), NaN where missing. With none, the image shows none.
    names: Sequence[str] | None = None  # that the points follow, or
    ids: Sequence[str] | None = None  # their ids; with neither, the set's landmarks
    origin: Origin = "hand"
    individuals: Sequence[str] | None = None  # each object's name; without, each keeps the one in its place
    extends: int | None = None  # an earlier edit of the image, with which this may be one change
    markings: Sequence[tuple[str, str]] | None = None  # each object's observer and replicate, or kept too


def check_fresh(tag: str, if_match: str | None, what: str) -> None:
    """`if_match` is that header. A proxy that compresses replies may have made the tag weak."""
    tags = {each.strip().removeprefix("W/").strip('"') for each in (if_match or "*").split(",")}
    if not tags & {"*", tag.strip('"')}:
        raise Stale(
            f"{what} changed since you read them. Read them again, and repeat your edit.", code="stale_labels"
        )


def check_object_count(image: str, count: int, settings: Settings) -> None:
    if count > settings.max_labelled_objects:
        raise TooLarge(
            f"{image} has {count:,} objects, over the limit of {settings.max_labelled_objects:,} "
            "(LANDMARKD_MAX_LABELLED_OBJECTS)."
        )


def set_labels(index: Index, record: ImageRecord, edit: Edit, settings: Settings) -> int | None:
    """Returns the change's id, or None if the labels were so already."""
    recorder = Recorder(index)
    check_object_count(record.name, len(edit.objects), settings)
    layout, slots = _slots(index, record, edit, settings)
    names = tuple(edit.names or edit.ids or layout.names)
    for number, points in enumerate(edit.objects, 1):
        if len(points) != len(slots):
            raise _mismatch(f"Object {number} has {len(points)} points for {len(slots)} landmarks.")
        check_record(Record(record.name, f"object {number}", names, np.reshape(points, (-1, 2))))
    given = np.reshape(edit.objects, (len(edit.objects), len(slots), 2))
    objects = np.full((len(given), layout.width, 2), np.nan)
    columns = [column for column, slot in enumerate(slots) if slot is not None]
    objects[:, [slot for slot in slots if slot is not None]] = given[:, columns]
    placed = np.isfinite(objects).any(axis=(1, 2))
    objects, fields, before = objects[placed], list(compress(_fields(edit), placed)), record.marks
    unchanged = np.array_equal(objects[:, layout.slots], before.objects, equal_nan=True)
    if unchanged:
        known = one_each(before.specimens, len(objects))
        unchanged = with_fields(known, fields) == known
    if not (unchanged and (record.origin, record.cleared) == (edit.origin, not len(objects))):
        _put(recorder, record, objects, edit.origin, fields, cleared=not len(objects))
    verb = "Accepted the model's points for" if edit.origin == "model" else "Edited"
    summary = f"{verb} {record.name}."
    if (
        edit.extends
        and record.objects.shape[1] == len(layout.slots)
        and _is_one_step(before.objects, objects[:, layout.slots])
    ):
        return recorder.extend(edit.extends, summary) or recorder.commit("edit", summary)
    return recorder.commit("edit", summary)


def _is_one_step(before: Floats, after: Floats) -> bool:
    """Whether one point at most is moved or removed. Whatever takes away more must be undoable by itself."""
    if len(after) < len(before):
        return False
    return bool(((before != after[: len(before)]) & np.isfinite(before)).any(axis=2).sum() <= 1)


def remove_labels(index: Index, record: ImageRecord) -> int | None:
    """Make an image unlabelled again. Its group, ID and SCALE stay."""
    recorder = Recorder(index)
    if len(record.objects) or record.cleared:
        width = max(layout.width for layout in all_layouts(index))
        _put(recorder, record, np.empty((0, width, 2)), "hand", [], cleared=False)
    return recorder.commit("remove_labels", f"Removed the labels of {record.name}.")


def individuals_of(record: ImageRecord) -> list[str]:
    """Each object's name, empty for none."""
    names = [each.individual for each in record.specimens]
    return names if len(names) == len(record.objects) else [""] * len(record.objects)


def _fields(edit: Edit) -> list[dict[str, str]]:
    """What the edit says of each object besides its points."""
    fields: list[dict[str, str]] = [{} for _ in edit.objects]
    if (markings := edit.markings) is not None:
        if len(markings) != len(fields) or not all(map(is_plain_text, chain(*markings))):
            raise Invalid(
                f"`markings` needs an entry for each of the {len(fields)} objects: null, or a short observer "
                "and replicate.",
                code="invalid_request",
            )
        fields = [{"observer": who.strip(), "replicate": which.strip()} for who, which in markings]
    if edit.individuals is None:
        return fields
    names = [name.strip() for name in edit.individuals]
    named = [(name, Specimen(**each).marking) for name, each in zip(names, fields, strict=False) if name]
    if len(names) != len(fields) or len(set(named)) < len(named) or not all(map(is_plain_text, names)):
        raise Invalid(
            f"`individuals` needs an entry for each of the {len(fields)} objects: null, or a short name that "
            "no other object of the image has, but for its repeats.",
            code="invalid_request",
        )
    return [each | {"individual": name} for each, name in zip(fields, names, strict=True)]


def _put(
    recorder: Recorder,
    record: ImageRecord,
    objects: Floats,
    origin: Origin,
    fields: list[dict[str, str]],
    *,
    cleared: bool,
) -> None:
    index, image = recorder.index, record.name
    old = label_of(index, image)
    versions = [old, *earlier_labels(index, image, _VERSIONS_SEARCHED_FOR_AN_ID)] if old else []
    versions = [with_generated_ids(each, record.default_id, objects.shape[1]) for each in versions]
    specimens = specimens_for(objects, versions, image_row(index, image))
    if any(fields):
        specimens = with_fields(specimens, fields)
    if (marks := Marks.of(objects, specimens)).has_repeats:
        specimens = marks.completed()
    if individuals := [each["individual"] for each in fields if "individual" in each]:
        add_individuals(index, individuals)
    label = {
        "upload": next_upload(index),
        "written": image,
        "stem": stem_of(image),
        "source": BY_HAND,
        "place": "the request",
        "individual": old["individual"] if old else "",
        "specimens": pack_specimens(specimens),
        "frame": Frame.DISPLAYED,
        "objects": len(objects),
        "points": pack_points(objects),
        "origin": origin,
        "cleared": cleared,
    }
    recorder.put_label(image, label)
    if individuals:
        forget_individuals(index, set(individuals_of(record)) - set(individuals))


def _slots(
    index: Index, record: ImageRecord, edit: Edit, settings: Settings
) -> tuple[Layout, Sequence[int | None]]:
    """The set's layout, and where each of the edit's points goes: None if its landmark has been dropped."""
    layouts = all_layouts(index)
    layout, ids = layouts[0], edit.ids
    if ids is None and edit.names is not None:
        check_landmark_names(edit.names, settings.max_landmarks)
        ids = next(filter(None, (_ids_by_name(each, edit.names) for each in layouts)), None)
        if ids is None or set(ids).isdisjoint(layout.ids):
            layout = _adopt(index, layout, record, edit.names)
            return layout, layout.slots
    if ids is None:
        return layout, layout.slots
    known = {key for each in layouts for key in each.ids}
    if len(known.intersection(ids)) < len(ids):
        raise _mismatch("`landmark_ids` repeats an id, or has one that is not of this data set.")
    slot_of = dict(zip(layout.ids, layout.slots, strict=True))
    return layout, [slot_of.get(key) for key in ids]


def _ids_by_name(layout: Layout, names: Sequence[str]) -> list[str] | None:
    source: Source = (BY_HAND, Annotations(tuple(names), [], "listed"))
    names = respelled(layout.names, [source])[0][1].landmarks
    return [layout.id_of[name] for name in names] if set(names) == set(layout.names) else None


def _adopt(index: Index, layout: Layout, record: ImageRecord, names: Sequence[str]) -> Layout:
    """A set takes other landmarks only while no other image has points."""
    if index.execute("SELECT 1 FROM labels WHERE objects > 0 AND image IS NOT ?", (record.name,)).fetchone():
        raise _mismatch(
            f"The request has other landmarks than the data set's {', '.join(layout.names[:20])}."
        )
    return set_layout(index, names, [layout.id_of.get(name) for name in names])


def _mismatch(cause: str) -> Invalid:
    return Invalid(
        f"{cause} Name the landmarks first, and give null for a missing point.", code="landmark_mismatch"
    )
