"""StereoMorph's shape files: one object, for the image of the same stem. They look like XML and are not."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from models.arrays import Floats
from models.shapes.curves import Curve
from store.formats.curves import SEMILANDMARKS, evenly_spaced
from store.formats.numbers import Cells, read_points
from store.formats.records import Annotations, Naming, Record, Specimen, Unreadable, numbered_names

_START = re.compile(
    r"^[ \t]*<shapes( type=\"?list|>\s*<(image\.|scaling|landmarks|curves|ruler\.))",
    re.IGNORECASE | re.MULTILINE,
)
_MATRIX = re.compile(r"<([^/<>\n][^<>\n]*?) type=\"?matrix[^<>]*>([^<]*)", re.IGNORECASE)
_SAME_SPOT = 1.5  # pixels


def recognises(text: str) -> bool:
    return _START.search(text) is not None


def read(text: str, stem: str, semilandmarks: int | None, known: Sequence[Curve] = ()) -> Annotations:
    """Without `semilandmarks`, a curve that is `known` gets the points that it has there."""
    if re.search(r"<landmarks(\.pixel type=\"?array| type=)", text):
        raise Unreadable("it holds several views or three dimensions. Use the shape file of one image.")
    _element(text, "shapes")  # refuses a file that is cut short
    rows = list(_rows(_element(text, "landmarks.pixel"), "landmarks.pixel"))
    names = [name or str(number) for number, (name, _) in enumerate(rows, 1)]
    naming: Naming = "numbered" if rows and not any(name for name, _ in rows) else "placed"
    points = [_points(rows, "landmarks.pixel")]
    fixed, curves = dict(zip(names, points[0], strict=True)), []
    for name, body in _MATRIX.findall(_element(text, "curves.pixel")):
        traced = _points(list(_rows(body, f"curve {name}")), f"curve {name}")
        usual = next((each.points for each in known if each.name == name and not semilandmarks), None)
        own = usual or numbered_names(semilandmarks or SEMILANDMARKS, f"{name}_")
        spaced = evenly_spaced(traced, len(own) + 2)
        start, end = (_landmark_at(spot, fixed) for spot in spaced[[0, -1]])
        closed = bool(start) and start == end
        curves.append(Curve(name, own, start, None if closed else end, closed))
        points.append(spaced[1:-1])  # its ends are landmarks already
        names += own
    record = Record(stem, "<shapes>", tuple(names), np.vstack(points), specimen=_scale(text))
    return Annotations(tuple(dict.fromkeys(names)), [record], naming, curves=tuple(curves))


def _landmark_at(spot: Floats, landmarks: dict[str, Floats]) -> str | None:
    gaps = ((np.linalg.norm(point - spot), name) for name, point in landmarks.items())
    return min((each for each in gaps if each[0] <= _SAME_SPOT), default=(0, None))[1]


def _element(text: str, tag: str) -> str:
    if not (start := re.search(rf"<{re.escape(tag)}( [^<>]*)?>", text, re.IGNORECASE)):
        return ""
    if not (end := re.compile(rf"</{re.escape(tag)}>", re.IGNORECASE).search(text, start.end())):
        raise Unreadable(f"<{tag}> is not closed: the file is cut short.")
    return text[start.end() : end.start()].strip()


def _rows(body: str, where: str) -> Iterator[tuple[str, list[str]]]:
    """Each one's name, if it has one, and its x and y."""
    for line in filter(None, map(str.strip, body.split("\n"))):
        if len(cells := line.rsplit(maxsplit=2)) < 2:
            raise Unreadable(f"{where}: {line[:40]!r} does not end in an x and a y.")
        yield "".join(cells[:-2]), cells[-2:]


def _points(rows: list[tuple[str, list[str]]], where: str) -> Floats:
    return read_points(Cells(where, [text for _, pair in rows for text in pair], [name for name, _ in rows]))


def _scale(text: str) -> Specimen | None:
    scale, unit = _element(text, "scaling"), _element(text, "scaling.units")
    if not read_points(Cells("<scaling>", [scale, scale]))[0, 0] > 0:
        return None
    return Specimen(scale=scale.replace(",", "."), unit="" if unit == "NA" else unit)
