"""Several cameras: a rig, and the points in space that it makes of their tracks."""

import json
import mimetypes
import secrets
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np

from landmarkd.api import Api, without_none
from landmarkd.batch import Batch
from landmarkd.errors import Error
from landmarkd.job import Job
from landmarkd.objects import Floats
from landmarkd.outputs import Location, choose_format, saving
from landmarkd.uploads import Files, find_files, is_label_file, is_photo, multipart
from landmarkd.video import Tracks, tracking

# A file of tracks or labels, a video to track, our own results, or the fields of a view in the API.
View = Location | Tracks | Batch | Mapping[str, Any]

_MOST_TOML = 2**20 + 1  # bytes. The service refuses more.


@dataclass(frozen=True)
class Rig:
    """Calibrated cameras. `ref` is as `arena@2`, or None if the calibration was not kept under a name."""

    api: Api
    ref: str | None
    report: dict[str, Any] | None  # each camera's error, and the views that each pair shared
    job: str | None = None

    def export(self, path: Location, *, force: bool = False) -> None:
        """Save as Anipose's calibration.toml."""
        with saving(path, "results", force) as file:
            self.write(file)

    def write(self, file: IO[bytes]) -> None:
        self.api.download(
            file, *(("rigs", self.ref, "file") if self.ref else ("jobs", self.job or "", "calibration"))
        )

    def promote(self, alias: str = "production") -> None:
        name, _, version = (self.ref or "").partition("@")
        if not version:
            raise Error("This calibration has no name. Calibrate with rig=NAME to keep it.", "unknown_rig")
        self.api.call("PUT", "rigs", name, "aliases", alias, json={"version": int(version)})


class Points:
    """The result of triangulating. `outcome` has its `landmarks`, `unit`, `tracks`, `cameras` and `faults`.

    `query` takes `smooth`, a number of frames, and `steady=True` or `limb=["hip,knee"]` for steady lengths.
    """

    def __init__(self, job: Job) -> None:
        self.job, self.outcome = job, job.result

    def __repr__(self) -> str:
        return "<Points: {points} in {frames} frames, typically {error} px off>".format(**self.outcome)

    def array(self, **query: Any) -> Floats:
        """(frames, tracks, landmarks, 3) from the frame `outcome["first_frame"]` on, NaN where missing."""
        tracks, done = self.outcome["tracks"], 0
        points = np.full((self.outcome["frames"], len(tracks), len(self.outcome["landmarks"]), 3), np.nan)
        while done < len(points):
            page = self.job.api.call(
                "GET", "jobs", self.job.id, "points", params=query | {"offset": done, "limit": 1000}
            )
            for frame in page["items"]:
                for each in frame["objects"]:
                    points[done, tracks.index(each["track"])] = [
                        point or [np.nan] * 3 for point in each["points"]
                    ]
                done += 1
        return points

    def disagreements(self) -> list[dict[str, Any]]:
        """The frames in which one view is at odds with the others, worst first."""
        return self.job.api.call("GET", "jobs", self.job.id, "disagreements")

    def export(self, path: Location, format: str = "csv", *, force: bool = False, **query: Any) -> None:
        """Save as "csv", "anipose" (of one `track`), or "measurements" (with a list of `measurements`)."""
        choose_format(path, "csv")
        with saving(path, "results", force) as file:
            self.write(file, format, **query)

    def write(
        self,
        file: IO[bytes],
        format: str = "csv",
        measurements: Sequence[Mapping[str, Any]] = (),
        **query: Any,
    ) -> None:
        plan = json.dumps({"measurements": list(measurements)}) if measurements else None
        self.job.api.download(file, "jobs", self.job.id, "points", format=format, plan=plan, **query)


