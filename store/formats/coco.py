"""Reads COCO keypoints."""

import json
from collections import Counter
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field

from store.formats.limits import Limits
from store.formats.numbers import Cells, read_points
from store.formats.records import (
    Annotations,
    Record,
    Specimen,
    Unreadable,
    names_in_order_of_appearance,
    numbered_names,
    stated_unit,
)

HIDDEN, VISIBLE = 1, 2  # flags of a placed point; 0 is a missing one
_Side = Annotated[int | None, Field(ge=0, lt=2**31)]


class _Image(BaseModel):
    id: int | str
    file_name: str
    width: _Side = None
    height: _Side = None
    group: str | int = ""  # this and the rest are ours
    empty: bool = False
    scale: Any = None
    unit: Any = None


class _Object(BaseModel):
    id: int | str | None = None
    image_id: int | str
    category_id: int | str | None = None
    keypoints: list[float | str | None] | None = None
    individual: Any = None  # ours


class _Category(BaseModel):
    id: int | str
    name: Any = "object"
    supercategory: Any = None
    keypoints: list[str | int] | None = None
    skeleton: Any = None


class _Document(BaseModel):
    images: list[_Image]
    annotations: list[_Object]
    categories: list[_Category] = []


def recognises(document: dict[str, Any]) -> bool:
    return "images" in document and "annotations" in document


def read(document: dict[str, Any], limits: Limits) -> Annotations:
    _check_counts(document, limits)
    coco = _Document.model_validate(document)
    marked = [(f"annotations[{i}]", each) for i, each in enumerate(coco.annotations) if each.keypoints]
    categories = _categories_in_use(coco.categories, {str(each.category_id) for _, each in marked})
    usual = next(iter(categories.values()), None)
    layouts = _landmarks_by_category(categories, [each for _, each in marked])
    only = usual if len(set(layouts.values())) < 2 else None  # what an unmarked image would show
    images: dict[str, _Image] = {}
    records = []
    for index, image in enumerate(coco.images):
        if images.setdefault(str(image.id), image).file_name != image.file_name:
            raise Unreadable(f"images[{index}]: two images have the id {image.id}.")
        size = (image.width, image.height) if image.width and image.height else None
        facts: dict[str, Any] = {"group": str(image.group), "size": size, "negative": image.empty}
        records.append(Record(image.file_name, f"images[{index}]", specimen=_specimen(image, only), **facts))
    for where, each in marked:
        if str(each.image_id) not in images:
            raise Unreadable(f"{where}: no image has the id {each.image_id}.")
        image, key = images[str(each.image_id)], str(each.category_id)
        records.append(_record(where, image, each, layouts[key], categories.get(key)))
    bare = len(coco.annotations) - len(marked)
    listed = _names(usual) if usual else ()
    return Annotations(
        listed if not marked or set(layouts.values()) == {listed} else names_in_order_of_appearance(records),
        records,
        "listed" if listed else "numbered",
        notes=[f"{bare} annotations without keypoints were not read"] if bare else [],
        skeleton=tuple(
            line for each in categories.values() for line in _skeleton(each.skeleton, _names(each))
        ),
        kinds={_kind(each): _names(each) for each in coco.categories if each.keypoints},
    )


def _landmarks_by_category(
    categories: dict[str, _Category], marked: list[_Object]
) -> dict[str, tuple[str, ...]]:
    """A category without names follows the first that has as many, if there is one."""
    listed = [names for each in categories.values() if (names := _names(each))]
    layouts: dict[str, tuple[str, ...]] = {}
    for each in marked:
        if (key := str(each.category_id)) not in layouts:
            count, own = len(each.keypoints or ()) // 3, _names(categories[key]) if key in categories else ()
            if key not in categories:  # so there is no other kind that it could be
                own = next(iter((*listed, *layouts.values())), ())
            layouts[key] = own or next(
                (names for names in listed if len(names) == count), numbered_names(count)
            )
    return layouts


def _kind(category: _Category | None) -> str:
    return (str(category.name).strip() or str(category.id)) if category else ""


def _check_counts(document: dict[str, Any], limits: Limits) -> None:
    """Before the whole is validated, which takes far longer."""
    if isinstance(objects := document["annotations"], list):
        counts = Counter(str(each.get("image_id")) for each in objects if isinstance(each, dict))
        for image, count in counts.most_common(1):
            limits.count(f"image {image}", count)


def _record(
    where: str, image: _Image, marked: _Object, names: tuple[str, ...], category: _Category | None
) -> Record:
    place, values = f"{where} ({image.file_name[:200]})", marked.keypoints or []
    if len(values) != 3 * len(names):
        raise Unreadable(f"{place}: keypoints has {len(values)} numbers, not 3 for each of {len(names)}.")
    table = np.array(values, object).reshape(-1, 3)
    flags = read_points(Cells(place, table[:, [2, 2]].ravel().tolist(), names))[:, 0]
    points = read_points(Cells(place, table[:, :2].ravel().tolist(), names))
    points[~(flags > 0)] = np.nan
    # By place and not by name, so that it outlives a rename, and a point that someone moves is visible.
    specimen = _specimen(image, category, id=marked.id, hidden=points[flags == HIDDEN].tolist())
    if isinstance(marked.individual, str):
        specimen = specimen._replace(individual=marked.individual.strip())
    return Record(image.file_name, where, names, points, specimen=specimen, kind=_kind(category))


def _specimen(image: _Image, category: _Category | None, **more: Any) -> Specimen:
    kept = {"image_id": image.id, **more}
    if category:
        described = category.model_dump(include={"id", "name", "supercategory"})
        kept["category"] = {key: value for key, value in described.items() if isinstance(value, int | str)}
    scaled = isinstance(image.scale, int | float) and isinstance(image.unit, str)
    scale, unit = (str(image.scale), stated_unit(image.unit)) if scaled else ("", "")
    return Specimen("", scale, unit, json.dumps(kept))


def _names(category: _Category) -> tuple[str, ...]:
    return tuple(str(name).strip() for name in category.keypoints or ())


def _categories_in_use(categories: list[_Category], used: set[str]) -> dict[str, _Category]:
    """By id, with those that name their keypoints first."""
    named = [each for each in categories if each.keypoints]
    chosen = [each for each in named if str(each.id) in used] or named[:1]
    return {str(each.id): each for each in chosen + [each for each in categories if str(each.id) in used]}


def _skeleton(lines: Any, names: tuple[str, ...]) -> tuple[tuple[str, str], ...]:
    """COCO counts from 1, and some files from 0. A skeleton that fits neither is left out."""
    try:
        first = min(1, *(end for line in lines for end in line))
        by_number = dict(enumerate(names, 0 if first == 0 else 1))
        return tuple((by_number[start], by_number[end]) for start, end in lines)
    except (TypeError, ValueError, KeyError):
        return ()
