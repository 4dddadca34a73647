"""Points in space as CSV, a piece at a time: our own, Anipose's, and measurements."""

import csv
import io
from collections.abc import Iterator, Sequence
from typing import TextIO

import numpy as np

from models.arrays import Floats
from models.shapes.measurements import Measurement, MeasurementPlan
from models.shapes.measurer import DIGITS, Measurer
from runtime.errors import Conflict, Invalid
from store.cameras.points import Points
from store.formats.sheets import as_text_cell
from store.replies import TIME_DIGITS

_LENGTH, _SMALL = f"%.{DIGITS}g", "%.3f"
# Anipose's frame of reference, which here is the calibration's own.
_REFERENCE = {f"M_{row}{column}": int(row == column) for row in range(3) for column in range(3)} | {
    f"center_{axis}": 0 for axis in range(3)
}


def write_native(points: Points, file: TextIO) -> None:
    titles = [f"{name}_{part}" for name in points.about.landmarks for part in ("x", "y", "z", "error")]
    formats = [_LENGTH, _LENGTH, _LENGTH, _SMALL] * len(points.about.landmarks)
    file.write(_line([*_first_titles(points), *titles, "unit"]) + "\n")
    for starts, coordinates, errors in _objects(points):
        _write_rows(file, starts, np.dstack([coordinates, errors]), formats, _line([points.about.unit]))


def write_measurements(points: Points, file: TextIO, measurements: Sequence[Measurement]) -> None:
    if not measurements:
        detail = "No measurement is defined. Give one, with an option such as --distance length=snout,tail."
        raise Conflict(detail, code="no_measurements")
    measurer = Measurer(MeasurementPlan(measurements=tuple(measurements)), tuple(points.about.landmarks))
    points.check_landmarks(measurer.plan.landmarks)
    file.write(_line([*_first_titles(points), *(each.name for each in measurements), "unit"]) + "\n")
    for starts, coordinates, _ in _objects(points):
        values = measurer.measure_in_space(coordinates)
        _write_rows(file, starts, values, [_LENGTH] * len(measurements), _line([points.about.unit]))


def write_anipose(points: Points, file: TextIO, track: int | None) -> None:
    """A row a frame, of one animal."""
    about = points.about
    if track not in about.tracks and (track is not None or len(about.tracks) > 1):
        detail = f"Anipose's CSV holds one animal. Choose its track: {', '.join(map(str, about.tracks))}."
        raise Invalid(detail, code="track_needed")
    animal = 0 if track is None else about.tracks.index(track)
    parts = {"x": _LENGTH, "y": _LENGTH, "z": _LENGTH, "error": _SMALL, "ncams": "%.0f", "score": _SMALL}
    file.write(
        _line([*(f"{name}_{part}" for name in about.landmarks for part in parts), *_REFERENCE, "fnum"]) + "\n"
    )
    for start, rows in points:
        used, sure = rows["used"][:, :, animal], rows["sightings"][:, :, animal, :, 2]
        count = np.where(used.any(axis=1), used.sum(axis=1), np.nan)
        score = np.fmin.reduce(np.where(used, sure, np.nan), axis=1)
        values = np.dstack([rows["points"][:, animal], rows["error"][:, animal], count, score])
        rest = [[*_REFERENCE.values(), frame] for frame in range(start, start + len(rows))]
        formats = [*parts.values()] * len(about.landmarks) + ["%d"] * len(rest[0])
        file.writelines(
            f"{line}\n" for line in _numbers(np.hstack([values.reshape(len(rows), -1), rest]), formats)
        )


def _first_titles(points: Points) -> list[str]:
    about = points.about
    return [
        *["image"] * bool(about.photos),
        "frame",
        "time",
        "track",
        *["individual"] * bool(about.individuals),
    ]


def _objects(points: Points) -> Iterator[tuple[list[str], Floats, Floats]]:
    """The first cells, points and errors of each animal that a view saw. A frame with none keeps one row."""
    about = points.about
    names = [[name] for name in about.individuals] or [[]] * len(about.tracks)
    who = [_line([str(track), *name]) for track, name in zip(about.tracks, names, strict=True)]
    for start, rows in points:
        seen = np.isfinite(rows["sightings"][..., 0]).any(axis=(1, 3))
        written = seen.copy()
        written[:, 0] |= rows["listed"] & ~seen.any(axis=1)
        moments = _numbers(
            np.column_stack([start + np.arange(len(rows)), rows["time"].round(TIME_DIGITS)]), ["%d", "%r"]
        )
        if about.photos:
            moments = [
                f"{_line([photo])},{each}" for photo, each in zip(about.photos[start:], moments, strict=False)
            ]
        starts = [
            f"{moments[at]},{who[animal] if seen[at, animal] else ',' * bool(about.individuals)}"
            for at, animal in np.argwhere(written).tolist()
        ]
        if starts:
            yield starts, rows["points"][written], rows["error"][written]


def _write_rows(file: TextIO, starts: list[str], values: Floats, formats: list[str], end: str) -> None:
    lines = _numbers(values.reshape(len(starts), -1), formats)
    file.writelines(f"{start},{line},{end}\n" for start, line in zip(starts, lines, strict=True))


def _numbers(rows: Floats, formats: list[str]) -> list[str]:
    pattern = ",".join(formats)
    return [(pattern % tuple(row)).replace("nan", "") for row in rows.tolist()]


def _line(texts: Sequence[str]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(map(as_text_cell, texts))
    return line.getvalue().removesuffix("\r\n")
