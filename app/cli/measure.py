"""`landmarkd datasets measure` and `shapes`."""

import sys
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Annotated

import typer

from app.cli.measurements import PlanOptions, plan_of, plan_option
from app.cli.options import CsvFile, Force
from app.cli.session import Session, command, table_lines
from landmarkd import Dataset
from landmarkd.outputs import saving
from runtime.errors import Invalid


@command
def measure(
    session: Session,
    dataset: str,
    plan: PlanOptions,
    remove: Annotated[
        list[str] | None, plan_option("NAME", "Drop a measurement, the `scale` or the `ruler`.")
    ] = None,
    video: Annotated[str | None, plan_option("NAME", "Give --scale to this video alone.")] = None,
    image: Annotated[str | None, plan_option("NAME", "Give --scale to this image alone.")] = None,
) -> None:
    """Define what is measured on a data set, and show it."""
    stored = session.service.dataset(dataset)
    if video or image:
        return _scale_one(session, stored, plan, remove or (), video, image)
    plan.apply(stored, remove or ())
    now = plan_of(stored)
    unit, rows = (
        now["unit"] or "units",
        [(e["name"], e["kind"], ", ".join(e["landmarks"]) or "all") for e in now["measurements"]],
    )
    lines = table_lines(("name", "kind", "landmarks"), rows) if rows else ["No measurement is defined."]
    lines.append(
        f"Unit: {now['unit'] or 'not stated (give --unit)'}. Images without a scale are measured in px."
    )
    if ruler := now["ruler"]:
        lines.append(
            f"Ruler: {' to '.join(ruler['landmarks'])} is {ruler['length']:g} {ruler['unit'] or unit}."
        )
    if now["scale"]:
        lines.append(f"Scale of the set: {now['scale']:g} {now['scale_unit'] or unit} to a pixel.")
    if now["file_unit"]:
        lines.append(f"Scales that state no unit, as in a TPS file, are in {now['file_unit']}.")
    session.show(now, *lines)


@command
def shapes(
    session: Session,
    dataset: str,
    output: CsvFile = None,
    reflect: Annotated[
        bool | None,
        typer.Option(help="Mirror the objects of the rarer hand.", show_default="if there are two hands"),
    ] = None,
    slide: Annotated[
        bool, typer.Option("--slide", help="Slide the curves' points by bending energy.")
    ] = False,
    force: Force = False,
) -> None:
    """Save a data set's Procrustes-aligned coordinates and principal component scores."""
    with saving(output, "labels", force) if output else nullcontext(sys.stdout.buffer) as file:
        session.api.download(file, "datasets", dataset, "shapes", format="csv", reflect=reflect, slide=slide)
    if output:
        session.show({"output": str(output)}, f"Wrote {output}.")


def _scale_one(
    session: Session,
    dataset: Dataset,
    plan: PlanOptions,
    remove: Sequence[str],
    video: str | None,
    image: str | None,
) -> None:
    if plan.measurements or plan.changes.keys() - {"scale", "unit"} or set(remove) - {"scale"}:
        raise Invalid("--video and --image go with --scale and --unit, or --remove scale.", code="bad_option")
    if "scale" in plan.changes or remove:
        dataset.set_scale(plan.changes.get("scale"), plan.changes.get("unit"), image=image, video=video)
    reply = dataset.api.call(
        "GET", "datasets", dataset.name, "measured", params={"image": image, "video": video}
    )
    scale = "{per_pixel:g} {unit} to a pixel".format(**reply["scale"]) if reply["scale"] else "none"
    session.show(reply, f"Scale of {video or image}: {scale}.")
