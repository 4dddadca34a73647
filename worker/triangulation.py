"""A triangulate job: bring the views into one order, survey the rig, and place every point."""

import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from models.arrays import Indices
from models.cameras.camera import Camera, RigError
from models.cameras.recording import Recording, survey
from models.examples import Progress
from runtime.errors import Invalid, TooLarge
from runtime.settings import Settings
from store.cameras.moments import pairings_by_name, unpaired
from store.cameras.points import (
    CALIBRATION,
    POINTS,
    SUMMARY,
    Reconstruction,
    Summary,
    ViewOutcome,
    points_file,
)
from store.cameras.rows import RowFile
from store.cameras.views import Gathered, StoredView, Track, arrange, gather
from store.files import make_folder, sync
from store.formats.anipose import read_calibration
from store.formats.limits import Limits
from store.formats.track_files import open_track_file
from store.jobs.camera_requests import TriangulateRequest
from store.jobs.store import DATA, RESULTS
from store.wording import in_brief
from worker.triangulation_tally import Tally

_SPARSEST = 2000  # frames to an object, past the first hundred thousand


def run_triangulation(
    request: TriangulateRequest, folder: Path, settings: Settings, progress: Progress
) -> dict[str, Any]:
    """Writes the job's results, and returns their summary. Safe to run again after a crash."""
    inputs, results = folder / DATA, folder / RESULTS
    calibration = read_calibration((inputs / CALIBRATION).read_bytes(), CALIBRATION)
    cameras = [next(each for each in calibration.cameras if each.name == name) for name in request.views]
    make_folder(results)
    (results / POINTS).unlink(missing_ok=True)
    with tempfile.TemporaryDirectory(dir=results) as name:
        scratch, gathered = Path(name), []
        for index, camera in enumerate(cameras):
            progress(0.6 * index / len(cameras), f"reading {camera.name}")
            gathered.append(_gathered(request, index, camera, inputs, scratch, settings))
        described = [view for view, _ in gathered]
        _check_alike(cameras, described)
        first, rows, photos = _moments(cameras, described, settings)
        views = [
            arrange(view, path, scratch / f"{index}.frames", described[0].landmarks, rows[index])
            for index, (view, path) in enumerate(gathered)
        ]
        progress(0.65, "checking the cameras")
        try:
            recording, faults = survey(
                cameras, views, [each.lag for each in request.views.values()], not photos
            )
        except RigError as error:
            raise Invalid(str(error), code="bad_rig") from error
        tally = Tally(recording, described[0].landmarks, first, photos)
        file = points_file(results, len(views), recording.animals, len(described[0].landmarks))
        _write_points(recording, views, file, tally, first, request.rate, progress)

    numbers, individuals = _identities(views[recording.leader].tracks)
    outcomes = [
        ViewOutcome(
            **dict(source) | {"lag": int(recording.lags[n])},
            name=camera.name,
            size=camera.size,
            **tally.of_view(n),
        )
        for n, (camera, source) in enumerate(zip(cameras, request.views.values(), strict=True))
    ]
    about = Reconstruction(
        first_frame=first,
        of_photos=bool(photos),
        frames=len(file),
        landmarks=list(described[0].landmarks),
        skeleton=list(next((view.skeleton for view in described if view.skeleton), ())),
        unit=calibration.unit,
        tracks=numbers,
        individuals=individuals,
        tolerance=round(recording.tolerance, 1),
        cameras=outcomes,
        faults=faults,
        warnings=[fault.detail for fault in faults] + tally.doubts(),
        measurements=list(request.measurements),
        photos=[next(filter(None, names)) for names in zip(*photos, strict=True)],
        disagreements=tally.disagreements(file),
        **tally.totals(),
    )
    (results / SUMMARY).write_text(about.model_dump_json(), "utf-8")
    shutil.copyfile(inputs / CALIBRATION, results / CALIBRATION)
    for name in (SUMMARY, POINTS, CALIBRATION, ""):
        sync(results / name)
    return about.model_dump(mode="json", include=set(Summary.model_fields))


def check_size(camera: Camera, size: tuple[int, int] | None, name: str) -> None:
    if size and tuple(size) != tuple(camera.size):
        found = f"the picture size {size[0]} by {size[1]}" if all(size) else "pictures of several sizes"
        raise Invalid(
            f"{name} has {found}, and the camera {camera.name} was calibrated at {camera.size[0]} by "
            f"{camera.size[1]}. Use pictures of that size, or calibrate at this one.",
            code="wrong_size",
        )


