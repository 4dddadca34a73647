"""`landmarkd detect`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from app.cli.batch_summary import show_batch
from app.cli.measurements import PlanOptions
from app.cli.options import AllPoints, DatasetOption, Output, Paths, Ref
from app.cli.session import Exit, Session, command
from app.cli.video import Smooth, track_videos, videos_to_track
from landmarkd import Batch, Error, Job, Model, NotFound
from landmarkd.api import without_none
from landmarkd.model import Search
from landmarkd.uploads import find_files
from landmarkd.video import is_video
from landmarkd.working_sets import batch_set


@command
def detect(
    session: Session,
    model: Ref,
    paths: Paths = None,
    *,
    output: Output,
    all_points: AllPoints = False,
    overlays: Annotated[
        Path | None,
        typer.Option(file_okay=False, help="Draw each result on its image or video, in this folder."),
    ] = None,
    max_objects: Annotated[
        int | None, typer.Option(help="In one image.", show_default="1, or all if training showed several")
    ] = None,
    min_confidence: Annotated[
        float | None, typer.Option(help="0 always answers.", show_default="0.5")
    ] = None,
    search: Annotated[Search | None, typer.Option(show_default="auto")] = None,
    smooth: Smooth = None,
    dataset: DatasetOption = None,
    plan: PlanOptions,
) -> None:
    """Find a model's landmarks in images or videos. A TPS file among images gives their ID and SCALE."""
    options = without_none({"max_objects": max_objects, "min_confidence": min_confidence, "search": search})
    files = find_files(paths or [])
    if overlays and not output.force and not any(map(is_video, files)):
        _require_apart(overlays, paths or [])
    chosen = session.service.model(model)
    plan.check(chosen.landmarks)
    if output.format == "measurements" and not plan.measurements:
        _require_measurements(chosen, dataset)
    if any(videos := videos_to_track(session, files, dataset)):
        query = {"smooth": smooth, "all_points": all_points}
        return track_videos(
            session, chosen.ref, videos, dataset, options, output, overlays, plan.apply, **query
        )
    if smooth:
        raise Error("--smooth is for videos, and there are only images to work on.", "bad_option")
    with output.open("results") as file:
        may_store = dataset or session.api.call("GET", "access")["access"] == "full"
        data_dir = None if may_store else session.move_to_temporary_folder()
        images = session.closing.enter_context(batch_set(session.api, files, dataset, plan.apply))
        if overlays:
            from app.cli.overlays import Overlays

            drawings = Overlays(images, overlays, output.force)
        if data_dir:
            from app.cli.relay import relay_batch

            batch = session.service.batch(relay_batch(chosen, data_dir, images.name, options))
        else:
            batch = Batch(Job.submit(session.api, "detect", images.name, chosen.ref, options).finish())
        if output.path or not session.as_json:
            batch.write(file, output.format, all_points=all_points or None)
    if overlays:
        drawings.draw(batch, chosen)
    show_batch(session, batch, output.path, all_points, is_kept=not data_dir)
    if batch.outcome["failed"]:
        raise typer.Exit(Exit.SOME_IMAGES_FAILED)


def _require_measurements(model: Model, dataset: str | None) -> None:
    """Now, and not once every image has been searched."""
    plans = [model.description["settings"].get("measurements", {})]
    if dataset:
        with suppress(NotFound):
            plans.append(model.api.call("GET", "datasets", dataset, "measurements"))
    if not any(plan.get("measurements") for plan in plans):
        example = f"--distance length={model.landmarks[0]},{model.landmarks[-1]}"
        raise Error(f"{model.ref} has no measurements. Define some, such as {example}.", "no_measurements")


def _require_apart(overlays: Path, paths: list[Path]) -> None:
    if any(path.resolve().is_relative_to(overlays.resolve()) for path in paths):
        raise Error(
            f"{overlays} holds the images. Name a new folder for overlays, or give --force.", "bad_path"
        )
