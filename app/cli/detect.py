"""`landmarkd detect`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from app.cli.batch_summary import show_batch
from app.cli.measurements import PlanOptions
from app.cli.options import AllPoints, DatasetOption, Output, Paths, Ref
from app.cli.session import Exit, Session, command
from app.cli.track_outputs import TrackOutputs
from app.cli.video import Smooth, file_kind, save_tracks, videos_among
from landmarkd import Batch, Dataset, Error, Job, Model, NotFound
from landmarkd.api import without_none
from landmarkd.model import Search
from landmarkd.uploads import find_files
from landmarkd.video import tracking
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
    """Find a model's landmarks in images or videos. Label files among images give their IDs and scales."""
    options = without_none({"max_objects": max_objects, "min_confidence": min_confidence, "search": search})
    files = find_files(paths or [])
    if overlays and not output.force and "video" not in map(file_kind, files, files.values()):
        _require_apart(overlays, paths or [])
    chosen = session.service.model(model)
    plan.check(chosen.landmarks)
    if output.format == "measurements" and not plan.measurements and chosen.description["kind"] != "context":
        _require_measurements(chosen, dataset)
    _require_jobs(session)
    query = {"smooth": smooth, "all_points": all_points}
    if videos := videos_among(session, files):
        outputs = TrackOutputs(output, overlays, videos, chosen.name, chosen.version)
        with tracking(session.api, chosen.ref, videos, dataset, options, plan.apply_to_videos) as job:
            return save_tracks(session, job, outputs, len(videos), **query)

    if files:
        _refuse_smoothing(smooth)
    with batch_set(session.api, files, dataset, plan.apply) as images:
        job = Job.submit(
            session.api, "detect", images.name, chosen.ref, options, videos=[] if files else None
        )
        with job.cancelled_on_failure():  # by a refusal now, and not once every image has been searched
            if held := job.record["videos"]:
                outputs = TrackOutputs(output, overlays, dict.fromkeys(held), chosen.name, chosen.version)
                session.warn(*job.wait().result["warnings"])
                return save_tracks(session, job, outputs, len(held), **query)
            _refuse_smoothing(smooth)
            batch = _save_batch(session, job, images, chosen, output, overlays, all_points)
    show_batch(session, batch, output.path, all_points)
    if batch.outcome["failed"]:
        raise typer.Exit(Exit.SOME_IMAGES_FAILED)


def _save_batch(
    session: Session,
    job: Job,
    images: Dataset,
    model: Model,
    output: Output,
    overlays: Path | None,
    all_points: bool,
) -> Batch:
    with output.open("results") as file:
        if overlays:
            from app.cli.overlays import Overlays

            drawings = Overlays(images, overlays, output.force)
        batch = Batch(job.wait())
        try:
            if output.path or not session.as_json:
                batch.write(file, output.format, all_points=all_points or None, **output.choices)
        except Error as error:
            kept = (
                f"The results are kept: `landmarkd jobs export {job.id}` writes them without searching again."
            )
            raise type(error)(f"{error.detail} {kept}", error.code, error.status) from error
    if overlays:
        drawings.draw(batch, model)
    return batch


def _require_jobs(session: Session) -> None:
    allowed = session.api.call("GET", "access")
    if allowed.get("models_only"):
        raise Error(
            "`detect` runs a job, and a service that was started with --model runs none. Post single images "
            "to it, or import the model where `landmarkd serve` has a data folder.",
            "models_only",
            404,
        )
    if allowed["access"] != "full":
        raise Error(
            "`detect` runs a job, which needs the full key. This one only detects in single images.",
            "forbidden",
            403,
        )


def _refuse_smoothing(smooth: int | None) -> None:
    if smooth:
        raise Error("--smooth is for videos, and there are only images to work on.", "bad_option")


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
