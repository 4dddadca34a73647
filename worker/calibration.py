"""A calibrate job: find the board in each camera's pictures or videos, and fit the rig."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from models.arrays import Floats, Image
from models.cameras.calibration import calibrate
from models.cameras.camera import RigError
from models.examples import Progress
from models.shapes.scales import UNSTATED
from runtime.errors import Invalid
from store.cameras.moments import Pairing, pairing_by_order, pairings_by_name, unpaired
from store.cameras.points import CALIBRATION
from store.datasets.videos import Video
from store.files import make_folder, sync
from store.formats.anipose import Calibration, write_calibration
from store.jobs.camera_requests import CalibrateRequest
from store.jobs.store import DATA, RESULTS
from store.media.images import decode_image

_FRAMES_SEARCHED = 300  # of a camera's videos
_MOST_MOMENTS = 150  # that are fitted


@dataclass
class _Findings:
    """Of one camera."""

    size: tuple[int, int] | None = None
    names: list[str] = field(default_factory=list)
    corners: list[Floats] = field(default_factory=list)


def run_calibration(
    request: CalibrateRequest, folder: Path, max_pixels: int, progress: Progress
) -> dict[str, Any]:
    """Writes the calibration among the job's results, and returns what users are told of it."""
    found = {file.camera: _Findings() for file in request.files}
    for share, camera, name, picture in _pictures(request, folder / DATA, max_pixels):
        own, size = found[camera], (picture.shape[1], picture.shape[0])
        if own.size not in (None, size):
            raise Invalid(
                f"The camera {camera} has two picture sizes: {name} is {size[0]} by {size[1]}, unlike "
                f"{own.names[0]}. Its pictures must be alike, and turned the same way.",
                code="bad_rig",
            )
        own.size = size
        own.names.append(name)
        own.corners.append(request.board.find(picture))
        progress(0.9 * share, "finding the board")
    progress(0.9, "fitting the cameras")
    calibration = _fitted(request, found)
    make_folder(folder / RESULTS)
    (folder / RESULTS / CALIBRATION).write_bytes(write_calibration(calibration))
    sync(folder / RESULTS / CALIBRATION)
    return {"unit": calibration.unit} | (
        calibration.report.model_dump(mode="json") if calibration.report else {}
    )


def _pictures(
    request: CalibrateRequest, inputs: Path, max_pixels: int
) -> Iterator[tuple[float, str, str, Image]]:
    """With the share that is done, the camera and a name. Of videos, every camera gives the same frames."""
    videos = {n: Video.open(inputs / str(n)) for n, file in enumerate(request.files) if file.is_video}
    takes: dict[str, list[int]] = {}
    for n in videos:
        takes.setdefault(request.files[n].camera, []).append(n)
    longest = max((sum(videos[n].record.frames for n in own) for own in takes.values()), default=0)
    stride = 1 + longest // _FRAMES_SEARCHED
    for n, file in enumerate(request.files):
        if not file.is_video:
            picture = decode_image((inputs / str(n)).read_bytes(), max_pixels, name=file.name, colour=False)
            yield n / len(request.files), file.camera, file.name, picture
            continue
        video, take = videos[n], takes[file.camera].index(n) + 1
        for number, picture in video.file.frames(range(video.record.frames), colour=False, size=video.size):
            if number % stride == 0:
                share = (n + number / video.record.frames) / len(request.files)
                yield share, file.camera, f"video {take}, frame {number}", picture


def _fitted(request: CalibrateRequest, found: dict[str, _Findings]) -> Calibration:
    """By the first way of pairing the pictures that fits. Otherwise the likeliest way's fault is told."""
    names = {camera: own.names for camera, own in found.items()}
    pairings = [*pairings_by_name(names), *filter(None, [pairing_by_order(names)])]
    sizes, faults = [own.size or (0, 0) for own in found.values()], []
    for pairing in (each for n, each in enumerate(pairings) if each not in pairings[:n]):
        try:
            cameras, report = calibrate(request.board, list(found), sizes, _by_moment(found, pairing))
            return Calibration(cameras, request.board.unit or UNSTATED, report)
        except RigError as error:
            faults.append(str(error))
    if faults:
        raise Invalid(faults[0], code="bad_rig")
    raise unpaired(names)


def _by_moment(found: dict[str, _Findings], pairing: Pairing) -> Floats:
    """Of too many moments, each set of cameras that saw the board together keeps an even spread."""
    corners: dict[int, dict[str, Floats]] = {}
    for camera, own in found.items():
        for moment, each in zip(pairing[camera], own.corners, strict=True):
            if np.isfinite(each).any():
                corners.setdefault(moment, {})[camera] = each
    by_cameras: dict[tuple[str, ...], list[int]] = {}
    for moment in sorted(corners):
        by_cameras.setdefault(tuple(corners[moment]), []).append(moment)
    stride = -(-len(corners) // _MOST_MOMENTS)
    kept = sorted(moment for own in by_cameras.values() for moment in own[:: min(stride, 1 + len(own) // 10)])
    blank = np.full_like(next(each for own in found.values() for each in own.corners), np.nan)
    return np.array([[corners[at].get(camera, blank) for at in kept] or [blank] for camera in found])