def calibrate(api: Api, folder: Location, board: Location, rig: str | None, unit: str | None) -> Rig:
    top = Path(folder).expanduser()
    found = {name.partition("/")[2]: path for name, path in find_files([top]).items()} if top.is_dir() else {}
    pictured = {name.partition("/")[0] for name in found if is_photo(name) and "/" in name}
    # Beside pictures of the board, a video is of the animal. It may be long.
    files = {
        f"{top.resolve().name}/{name}": path
        for name, path in found.items()
        if (is_photo(name) or (not is_label_file(name) and name.partition("/")[0] not in pictured))
    }
    if not files:
        raise Error(
            f"{folder} is not a folder with a subfolder of pictures, or a video, for each camera.", "bad_path"
        )
    job = _run(api, "calibrate", {"rig": rig, "unit": unit}, {"board": _toml(board)}, files)
    return Rig(api, rig and f"{rig}@{job.record['version']}", job.result, job.id)


def triangulate(
    api: Api,
    rig: Rig | Location,
    views: Mapping[str, View],
    model: str | None,
    lags: Mapping[str, int],
    options: dict[str, Any],
) -> Points:
    if unknown := lags.keys() - views.keys():
        raise Error(f"There is a lag for {min(unknown)}, which is not among the views.", "unknown_camera")
    ref, toml = _rig_fields(rig)
    sources, files = dict[str, dict[str, Any]](), Files()
    with ExitStack() as tracked:
        for camera, view in views.items():
            if isinstance(view, Tracks | Batch):
                sources[camera] = {"job": view.job.id, "video": getattr(view, "video", None)}
            elif isinstance(view, Mapping):
                sources[camera] = dict(view)
            elif not (path := Path(view).expanduser()).is_file():
                raise Error(f"There is no file {view}, which was given for {camera}.", "bad_path")
            elif model and not is_label_file(path.name):
                job = tracked.enter_context(tracking(api, model, find_files([path]), None, {}))
                sources[camera] = {"job": job.id}
            elif (mimetypes.guess_type(path)[0] or "").startswith("video/"):
                raise Error(
                    f"{view} is a video. Give its tracks, or a model to track it with (--model).", "bad_path"
                )
            else:
                name = path.name if path.name not in files else f"{camera}/{path.name}"
                sources[camera], files[name] = {"file": name}, path
            sources[camera] |= {"lag": lags[camera]} if camera in lags else {}
        return Points(_run(api, "triangulate", options | {"rig": ref, "views": sources}, toml, files))


def _rig_fields(rig: Rig | Location) -> tuple[str | None, dict[str, tuple[str, bytes]]]:
    """A stored rig's reference, or else the file to send."""
    if isinstance(rig, Rig) and rig.ref:
        return rig.ref, {}
    if isinstance(rig, Rig):
        with rig.api.open("GET", "jobs", rig.job or "", "calibration") as reply:
            return None, {"calibration": ("calibration.toml", reply.read())}
    is_name = isinstance(rig, str) and not (
        Path(rig).is_file() or "/" in rig or rig.lower().endswith(".toml")
    )
    return (str(rig), {}) if is_name else (None, {"calibration": _toml(rig)})


def _toml(location: Location) -> tuple[str, bytes]:
    if not (path := Path(location).expanduser()).is_file():
        raise Error(f"There is no file {location}.", "bad_path")
    with path.open("rb") as file:
        return path.name, file.read(_MOST_TOML)


def _run(
    api: Api, kind: str, request: dict[str, Any], tomls: dict[str, tuple[str, bytes]], files: Files
) -> Job:
    boundary = secrets.token_hex()
    small = tomls | {"request": ("request.json", json.dumps(without_none(request)).encode())}
    head = '--{}\r\nContent-Disposition: form-data; name="{}"; filename={}\r\n\r\n'
    heads = (
        head.format(boundary, field, json.dumps(name, ensure_ascii=False)).encode(errors="replace")
        + content
        + b"\r\n"
        for field, (name, content) in small.items()
    )
    body = chain(heads, multipart(files, boundary, lambda _: None))
    headers = {"Content-Type": f"multipart/form-data; boundary={boundary}"}
    job = Job(api, api.call("POST", kind, content=body, headers=headers)).finish()
    api.feedback.warn(*job.result["warnings"])
    return job
