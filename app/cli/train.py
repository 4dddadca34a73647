"""`landmarkd train` and `landmarkd evaluate`."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from app.cli.files import Files, Paths, YAxisOption, find_files
from app.cli.running import DatasetOption, gather, run
from app.cli.session import Session, command, table_lines
from store.names import check_name

_MOST_SUSPECTS = 20


@command
def train(
    session: Session,
    paths: Paths = None,
    *,
    model: Annotated[str, typer.Option("--model", "-m", help="The name to train a new version of.")],
    root: Annotated[
        list[str] | None,
        typer.Option(
            metavar="IMAGE:X,Y,W,H", help="Learn a context from this box; X,Y is its top-left corner."
        ),
    ] = None,
    features: Annotated[
        Literal["gradient", "dinov2"] | None, typer.Option(show_default="whichever validates best")
    ] = None,
    seed: Annotated[int | None, typer.Option(show_default="0")] = None,
    option: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="Any other option of the job.")
    ] = None,
    dataset: DatasetOption = None,
    y_axis: YAxisOption = None,
) -> None:
    """Learn landmarks from marked images, or a context from one box."""
    check_name(model, "model")
    files = find_files(paths or [])
    asked = {"features": features, "seed": seed} | dict(map(_parse_option, option or []))
    options = {name: value for name, value in asked.items() if value is not None}
    roots = [_parse_root(text, files) for text in root or []]
    summary = gather(session, files, dataset, y_axis=y_axis)
    if roots:
        job = run(session, "context", summary["name"], model, options, root=roots[0], roots=roots[1:])
    else:
        session.warn(*summary["warnings"])
        job = run(session, "landmarks", summary["name"], model, options)
    report = job["result"]["report"]
    title = f"Trained {job['model']}@{job['version']}"
    lines = (
        [f"{title} on {report['used']} of {report['images']} images."]
        if roots
        else _training_lines(title, report)
    )
    session.show(
        {"job": job["id"], **job["result"], "warnings": summary["warnings"]}, *lines, *report["notes"]
    )


@command
def evaluate(
    session: Session,
    model: Annotated[str, typer.Argument(help="wing, wing@3 or wing@production.")],
    paths: Paths = None,
    dataset: DatasetOption = None,
    y_axis: YAxisOption = None,
) -> None:
    """Measure a model's error on marked images that it was not trained on."""
    session.api.call("GET", "models", model)
    summary = gather(session, find_files(paths or []), dataset, y_axis=y_axis)
    session.warn(*summary["warnings"])
    job = run(session, "evaluate", summary["name"], model, {})
    report = job["result"]["report"]
    session.show(
        {"job": job["id"], **job["result"], "warnings": summary["warnings"]},
        f"{job['model']}@{job['version']} on {report['images']} images:",
        *_error_lines("Mean error", report),
        *report["notes"],
    )


def _training_lines(title: str, report: dict[str, Any]) -> list[str]:
    suspects = [f"Check {each['image']}: {each['detail']}" for each in report["suspects"]]
    if len(suspects) > _MOST_SUSPECTS:
        suspects[_MOST_SUSPECTS:] = [f"and {len(suspects) - _MOST_SUSPECTS} more labels, which --json lists."]
    return [
        f"{title} on {report['images']} images.",
        *_error_lines("Cross-validated error", report),
        *suspects,
    ]


def _error_lines(title: str, report: dict[str, Any]) -> list[str]:
    if not (error := report["error"]):
        return []
    worst = sorted(report["landmarks"], key=lambda each: -each["percent_of_span"])[:5]
    rows = [(each["name"], f"{each['pixels']:.2f}", f"{each['percent_of_span']:.2f}") for each in worst]
    return [
        f"{title}: {error['pixels']:.2f} px, {error['percent_of_span']:.2f}% of the object's span.",
        *([f"Found: {report['found']:.0%} of the objects."] if report["found"] is not None else []),
        *table_lines(("worst landmarks", "px", "% of span"), rows),
    ]


def _parse_root(text: str, files: Files) -> dict[str, Any]:
    image, _, box = text.rpartition(":")
    try:
        sides = dict(zip(("x", "y", "width", "height"), map(float, box.split(",")), strict=True))
        json.dumps(sides, allow_nan=False)
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not IMAGE:X,Y,W,H.", param_hint="--root") from None
    sent_as = (
        (name for name, path in files.items() if path.samefile(image)) if Path(image).is_file() else iter(())
    )
    return {"image": next(sent_as, image), **sides}


def _parse_option(text: str) -> tuple[str, str]:
    name, is_pair, value = text.partition("=")
    if not is_pair:
        raise typer.BadParameter(f"{text!r} is not NAME=VALUE.", param_hint="--option")
    return name, value
