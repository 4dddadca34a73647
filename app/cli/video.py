"""`landmarkd detect` on videos."""

from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Annotated, Any

import typer

from app.cli.options import Output
from app.cli.session import Exit, Session
from landmarkd import Dataset, Error
from landmarkd.outputs import Kind, check_replaceable
from landmarkd.uploads import Files, is_label_file
from landmarkd.video import Tracks, is_video, tracking

Smooth = Annotated[
    int | None, typer.Option(min=1, max=301, help="In a video, smooth the points over N frames.", metavar="N")
]

_FORMATS = ("csv", "deeplabcut", "measurements")
_MOMENTS_NAMED = 5


def videos_to_track(session: Session, files: Files, dataset: str | None) -> tuple[Files, list[str]]:
    """The files to track or, if none is given, the stored set's videos. Neither, for work on images."""
    if not files and dataset:
        summary = session.api.call("GET", "datasets", dataset)
        held = session.api.call("GET", "datasets", dataset, "videos") if summary.get("videos") else []
        folders = tuple(f"{video['name']}-frames/" for video in held)
        only_frames = held and all(
            name.startswith(folders) for name in session.service.dataset(dataset).images()
        )
        return {}, [video["name"] for video in held if only_frames]
    videos = {name: path for name, path in files.items() if is_video(name)}
    if videos and any(_may_hold_images(name, path) for name, path in files.items() if name not in videos):
        session.warn(f"Videos among images are passed over ({len(videos):,}), such as {min(videos)}.")
        for name in videos:
            del files[name]
        return {}, []
    return videos, []


def track_videos(
    session: Session,
    model: str,
    videos: tuple[Files, list[str]],
    dataset: str | None,
    options: dict[str, Any],
    output: Output,
    overlays: Path | None,
    prepare: Callable[[Dataset], None],
    **query: Any,
) -> None:
    """`query` is how the tracks are written."""
    files, held = videos
    names = sorted([*files, *held])
    if output.format not in _FORMATS:
        raise Error(f"Tracks cannot be written as {output.format}. Use {', '.join(_FORMATS)}.", "bad_format")
    apart = output.format == "deeplabcut" and len(names) > 1
    if apart and not output.path:
        raise Error(
            "DeepLabCut's CSV holds one video. Give --output, and each gets a file beside it.", "bad_path"
        )
    stems, path = _distinct_stems(names), output.path or Path("tracks")
    targets: list[tuple[str, Path, str, Kind]] = [
        *(
            (name, path.with_stem(f"{path.stem}-{stems[name]}"), output.format, "results")
            for name in names
            if apart
        ),
        *((name, overlays / f"{stems[name]}-tracked.mp4", "mp4", "overlay") for name in names if overlays),
    ]
    for _, target, _, kind in targets:
        check_replaceable(target, kind, output.force)
    if output.path and not apart:
        check_replaceable(output.path, "results", output.force)

    with tracking(session.api, model, files, dataset, options, held, prepare) as job:
        tracks = {name: Tracks(job, name) for name in job.record["videos"]}
        if not apart and (output.path or not session.as_json):
            with output.open("results") as file:
                session.api.download(file, "jobs", job.id, "tracks", format=output.format, **query)
        written = [output.path] if output.path and not apart else []
        for name, target, format, _ in targets:
            if name in tracks:
                tracks[name].export(target, format, force=output.force, **query)
                written.append(target)
    if session.as_json:
        where: dict[str, Any] = {"output": str(output.path), "files": list(map(str, written))}
        if not output.path:
            where = {
                "items": [
                    {"video": name} | f.reply for name, each in tracks.items() for f in each.frames(**query)
                ]
            }
        session.show({"job": job.id} | job.result | where)
    else:
        lines = [line for each in tracks.values() for line in _summary(model, each)]
        typer.echo("\n".join(lines + [f"Wrote {each}." for each in written]), err=not output.path)
    if job.result["warnings"] or len(tracks) < len(names):
        raise typer.Exit(Exit.SOME_IMAGES_FAILED)


def _may_hold_images(name: str, path: Path) -> bool:
    from store.media.kinds import HEAD_BYTES, is_picture

    with path.open("rb") as file:
        return not is_label_file(name) and (
            is_picture(name, file.read(HEAD_BYTES)) or name.lower().endswith(".zip")
        )


def _distinct_stems(names: list[str]) -> dict[str, str]:
    stems = {name: PurePosixPath(name).stem for name in names}
    if len({stem.casefold() for stem in stems.values()}) == len(names):
        return stems
    return {name: f"{stems[name]}-{number}" for number, name in enumerate(names, 1)}


def _summary(model: str, tracks: Tracks) -> list[str]:
    outcome = tracks.outcome
    what = f"{outcome['tracks']} objects" if outcome["tracks"] > 1 else "the object"
    moments = ", ".join(
        f"{each['frame']} ({each['confidence']:.2f})" for each in tracks.worst_moments(_MOMENTS_NAMED)
    )
    found = f"{model} found {what} in {outcome['found']:,} of {outcome['frames']:,} frames of {tracks.video}."
    return [found, *[f"Least confident frames: {moments}"] * bool(moments and outcome["found"])]