def _gathered(
    request: TriangulateRequest, index: int, camera: Camera, inputs: Path, scratch: Path, settings: Settings
) -> tuple[Gathered, Path]:
    given, name, limits = inputs / str(index), request.views[camera.name].file, Limits.of(settings)
    if name is None:
        view, path = Gathered.model_validate_json(given.with_suffix(".json").read_bytes()), given
    else:
        with open_track_file(given, name, camera.size, limits, settings.max_annotation_bytes) as source:
            limits.check_landmarks(len(source.landmarks))
            view = gather(source, name, path := scratch / str(index), request.min_confidence)
    check_size(camera, view.size, view.name)
    return view, path


def _check_alike(cameras: Sequence[Camera], views: Sequence[Gathered]) -> None:
    sets = [frozenset(view.landmarks) for view in views]
    usual = max(sets, key=sets.count)
    for camera, view, own in zip(cameras, views, sets, strict=True):
        if own != usual:
            lacks, adds = in_brief(sorted(usual - own)), in_brief(sorted(own - usual))
            how = " and ".join([f"lacks {lacks}"] * bool(lacks) + [f"has {adds}"] * bool(adds))
            raise Invalid(
                f"The view {camera.name} ({view.name}) has other landmarks than "
                f"{cameras[sets.index(usual)].name}: it {how}. Every view needs the same names.",
                code="landmark_mismatch",
            )
        if bool(view.photos) != bool(views[0].photos):
            detail = f"Of {views[0].name} and {view.name}, one holds frames of a video and the other photos."
            raise Invalid(detail, code="bad_rig")


def _moments(
    cameras: Sequence[Camera], views: Sequence[Gathered], settings: Settings
) -> tuple[int, Sequence[Indices | int], list[list[str]]]:
    """The first frame, where each view's rows go, and for photos each camera's name for each moment."""
    if not views[0].photos:
        first, last = min(view.first for view in views), max(views, key=lambda view: view.last)
        if last.last - first >= min(settings.max_video_frames, 100_000 + _SPARSEST * last.objects):
            raise TooLarge(
                f"The frames run from {first:,} to {last.last:,} in {last.name}, which is too far."
            )
        return first, [first] * len(views), []
    names = {camera.name: view.photos for camera, view in zip(cameras, views, strict=True)}
    if (pairing := next(pairings_by_name(names), None)) is None:
        raise unpaired(names)
    count = 1 + max(map(max, pairing.values()))
    by_moment = [dict(zip(pairing[camera], own, strict=True)) for camera, own in names.items()]
    return (
        0,
        [np.array(each) for each in pairing.values()],
        [[own.get(at, "") for at in range(count)] for own in by_moment],
    )


def _write_points(
    recording: Recording,
    views: Sequence[StoredView],
    file: RowFile,
    tally: Tally,
    first: int,
    rate: float | None,
    progress: Progress,
) -> None:
    start = 0
    for piece in recording.pieces():
        rows, times = np.zeros(len(piece), file.layout), np.full((len(views), len(piece)), np.nan)
        for field in piece.dtype.names or ():
            rows[field] = piece[field]
        for own, view, lag in zip(times, views, recording.lags.tolist(), strict=True):
            held = view.frames.read(start + lag, start + lag + len(rows))
            part = slice(max(0, -start - lag), max(0, -start - lag) + len(held))
            own[part] = held["time"]
            rows["listed"][part] |= held["listed"]
        rows["time"] = (first + start + np.arange(len(rows))) / rate if rate else np.nan
        for own in times[recording.lags == 0]:
            rows["time"] = np.where(np.isnan(rows["time"]), own, rows["time"])
        file.append(rows)
        tally.add(rows, times)
        start += len(rows)
        progress(0.7 + 0.3 * start / recording.frames, "triangulating")


def _identities(tracks: Sequence[Track]) -> tuple[list[int], list[str]]:
    """The leading view's own numbers, if its tracks have numbers, and its names."""
    numbers = [int(track.label) for track in tracks if track.label.isdecimal() and len(track.label) < 10]
    if len(set(numbers)) < len(tracks):
        numbers = list(range(1, len(tracks) + 1))
    names = [track.individual for track in tracks]
    return numbers, names if any(names) else []
