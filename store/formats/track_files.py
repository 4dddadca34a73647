"""What one camera saw, from a file of tracks or of points on photos. A table is read as a stream."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from bs4 import UnicodeDammit

from models.arrays import Floats
from store.formats import deeplabcut, table
from store.formats.frames import Frame, to_displayed
from store.formats.hdf5 import SIGNATURE
from store.formats.hdf5_tracks import HeldTracks, read_tracks
from store.formats.limits import HEAD, Limits
from store.formats.numbers import Cells, read_points, refuse_ambiguous_marks
from store.formats.reading import as_text, faults_of, read_annotations
from store.formats.records import Annotations, Unreadable
from store.formats.sandbox import Sandbox
from store.formats.sheets import Sheet, find_sheet, from_text_cell

DEEPLABCUT_CUTOFF = 0.1  # it places every point in every frame, and has only this way to say that it saw none
_CELLS_AT_ONCE = 50_000
_WHOLE = re.compile(r"[0-9]{1,15}([.,](?!000$)0*)?")  # 1.000 may be a thousand
_WHOLE_AS_FLOAT = re.compile(r"(?<=[0-9])[.,]0$")  # as pandas saves a column that has gaps


class Sighted(NamedTuple):
    """Some objects. One with no points only says that its frame is there."""

    moments: Sequence[int] | Sequence[str]  # numbers of frames, or names of photos
    tracks: Sequence[str]  # empty where the file tells none
    points: Floats  # (objects, landmarks, 3): x, y and confidence
    times: Floats | None = None
    individuals: Sequence[str] = ()


@dataclass(frozen=True)
class TrackFile:
    landmarks: tuple[str, ...]
    pieces: Iterator[Sighted]
    size: tuple[int, int] | None = None  # of the pictures, where the file states it
    skeleton: tuple[tuple[str, str], ...] = ()
    least_confidence: float = 0.0


@contextmanager
def open_track_file(
    path: Path, name: str, size: tuple[int, int], limits: Limits, most_bytes: int
) -> Iterator[TrackFile]:
    """`size` is that of the camera's pictures, and `most_bytes` the limit of a file that is read whole."""
    with path.open("rb") as file:
        head = file.read(HEAD)
    if head.startswith(SIGNATURE):
        with faults_of(name):
            with Sandbox() as sandbox:
                held = sandbox.call(read_tracks, path, most_bytes)
            yield _held(held)
        return
    whole_lines = head[: head.rfind(b"\n")] if b"\0" not in head else head
    encoding = UnicodeDammit(whole_lines, user_encodings=["utf-8", "cp1252"]).original_encoding
    with path.open(encoding=encoding or "utf-8", errors="replace") as text:
        sheet = find_sheet(text, _is_header) if b"{" not in head[:1] else None
        if sheet:
            with faults_of(name):
                is_deeplabcut = deeplabcut.is_header([sheet.header[0].lstrip("\ufeff"), *sheet.header[1:]])
                yield _deeplabcut(sheet) if is_deeplabcut else _native(sheet)
            return
    fits = path.stat().st_size <= most_bytes
    labels = read_annotations(as_text(path.read_bytes()), name, limits) if fits else None
    with faults_of(name):
        if labels is None or not labels.records:
            raise Unreadable(
                "no tracks were found in it. Give a CSV with the columns frame, track, NAME_x and NAME_y, "
                "DeepLabCut's CSV or .h5, SLEAP's .slp, or a file of labels on photos."
            )
        yield _photos(labels, size)


def _is_header(row: list[str]) -> bool:
    named = sum(bool(table.NAMED.fullmatch(title)) for title in row) >= 2
    return named or deeplabcut.is_header([row[0].lstrip("\ufeff"), *row[1:]])


def _plain(title: str) -> str:
    return re.sub(r"[. -]", "_", title.casefold())


def _native(sheet: Sheet) -> TrackFile:
    sheet.header[0] = sheet.header[0].lstrip("\ufeff").strip('"')
    pairs = table.coordinate_columns(sheet, table.NAMED)
    titles = {_plain(from_text_cell(title)): column for column, title in enumerate(sheet.header)}

    def column(*names: str) -> int | None:
        return next((titles[name] for name in map(_plain, names) if name in titles), None)

    frame, image = column("frame", "frame_idx"), column("image", "file", "filename", "photo")
    if frame is None and image is None:
        raise Unreadable(f"{sheet.where}: no column is titled 'frame', or 'image' for photos.")
    sure = [column(f"{name}_confidence", f"{name}_likelihood", f"{name}_score") for name in pairs]
    columns = [each for pair, own in zip(pairs.values(), sure, strict=True) for each in (*pair, own)]
    track, individual, time = column("track", "individual"), column("individual"), column("time")

    def pieces() -> Iterator[Sighted]:
        for rows in _batches(sheet):
            numbers = _numbers(sheet, rows, [*columns, time])
            yield Sighted(
                _texts(rows, image) if frame is None else [_frame(where, row[frame]) for where, row in rows],
                [_WHOLE_AS_FLOAT.sub("", each) for each in _texts(rows, track)],
                numbers[:, :-1].reshape(len(rows), -1, 3),
                numbers[:, -1],
                _texts(rows, individual),
            )

    return TrackFile(tuple(pairs), pieces())


