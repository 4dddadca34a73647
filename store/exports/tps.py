"""TPS, as tpsDig and geomorph read it."""

from pathlib import PurePosixPath
from typing import TextIO

import numpy as np

from store.formats.curves import split_into_curves
from store.formats.frames import flip_y
from store.formats.predictions import RESULTS_MARK
from store.formats.tps import MISSING
from store.results.scales import row_scales
from store.results.table import Row, Table


def write(table: Table, file: TextIO) -> None:
    fixed, curves = split_into_curves(table.landmarks)
    for row in table.rows:
        scales = row_scales(table, row)
        for index, (points, name) in enumerate(zip(row.or_blank(), _ids(row), strict=True)):
            flipped = np.where(np.isnan(points), MISSING, flip_y(points, row.height)).tolist()
            pairs = (f"{_plain(x)} {_plain(y)}\n" for x, y in flipped)
            file.write(f"LM={fixed}\n")
            file.writelines(next(pairs) for _ in range(fixed))
            if curves:
                file.write(f"CURVES={len(curves)}\n")
            for count in curves:
                file.write(f"POINTS={count}\n")
                file.writelines(next(pairs) for _ in range(count))
            file.write(f"ID={name}\nIMAGE={row.image}\n")  # geomorph takes the first line with "ID" in it
            if scale := scales[index]:
                file.write(f"SCALE={np.format_float_positional(scale.per_pixel, trim='-')}\n")
            if table.predicted:  # no words, in which geomorph might find "ID" or "POINTS"
                confidences = (f" {value:.3f}" for value in row.all_confidences(index) if row.confidences)
                file.write(f"COMMENT={RESULTS_MARK}{''.join(confidences)}\n")


def _plain(number: float) -> str:
    """Some readers take no exponent."""
    return f"{number:.9f}".rstrip("0").rstrip(".")


def _ids(row: Row) -> list[str]:
    """Readers label specimens by ID, so one that came without gets its image's."""
    count, stem = len(row.or_blank()), row.default_id or PurePosixPath(row.image).stem
    kept = [specimen.id for specimen in row.specimens[:count]]
    numbered = (stem if number == 1 else f"{stem}.{number}" for number in range(1, 2 * count + 1))
    free = (name for name in numbered if name not in kept)
    return [name or next(free) for name in kept + [""] * (count - len(kept))]
