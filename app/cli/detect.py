"""`landmarkd detect`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from app.cli.batches import Batch, run_batch
from app.cli.files import Files, FormatOption, Output, Paths, choose_format, find_files, saving, upload
from app.cli.running import DatasetOption, gather
from app.cli.session import Exit, Session, command
from runtime.errors import Refusal

_LEAST_CONFIDENT = 5


@command
def detect(
    session: Session,
    model: Annotated[str, typer.Argument(help="wing, wing@3 or wing@production.")],
    paths: Paths = None,
    output: Output = None,
    chosen: FormatOption = None,
    overlays: Annotated[
        Path | None, typer.Option(file_okay=False, help="Draw each result on its image, in this folder.")
    ] = None,
    max_objects: Annotated[int | None, typer.Option(help="In one image.", show_default="1")] = None,
    min_confidence: Annotated[
        float | None, typer.Option(help="0 always answers.", show_default="0.5")
    ] = None,
    search: Annotated[Literal["auto", "whole", "parts"] | None, typer.Option(show_default="auto")] = None,
    dataset: DatasetOption = None,
) -> None:
    """Find a model's landmarks in images. A TPS file among them gives their ID and SCALE."""
    kind = choose_format(output, chosen)
    if overlays and any(path.resolve().is_relative_to(overlays.resolve()) for path in paths or []):
        raise Refusal(
            f"{overlays} holds the images, which overlays could replace. Name a new folder.", code="bad_path"
        )
    asked = {"max_objects": max_objects, "min_confidence": min_confidence, "search": search}
    options = {name: value for name, value in asked.items() if value is not None}
    files = find_files(paths or [], overlays)
    with saving(output) as file:
        described = session.api.call("GET", "models", model)
        if dataset or session.api.call("GET", "access")["access"] == "full":
            name = _gather_images(session, files, dataset, output)
            batch = run_batch(session, name, model, options)
        else:
            from app.cli.relay import relay_batch

            remote, data_dir = session.api, session.move_to_temporary_folder()
            name = _gather_images(session, files, None, output)
            batch = relay_batch(session, remote, data_dir, name, described, options)
        if output or not session.as_json:
            batch.export(file, kind)
    if overlays:
        from app.cli.overlays import draw_overlays

        draw_overlays(session, name, batch, overlays)
    _report(session, batch, output)
    if batch.outcome["failed"]:
        raise typer.Exit(Exit.SOME_IMAGES_FAILED)


def _gather_images(session: Session, files: Files, dataset: str | None, output: Path | None) -> str:
    """Labels are not needed here, so no fault in a file of them stops the work."""
    tps = {name: path for name, path in files.items() if name.lower().endswith(".tps")}
    images = {name: path for name, path in files.items() if name not in tps and _may_hold_images(name, path)}
    summary = gather(session, images, dataset, keep_damaged=True)
    if not summary["images"]:
        raise Refusal("There are no images to work on, only labels.", code="no_files")
    if others := [name for name in files if name not in images and name not in tps] + summary.get(
        "skipped", []
    ):
        session.warn(f"Files that are not images were passed over ({len(others):,}), such as {others[0]}.")
    if replaced := summary.get("replaced"):
        session.warn(f"Labels in a ZIP replaced those of {len(replaced):,} images, such as {replaced[0]}.")
    if tps and dataset:  # it may be an earlier result, or would undo corrections
        session.warn(f"{next(iter(tps))} is not kept. For its labels, ID and SCALE, use `datasets add`.")
    elif tps:
        _carry_specimens(session, summary["name"], tps, output)
    return summary["name"]


def _carry_specimens(session: Session, dataset: str, tps: Files, output: Path | None) -> None:
    """The result that is about to be replaced gives way to any other TPS file."""
    others = {name: path for name, path in tps.items() if not output or path.resolve() != output.resolve()}
    try:
        upload(session, dataset, others or tps)
    except Refusal as refusal:
        session.warn(f"ID and SCALE are not carried over. {refusal.detail}")


def _may_hold_images(name: str, path: Path) -> bool:
    from store.media.images import HEAD_BYTES, is_picture

    with path.open("rb") as file:
        return is_picture(name, file.read(HEAD_BYTES)) or name.lower().endswith(".zip")


def _report(session: Session, batch: Batch, output: Path | None) -> None:
    outcome = batch.outcome
    session.warn(*(failure["error"] for failure in outcome["failures"]))
    if session.as_json:
        session.show(outcome | ({"output": str(output)} if output else {"items": list(batch.by_name())}))
        return
    doubtful = batch.page("confidence", 0, _LEAST_CONFIDENT)
    lines = [
        f"{outcome['model']}@{outcome['version']} found the object in {outcome['found']:,} of "
        f"{outcome['images']:,} images"
        + (f"; {outcome['failed']:,} could not be read." if outcome["failed"] else "."),
        "Least confident: " + ", ".join(f"{each['image']} ({each['confidence']:.2f})" for each in doubtful),
        *([f"Wrote {output}."] if output else []),
    ]
    typer.echo("\n".join(lines), err=output is None)