def _deeplabcut(sheet: Sheet) -> TrackFile:
    by_scorer, index_width = deeplabcut.columns_of_animals(sheet)
    animals = {name: parts for (_, name), parts in by_scorer.items()}
    if len(animals) < len(by_scorer):
        raise Unreadable(f"{sheet.where}: it has the tracks of several scorers. Give each a file.")
    scored = len(sheet.header) - index_width >= 3 * sum(map(len, animals.values()))
    if len(animals) > 1:
        animals.pop(deeplabcut.SCENERY, None)
    names = tuple(dict.fromkeys(part for parts in animals.values() for part in parts))
    columns = [
        each
        for parts in animals.values()
        for name in names
        for each in ((*parts[name], parts[name][1] + 1 if scored else None) if name in parts else [None] * 3)
    ]

    def pieces() -> Iterator[Sighted]:
        for rows in _batches(sheet):
            is_video = index_width == 1 and _WHOLE.fullmatch(rows[0][1][0])
            moments = [
                _frame(where, row[0]) if is_video else "/".join(row[:index_width]) for where, row in rows
            ]
            points = _numbers(sheet, rows, columns).reshape(-1, len(names), 3)
            who = list(animals) * len(rows)
            yield Sighted(np.repeat(moments, len(animals)).tolist(), who, points, individuals=who)

    return TrackFile(names, pieces(), least_confidence=DEEPLABCUT_CUTOFF)


def _held(held: HeldTracks) -> TrackFile:
    step = 1 + _CELLS_AT_ONCE // len(held.landmarks)
    parts = (slice(start, start + step) for start in range(0, len(held.points), step))
    pieces = (
        Sighted(held.moments[at], held.tracks[at], held.points[at], None, held.tracks[at]) for at in parts
    )
    return TrackFile(held.landmarks, pieces, held.size, held.skeleton, DEEPLABCUT_CUTOFF * held.is_deeplabcut)


def _photos(labels: Annotations, size: tuple[int, int]) -> TrackFile:
    places = {name: place for place, name in enumerate(labels.landmarks)}
    points = np.full((len(labels.records), len(places), 3), np.nan)
    for row, record in zip(points, labels.records, strict=True):
        frame = Frame(labels.frame)
        row[[places[name] for name in record.names], :2] = to_displayed(
            record.points, frame, *(record.size or size)
        )
    stated = Counter(record.size for record in labels.records if record.size)
    other = next((each for each in stated if each != size), None)
    piece = Sighted([record.image for record in labels.records], [""] * len(points), points)
    return TrackFile(labels.landmarks, iter([piece]), other, labels.skeleton)


_Rows = list[tuple[str, list[str]]]


def _batches(sheet: Sheet) -> Iterator[_Rows]:
    while rows := list(islice(sheet.rows, 1 + _CELLS_AT_ONCE // len(sheet.header))):
        yield rows


def _texts(rows: _Rows, column: int | None) -> list[str]:
    cells = ("" if column is None else from_text_cell(row[column]) for _, row in rows)
    return ["" if cell == "NA" else cell for cell in cells]


def _frame(where: str, text: str) -> int:
    if not _WHOLE.fullmatch(text):
        raise Unreadable(f"{where}: {text[:40]!r} is not the number of a frame.")
    return int(text.replace(",", ".").partition(".")[0])


def _numbers(sheet: Sheet, rows: _Rows, columns: Sequence[int | None]) -> Floats:
    """(rows, columns), NaN where a cell is empty or there is no such column."""
    present = [column for column in columns if column is not None]
    even = present + present[:1] * (len(present) % 2)
    cells = [Cells(where, [row[column] or "nan" for column in even]) for where, row in rows]
    refuse_ambiguous_marks(cells, commas_expected=sheet.commas_expected)
    numbers = np.full((len(rows), len(columns)), np.nan)
    read = np.array([read_points(each) for each in cells]).reshape(len(rows), -1)
    numbers[:, [column is not None for column in columns]] = read[:, : len(present)]
    return numbers
