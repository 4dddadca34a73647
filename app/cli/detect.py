"""`landmarkd detect`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from app.cli.options import AllPoints, DatasetOption, Output, Paths, Ref
from app.cli.session import Exit, Session, command
from landmarkd import Batch, Error, Job
from landmarkd.api import without_none
from landmarkd.model import Search
from landmarkd.uploads import find_files
from landmarkd.working_sets import batch_set

_IMAGES_NAMED = 5


@command
def detect(
    session: Session,
    model: Ref,
    paths: Paths = None,
    *,
    output: Output,
    all_points: AllPoints = False,
    overlays: Annotated[
        Path | None, typer.Option(file_okay=False, help="Draw each result on its image, in this folder.")
    ] = None,
    max_objects: Annotated[
        int | None, typer.Option(help="In one image.", show_default="1, or all if training showed several")
    ] = None,
    min_confidence: Annotated[
        float | None, typer.Option(help="0 always answers.", show_default="0.5")
    ] = None,
    search: Annotated[Search | None, typer.Option(show_default="auto")] = None,
    dataset: DatasetOption = None,
) -> None:
    """Find a model's landmarks in images. A TPS file among them gives their ID and SCALE."""
    if overlays and not output.force and any(_holds(overlays, path) for path in paths or []):
        raise Error(
            f"{overlays} holds the images, which overlays could replace. Name a new folder.", "bad_path"
        )
    options = without_none({"max_objects": max_objects, "min_confidence": min_confidence, "search": search})
    files = find_files(paths or [])
    chosen = session.service.model(model)
    with output.open("results") as file:
        may_store = dataset or session.api.call("GET", "access")["access"] == "full"
        data_dir = None if may_store else session.move_to_temporary_folder()
        images = session.closing.enter_context(batch_set(session.api, files, dataset))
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
    session.warn(*(failure["error"] for failure in batch.outcome["failures"]))
    if session.as_json:
        where = {"output": str(output.path)} if output.path else {"items": [each.reply for each in batch]}
        session.show(({} if data_dir else {"job": batch.job.id}) | batch.outcome | where)
    else:
        lines = [_count(batch.outcome), *_images_to_check(batch), *_hidden(batch.outcome, all_points)]
        typer.echo("\n".join(lines + [f"Wrote {output.path}."] * bool(output.path)), err=not output.path)
    if batch.outcome["failed"]:
        raise typer.Exit(Exit.SOME_IMAGES_FAILED)


def _holds(folder: Path, path: Path) -> bool:
    return path.resolve().is_relative_to(folder.resolve())


def _count(outcome: dict[str, Any]) -> str:
    found = "{model}@{version} found the object in {found:,} of {images:,} images".format(**outcome)
    return found + (f"; {outcome['failed']:,} could not be read." if outcome["failed"] else ".")


def _images_to_check(batch: Batch) -> list[str]:
    """Images with no answer come first in the service's order, and have no confidence to print."""
    unanswered = len(batch) - batch.outcome["found"]
    first = batch.least_confident(min(unanswered, 1000) + _IMAGES_NAMED)
    empty = [each.image for each in first if not each.objects and not each.error][:_IMAGES_NAMED]
    doubtful = [each for each in batch.least_confident(_IMAGES_NAMED, unanswered) if each.objects]
    lines = []
    if empty:
        more = unanswered - batch.outcome["failed"] - len(empty)
        names = ", ".join(empty) + f" and {more:,} more" * (more > 0)
        lines.append(f"Nothing was sure enough in {names}. --min-confidence 0 gives the best guess.")
    if doubtful:
        named = (f"{each.image} ({each.reply['confidence']:.2f})" for each in doubtful)
        lines.append(f"Least confident: {', '.join(named)}")
    return lines


def _hidden(outcome: dict[str, Any], all_points: bool) -> list[str]:
    if not (count := outcome.get("hidden")):
        return []
    fate = "written too" if all_points else "written as missing. --all-points writes them too"
    return [f"Points that are hidden or outside their image ({count:,}) are {fate}."]
