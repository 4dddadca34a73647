"""Tables of behaviour as CSV, and the animals' paths as SVG. They are written, and never read."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from itertools import chain, islice
from typing import Any, Literal, TextIO

import numpy as np

from models.behaviour.bouts import Bout
from models.shapes.measurer import rounded
from store.formats.sheets import as_text_cell
from store.results.animals import Animal
from store.results.behaviour import Behaviour, Row

BehaviourTable = Literal["summary", "bouts", "distances", "frames"]

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")  # Okabe and Ito's


def plain(row: Row) -> Row:
    """As users get it: None in place of NaN. Times keep their microseconds, however long the video."""

    def cell(title: str, value: Any) -> Any:
        value = value.item() if isinstance(value, np.generic) else value
        if not isinstance(value, float):
            return value
        return round(value, 6) if title in ("time", "start") else rounded(value)

    return {title: cell(title, value) for title, value in row.items()}


def write_table(videos: Iterable[Behaviour], table: BehaviourTable, file: TextIO) -> None:
    rows: Iterator[Row] = chain.from_iterable(getattr(each, table)() for each in videos)
    # The summary of a video without animals has fewer columns. The other tables may be long.
    head = list(islice(rows, None if table == "summary" else 1))
    without_rows = ["video", "track", "individual", *(["behaviour", *Bout._fields] * (table == "bouts"))]
    titles, writer = list(max(head, key=len) if head else without_rows), csv.writer(file, lineterminator="\n")
    writer.writerow(map(as_text_cell, titles))
    writer.writerows([_cell(row.get(title)) for title in titles] for row in map(plain, chain(head, rows)))


def _cell(value: Any) -> Any:
    if isinstance(value, bool | float) and value == int(value):
        return int(value)
    return as_text_cell(value) if isinstance(value, str) else value


def runs_of(animal: Animal, most: int = 3000) -> list[list[list[float]]]:
    """Its path in pixels, as unbroken runs of about `most` points in all."""
    pixels, stride = animal.pixels[animal.placed].round(1), 1 + len(animal.frames) // most
    runs = np.split(pixels, np.flatnonzero(np.isnan(animal.path.steps)) + 1)
    return [[*run[:-1:stride].tolist(), run[-1].tolist()] for run in runs if len(run)]


def write_paths(videos: Iterable[Behaviour], file: TextIO) -> None:
    """A panel for each video, one under the other."""
    panels, top = [], 0.0
    for each in videos:
        record = each.video.record
        height = 600 * record.height / (record.width * record.pixel_aspect)
        panels.append(f'<g transform="translate(10,{top + 30:.0f})">{"".join(_panel(each, height))}</g>')
        top += max(height, 18 * len(each.arena.animals)) + 70
    file.write(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="800" height="{top:.0f}" viewBox="0 0 800 {top:.0f}" '
        f'font-family="sans-serif" font-size="13" stroke-linecap="round" stroke-linejoin="round">\n'
        f'<rect width="100%" height="100%" fill="#fff"/>\n{"".join(panels)}</svg>\n'
    )


def _panel(behaviour: Behaviour, height: float) -> Iterator[str]:
    record, scale = behaviour.video.record, behaviour.arena.scale
    zoom = np.array([600 / record.width, height / record.height])

    def outline(points: Sequence[Any]) -> str:
        return "M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in (np.array(points) + 0.5) * zoom)

    yield f'<text y="-10" font-weight="bold">{escape(behaviour.name)}</text>\n'
    yield f'<rect width="600" height="{height:.1f}" fill="none" stroke="#888"/>\n'
    for zone in behaviour.zones:
        x, y = np.mean(zone.corners, axis=0) * zoom
        yield f'<path d="{outline(zone.corners)}Z" fill="#888" fill-opacity="0.15" stroke="#888"/>\n'
        yield f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="middle" fill="#555">{escape(zone.name)}</text>\n'
    for line, animal in enumerate(behaviour.arena.animals):
        colour, name = (
            _COLOURS[(animal.track - 1) % len(_COLOURS)],
            animal.individual or f"track {animal.track}",
        )
        path = "".join(outline(run) + "h0" for run in runs_of(animal))
        yield f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="1.5"/>\n'
        yield f'<text x="612" y="{14 + 18 * line}" fill="{colour}">{escape(name)}</text>\n'
    bar = 10 ** np.floor(np.log10(300 / zoom[1] * scale.per_pixel))
    length = bar / scale.per_pixel * zoom[1]
    yield f'<path d="M0 {height + 16:.0f}h{length:.1f}" stroke="#000" stroke-linecap="butt"/>\n'
    yield f'<text x="{length + 8:.0f}" y="{height + 20:.0f}">{bar:g} {escape(scale.unit)}</text>\n'
