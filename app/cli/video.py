"""`landmarkd detect` on videos."""

from pathlib import Path
from typing import Annotated, Any

import typer

from app.cli.session import Exit, Session
from app.cli.track_outputs import TrackOutputs
from landmarkd import Job
from landmarkd.uploads import Files, is_label_file
from landmarkd.video import Tracks, is_video

Smooth = Annotated[
    int | None, typer.Option(min=1, max=301, help="In a video, smooth the points over N frames.", metavar="N")
]

_MOMENTS_NAMED = 5


def videos_among(session: Session, files: Files) -> Files:
    """The files to track. If there are images too, the videos are taken out of `files`, and none is."""
    videos = {name: path for name, path in files.items() if is_video(name)}
    if videos and any(_may_hold_images(name, path) for name, path in files.items() if name not in videos):
        session.warn(f"Videos among images are passed over ({len(videos):,}), such as {min(videos)}.")
        for name in videos:
            del files[name]
        return {}
    return videos


def save_tracks(session: Session, job: Job, outputs: TrackOutputs, given: int, **query: Any) -> None:
    """Of a job that was `given` so many videos. `query` is how the tracks are written."""
    output, model = outputs.output, f"{job.record['model']}@{job.record['version']}"
    tracks = {name: Tracks(job, name) for name in job.record["videos"]}
    written = write_tracks(session, job, outputs, **query)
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
    if job.result["warnings"] or len(tracks) < given:
        raise typer.Exit(Exit.SOME_IMAGES_FAILED)


def write_tracks(session: Session, job: Job, outputs: TrackOutputs, **query: Any) -> list[Path]:
    output, written = outputs.output, []
    if outputs.together and (output.path or not session.as_json):
        with output.open("results") as file:
            session.api.download(file, "jobs", job.id, "tracks", format=output.format, **query)
        written += [output.path] if output.path else []
    for video, path, format, _ in outputs.targets:
        if video in job.record["videos"]:
            Tracks(job, video).export(path, format, force=output.force, **query)
            written.append(path)
    return written


def _may_hold_images(name: str, path: Path) -> bool:
    from store.media.kinds import HEAD_BYTES, is_picture

    with path.open("rb") as file:
        return not is_label_file(name) and (
            is_picture(name, file.read(HEAD_BYTES)) or name.lower().endswith(".zip")
        )


def _summary(model: str, tracks: Tracks) -> list[str]:
    outcome = tracks.outcome
    what = f"{outcome['tracks']} objects" if outcome["tracks"] > 1 else "the object"
    moments = ", ".join(
        f"{each['frame']} ({each['confidence']:.2f})" for each in tracks.worst_moments(_MOMENTS_NAMED)
    )
    found = f"{model} found {what} in {outcome['found']:,} of {outcome['frames']:,} frames of {tracks.video}."
    return [found, *[f"Least confident frames: {moments}"] * bool(moments and outcome["found"])]
