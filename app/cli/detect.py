"""`landmarkd detect`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from app.cli.files import Files, FormatOption, Output, Paths, choose_format, find_files, saving, upload
from app.cli.running import DatasetOption, gather, run
from app.cli.session import Exit, Session, command
from store.errors import Refusal
from store.image_names import has_image_extension

_LEAST_CONFIDENT = 5
_PAGE = 256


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
    with saving(output) as file:
        session.api.call("GET", "models", model)
        name = _gather_images(session, find_files(paths or [], overlays), dataset, output)
        options = {"max_objects": max_objects, "min_confidence": min_confidence, "search": search}
        job = run(session, "detect", name, model, options)
        if output or not session.as_json:
            session.api.download(file, "jobs", job["id"], "results", format=kind)
    if overlays:
        from app.cli.overlays import draw_overlays

        draw_overlays(session, name, _all_results(session, job), job["result"]["images"], overlays)
    _report(session, job, output)
    if job["result"]["failed"]:
        raise typer.Exit(Exit.SOME_IMAGES_FAILED)


def _gather_images(session: Session, files: Files, dataset: str | None, output: Path | None) -> str:
    """Labels are not needed here, so no fault in a file of them stops the work."""
    from store.images import image_kind

    def is_wanted(name: str, path: Path) -> bool:
        if has_image_extension(name) or name.lower().endswith(".zip") or "/" not in name:
            return True
        with path.open("rb") as file:
            return image_kind(file.read(32)) is not None

    tps = {name: path for name, path in files.items() if name.lower().endswith(".tps")}
    images = {name: path for name, path in files.items() if name not in tps and is_wanted(name, path)}
    others = [name for name, path in files.items() if name not in images and name not in tps]
    name = gather(session, images, dataset, keep_damaged=True)["name"]
    if others:
        session.warn(f"{len(others):,} files are not images and were passed over, such as {others[0]}.")
    # An earlier result gives way to any other TPS file, and is never stored as labels.
    earlier = {name: path for name, path in tps.items() if output and path.resolve() == output.resolve()}
    if tps := {name: path for name, path in tps.items() if name not in earlier} or (
        {} if dataset else earlier
    ):
        try:
            upload(session, name, tps)
        except Refusal as refusal:
            session.warn(f"ID and SCALE are not carried over. {refusal.detail}")
    return name


def _all_results(session: Session, job: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for offset in range(0, job["result"]["images"], _PAGE):
        page = {"order": "name", "offset": offset, "limit": _PAGE}
        yield from session.api.call("GET", "jobs", job["id"], "results", params=page)["items"]


def _report(session: Session, job: dict[str, Any], output: Path | None) -> None:
    result = job["result"]
    session.warn(*(failure["error"] for failure in result["failures"]))
    if session.as_json:
        rest = {"output": str(output)} if output else {"items": list(_all_results(session, job))}
        session.show({"job": job["id"], **result, **rest})
        return
    doubtful = session.api.call("GET", "jobs", job["id"], "results", params={"limit": _LEAST_CONFIDENT})[
        "items"
    ]
    lines = [
        f"{job['model']}@{job['version']} found the object in {result['found']:,} of "
        f"{result['images']:,} images"
        + (f"; {result['failed']:,} could not be read." if result["failed"] else "."),
        "Least confident: " + ", ".join(f"{each['image']} ({each['confidence']:.2f})" for each in doubtful),
        *([f"Wrote {output}."] if output else []),
    ]
    typer.echo("\n".join(lines), err=output is None)
