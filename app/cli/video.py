"""`landmarkd detect` on videos."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from app.cli.session import Exit, Session
from app.cli.track_outputs import TrackOutputs
from landmarkd import Job
from landmarkd.uploads import Files, is_label_file
from landmarkd.video import Tracks

Smooth = Annotated[
    int | None, typer.Option(min=1, max=301, help="In a video, smooth the points over N frames.", metavar="N")
]

_MOMENTS_NAMED = 5
_FILES_NAMED = 10


def videos_among(session: Session, files: Files) -> Files:
    """The files to track. If there are images too, the videos are taken out of `files`, and none is."""
    kinds = {name: file_kind(name, path) for name, path in files.items()}
    stacks_are_images = "image" in kinds.values() or any(name.lower().endswith(".tps") for name in files)
    tracked = ("video",) if stacks_are_images else ("video", "stack")
    videos = {name: path for name, path in files.items() if kinds[name] in tracked}
    if videos and stacks_are_images and {"image", "stack"} & set(kinds.values()):
        session.warn(f"Videos among images are passed over ({len(videos):,}), such as {min(videos)}.")
        for name in videos:
            del files[name]
        return {}
    if videos and (others := sorted(files.keys() - videos.keys())):
        named = ", ".join(others[:_FILES_NAMED]) + " and more" * (len(others) > _FILES_NAMED)
        session.warn(f"Files that are not videos are passed over ({len(others):,}): {named}.")
    return videos


def file_kind(name: str, path: Path) -> Literal["video", "stack", "image", "other"]:
    """As the service will see it. A ZIP may hold images."""
    from store.media.kinds import HEAD_BYTES, is_picture
    from store.media.pages import count_pages
    from store.media.video_kinds import is_video

    with path.open("rb") as file:
        if is_video(name, head := file.read(HEAD_BYTES)):
            return "video"
        if is_label_file(name) or not (is_picture(name, head) or name.lower().endswith(".zip")):
            return "other"
        return "stack" if count_pages(file)[1] else "image"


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
    if (
        any(each.outcome.get("damaged", each.outcome["warnings"]) for each in tracks.values())
        or len(tracks) < given
    ):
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


def _summary(model: str, tracks: Tracks) -> list[str]:
    outcome = tracks.outcome
    moments = ", ".join(
        f"{each['frame']} ({each['confidence']:.2f})" for each in tracks.worst_moments(_MOMENTS_NAMED)
    )
    counts = list(enumerate(outcome.get("frames_by_count", (0, outcome["found"]))))[:0:-1]
    parts = [f"{count} object{'s' * (count > 1)} in {frames:,}" for count, frames in counts if frames]
    if outcome["tracks"] < 2 or "frames_by_count" not in outcome:
        parts = [f"{'objects' if outcome['tracks'] > 1 else 'the object'} in {outcome['found']:,}"]
    lines = [f"{model} found {', '.join(parts)} of {outcome['frames']:,} frames of {tracks.video}."]
    if any(names := tracks.individuals) or len(names) > 1:
        lines.append("Tracks: " + ", ".join(f"{n} {name or ''}".strip() for n, name in enumerate(names, 1)))
    return lines + [f"Least confident frames: {moments}"] * bool(moments and outcome["found"])
