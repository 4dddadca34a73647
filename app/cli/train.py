"""`landmarkd train` and `landmarkd evaluate`."""

import math
from typing import Annotated, Literal

import typer

from app.cli.measurements import PlanOptions
from app.cli.options import DatasetOption, Paths, ReadingOptions, Ref
from app.cli.reports import report_lines
from app.cli.session import Exit, Session, command
from landmarkd import Job
from landmarkd.training import Root, submit_training
from landmarkd.working_sets import marked_set
from store.names import check_name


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
        Literal["gradient", "dinov2", "network"] | None, typer.Option(show_default="whichever validates best")
    ] = None,
    hands: Annotated[
        Literal["one", "both"] | None,
        typer.Option(
            help="Whether the object also comes as its mirror image.", show_default="as in training"
        ),
    ] = None,
    upright: Annotated[
        bool | None,
        typer.Option(help="Whether the object mostly stands one way up.", show_default="as in training"),
    ] = None,
    twins: Annotated[
        list[str] | None,
        typer.Option(
            metavar="LEFT,RIGHT",
            help="Two landmarks that take each other's names in a mirror, or `none`. Repeatable.",
            show_default="from the names and labels",
        ),
    ] = None,
    afresh: Annotated[
        bool, typer.Option("--afresh", help="Start from nothing, and not from the model's last version.")
    ] = False,
    seed: Annotated[int | None, typer.Option(show_default="0")] = None,
    option: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="Any other option of the job.")
    ] = None,
    dataset: DatasetOption = None,
    labels: ReadingOptions,
    plan: PlanOptions,
) -> None:
    """Learn landmarks from marked images, or a context from one box."""
    check_name(model, "model")
    options: dict[str, object] = {"features": features, "hands": hands, "upright": upright, "seed": seed}
    if twins:
        options["twins"] = [pair.split(",") for pair in twins if pair != "none"]
    options["afresh"] = afresh or None
    options |= dict(map(_parse_option, option or []))
    roots = [_parse_root(text) for text in root or []]
    with marked_set(session.api, paths or [], dataset, labels.reading) as marked:
        plan.apply(marked)
        job = submit_training(marked, model, roots, options).finish()
    report, ref = job.result["report"], f"{model}@{job.result['version']}"
    used = f"{report['used']} of " if roots else ""
    session.show(
        {"job": job.id, **job.result, "warnings": marked.warnings},
        f"Trained {ref} on {used}{report['images']} images.",
        *report_lines(report),
    )
    if not report.get("usable", True):
        typer.echo(f"Error: {report['problem']} {ref} is kept, but is not the default version.", err=True)
        raise typer.Exit(Exit.FAILED)


@command
def evaluate(
    session: Session,
    model: Ref,
    paths: Paths = None,
    dataset: DatasetOption = None,
    *,
    labels: ReadingOptions,
    plan: PlanOptions,
) -> None:
    """Measure a model's error on marked images that it was not trained on."""
    chosen = session.service.model(model)
    with marked_set(session.api, paths or [], dataset, labels.reading) as marked:
        session.warn(*marked.warnings)
        plan.apply(marked)
        job = Job.submit(session.api, "evaluate", marked.name, chosen.ref, {}).finish()
    report = job.result["report"]
    session.show(
        {"job": job.id, **job.result, "warnings": marked.warnings},
        f"{chosen.ref} on {report['images']} images:",
        *report_lines(report),
    )


def _parse_root(text: str) -> Root:
    image, _, box = text.rpartition(":")
    try:
        x, y, width, height = map(float, box.split(","))
    except ValueError:
        x = y = width = height = math.nan
    if not math.isfinite(x + y + width + height):
        raise typer.BadParameter(f"{text!r} is not IMAGE:X,Y,W,H.", param_hint="--root")
    return image, x, y, width, height


def _parse_option(text: str) -> tuple[str, str]:
    name, is_pair, value = text.partition("=")
    if not is_pair:
        raise typer.BadParameter(f"{text!r} is not NAME=VALUE.", param_hint="--option")
    return name, value
