"""Tracks as CSV, written a stretch at a time: the native one, DeepLabCut's, and measurements."""

import csv
from collections.abc import Iterator, Sequence
from typing import TextIO

import numpy as np

from models.arrays import Floats
from models.shapes.measurements import MeasurementPlan
from store.exports import measurements
from store.formats.sheets import as_text_cell
from store.jobs.tracks import Frames
from store.replies import CONFIDENCE_DIGITS, PIXEL_DIGITS, TIME_DIGITS
from store.results.table import Row, Table
from store.results.track_edits import EditedTracks

_FRAME_TITLES = ("frame", "time", "track", "status")


def write_native(videos: Sequence[EditedTracks], file: TextIO, all_points: bool = False) -> None:
    """A row for each object of each frame, and one without points for a frame that has none."""
    names, writer = videos[0].tracks.landmarks, csv.writer(file, lineterminator="\n")
    titles = [f"{name}_{axis}" for name in names for axis in "xy"]
    titles += ["confidence", *(f"{name}_confidence" for name in names)]
    writer.writerow(["image", "group", *map(as_text_cell, titles), *_FRAME_TITLES])
    for row in _frame_rows(videos, all_points):
        name = as_text_cell(row.image)
        for index, (points, moment) in enumerate(zip(row.or_blank(), row.extra_cells, strict=True)):
            numbers = points.ravel().tolist() + row.all_confidences(index)
            writer.writerow([name, name, *_blanked(numbers), *moment])


def write_deeplabcut(video: EditedTracks, file: TextIO, all_points: bool = False) -> None:
    """A row a frame, as DeepLabCut writes its analysis of a video."""
    shape = video.count, len(video.tracks.landmarks), 3
    tracks, parts, coords = np.indices(shape).reshape(3, -1).tolist()
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["scorer", *["landmarkd"] * len(parts)])
    if video.count > 1:
        writer.writerow(["individuals", *(f"individual{track + 1}" for track in tracks)])
    writer.writerow(["bodyparts", *(as_text_cell(video.tracks.landmarks[part]) for part in parts)])
    writer.writerow(["coords", *(("x", "y", "likelihood")[coord] for coord in coords)])
    for frames in video:
        points = _points(frames, all_points)
        likelihoods = np.where(np.isnan(points[..., 0]), 0, _confidences(frames, "point_confidences"))
        values = np.concatenate([points, likelihoods[..., None]], axis=3).reshape(len(points), -1)
        writer.writerows([frame, *_blanked(row)] for frame, row in enumerate(values.tolist(), frames.start))


def write_measurements(
    videos: Sequence[EditedTracks], file: TextIO, plan: MeasurementPlan, all_points: bool = False
) -> None:
    rows = _frame_rows(videos, all_points)
    table = Table(videos[0].tracks.landmarks, rows, predicted=True, plan=plan, extra_titles=_FRAME_TITLES)
    measurements.write(table, file)


def _frame_rows(videos: Sequence[EditedTracks], all_points: bool = False) -> Iterator[Row]:
    """A row a frame, with the cells of _FRAME_TITLES for each of its objects."""
    for video in videos:
        record = video.tracks.video.record
        for frames in video:
            points, times = _points(frames, all_points), frames.times.round(TIME_DIGITS).tolist()
            of_objects, of_points = (
                _confidences(frames, "confidence"),
                _confidences(frames, "point_confidences"),
            )
            for index, present in enumerate(frames.present):
                tracks: Sequence[object] = (np.flatnonzero(present) + 1).tolist() or [""]
                moment, status = (frames.start + index, times[index]), frames.status(index)
                yield Row(
                    record.name,
                    record.width,
                    record.height,
                    points[index, present],
                    record.name,
                    confidences=() if status == "corrected" else tuple(of_objects[index, present].tolist()),
                    point_confidences=of_points[index, present],
                    extra_cells=[(*moment, track, status) for track in tracks],
                )


def _points(frames: Frames, all_points: bool) -> Floats:
    """(frames, tracks, landmarks, 2), NaN where there is none to write."""
    predicted = ~frames.corrected[:, None, None]
    written = frames.present[..., None] & (frames.sightings["visible"] | (all_points & predicted))
    return np.where(written[..., None], frames.sightings["points"].astype(float).round(PIXEL_DIGITS), np.nan)


def _confidences(frames: Frames, field: str) -> Floats:
    return frames.sightings[field].astype(float).round(CONFIDENCE_DIGITS)


def _blanked(numbers: list[float]) -> list[float | str]:
    return [number if number == number else "" for number in numbers]
