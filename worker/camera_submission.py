"""Accepting a job on several cameras: fix its inputs, and refuse now whatever is sure to fail."""

from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from runtime.errors import Invalid
from runtime.settings import Settings
from store.cameras.inputs import keep_results, with_footage
from store.cameras.points import CALIBRATION
from store.cameras.rigs import RigStore
from store.datasets.videos import stage_video
from store.files import link_or_copy, sync
from store.formats.anipose import MOST_BYTES, MOST_CAMERAS, read_board, read_calibration
from store.jobs.attendance import attend
from store.jobs.camera_requests import (
    BoardFile,
    CalibrateRequest,
    Calibrating,
    TriangulateRequest,
    Triangulating,
)
from store.jobs.records import JobRecord
from store.jobs.store import DATA, JobStore
from store.media.kinds import HEAD_BYTES, is_picture
from store.media.video_kinds import is_video
from store.names import check_name
from store.wording import natural_key
from worker.triangulation import check_size

Sent = Mapping[str, Path]  # files in the scratch folder, by the names that they were sent under


def submit_calibration(
    settings: Settings, asked: Calibrating, board_file: Sent, files: Sent, folder: Path
) -> JobRecord:
    """`folder` is a scratch folder, which the job takes over."""
    board = next((read_board(_start(path), name) for name, path in board_file.items()), asked.board)
    if board is None:
        raise Invalid("Describe the board: send its board.toml in the field `board`.", code="bad_board")
    name, chosen = check_name(asked.rig, "rig") if asked.rig else "", _board_files(files)
    (folder / DATA).mkdir()
    for index, file in enumerate(chosen):
        if file.is_video:
            with files[file.name].open("rb") as content:
                stage_video(file.name, content, folder, settings).folder.rename(folder / DATA / str(index))
        else:
            files[file.name].rename(folder / DATA / str(index))
    request = CalibrateRequest(
        board=board.model_copy(update={"unit": asked.unit or board.unit}), files=chosen
    )
    job = JobRecord(
        kind=request.kind, dataset="", model=name, options=request.board.model_dump(), request=request
    )
    return _accept(settings, job, folder)


def submit_triangulation(
    settings: Settings, asked: Triangulating, rig_file: Sent, files: Sent, folder: Path
) -> JobRecord:
    if bool(asked.rig) == bool(rig_file):
        raise Invalid(
            "Name a stored `rig`, or send a calibration.toml in the field `calibration`.", code="bad_rig"
        )
    stored = RigStore(settings).resolve(asked.rig) if asked.rig else None
    label, content = (
        (stored.label, stored.read()) if stored else next((n, _start(p)) for n, p in rig_file.items())
    )
    cameras = {camera.name: camera for camera in read_calibration(content, label).cameras}
    if unknown := [name for name in asked.views if name not in cameras]:
        raise Invalid(
            f"{label} has no camera named {unknown[0]!r}. It has {', '.join(cameras)}.", code="unknown_camera"
        )
    if len(asked.views) < 2:
        detail = (
            f"One camera gives no depth. Give the tracks of at least two cameras: of {', '.join(cameras)}."
        )
        raise Invalid(detail, code="bad_rig")
    (folder / DATA).mkdir()
    (folder / DATA / CALIBRATION).write_bytes(content)
    request = TriangulateRequest(**dict(asked) | {"views": dict(asked.views)})
    for index, (camera, source) in enumerate(asked.views.items()):
        path = folder / DATA / str(index)
        if source.file is None:
            request.views[camera], resolution = keep_results(settings, source, path, asked.min_confidence)
            request.landmark_ids[camera] = {column.name: column.id for column in resolution.columns}
            planned = request.measurements or resolution.measurer.plan.measurements
            request = request.model_copy(update={"measurements": planned})
            continue
        if source.file not in files:
            raise Invalid(f"The file {source.file!r} of the camera {camera} was not sent.", code="no_files")
        link_or_copy(files[source.file], path)
        if source.video:
            request.views[camera], size, rate = with_footage(settings, source)
            check_size(cameras[camera], size, source.video)
            request = request.model_copy(update={"rate": request.rate or rate})
    job = JobRecord(
        kind=request.kind,
        dataset="",
        model=stored.name if stored else "",
        version=stored.version if stored else None,
        options=asked.model_dump(include={"min_confidence", "rate"}),
        request=request,
    )
    return _accept(settings, job, folder)


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(MOST_BYTES + 1)


def _board_files(files: Sent) -> list[BoardFile]:
    """A camera is a folder or a video just below the folder of all. Its pictures go before its videos."""
    kinds = {}
    for name, path in files.items():
        with path.open("rb") as file:
            head = file.read(HEAD_BYTES)
        hidden = any(part.startswith((".", "__MACOSX")) for part in PurePosixPath(name).parts)
        if not hidden and (is_video(name, head) or is_picture(name, head)):
            kinds[name] = not is_picture(name, head)
    paths = {name: PurePosixPath(name).parts for name in sorted(kinds, key=natural_key)}
    depth = 0
    while (
        paths
        and all(len(parts) > depth + 1 for parts in paths.values())
        and len({p[depth] for p in paths.values()}) == 1
    ):
        depth += 1
    listed = [
        BoardFile(
            camera=parts[depth] if in_folder else PurePosixPath(name).stem, name=name, is_video=kinds[name]
        )
        for name, parts in paths.items()
        if (in_folder := len(parts) > depth + 1) or kinds[name]
    ]
    pictured = {file.camera for file in listed if not file.is_video}
    cameras = list(dict.fromkeys(file.camera for file in listed))
    if not 2 <= len(cameras) <= MOST_CAMERAS:
        found = f"{len(cameras)} were found" if len(cameras) > 1 else "there is only one camera"
        raise Invalid(
            f"A calibration needs from two to {MOST_CAMERAS} cameras, and "
            f"{found if paths else 'there is no picture or video'}. "
            "Give a folder with a subfolder of pictures, or a video, for each.",
            code="bad_rig",
        )
    return [file for file in listed if not (file.is_video and file.camera in pictured)]


def _accept(settings: Settings, job: JobRecord, folder: Path) -> JobRecord:
    for path in (*(folder / DATA).iterdir(), folder / DATA):
        sync(path)
    if settings.redis_url is None:  # a command's own service, with which the job ends
        attend(folder)
    JobStore(settings).add(job, folder)
    return job
