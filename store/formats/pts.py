"""iBUG's .pts: one object, counted from 1, for the image of the same stem."""

import re

import numpy as np

from store.formats.limits import Limits
from store.formats.numbers import Cells, read_points, refuse_ambiguous_marks
from store.formats.records import Annotations, Record, Unreadable, numbered_names

_COUNT = re.compile(r"^[ \t]*n_points[ \t]*:[ \t]*(\d{1,9})[ \t]*$", re.IGNORECASE | re.MULTILINE)


def recognises(text: str) -> bool:
    return _COUNT.search(text) is not None


def read(text: str, stem: str, limits: Limits) -> Annotations:
    lines: list[Cells] = []
    count, where = None, ""
    for number, line in enumerate(text.split("\n"), 1):
        if count is None:
            if match := _COUNT.match(line):
                count, where = int(match[1]), f"line {number}"
                limits.check_landmarks(count)
        elif len(pair := line.strip().strip("{}").split()) == 2:
            lines.append(Cells(f"line {number}", pair))
        elif pair:
            raise Unreadable(
                f"line {number}: {line.strip()[:40]!r} is not an x and a y with a space between."
            )
    if len(lines) != count:
        raise Unreadable(f"{where} announces {count} points, but {len(lines)} follow.")
    refuse_ambiguous_marks(lines)
    names = numbered_names(count)
    named = (line._replace(names=[name]) for line, name in zip(lines, names, strict=True))
    points = np.reshape([read_points(line) for line in named], (-1, 2))
    points = np.round(points - points.any(), 9)  # a record of zeros stays one, and so is unmarked
    return Annotations(names, [Record(stem, where, names, points)], "numbered")
