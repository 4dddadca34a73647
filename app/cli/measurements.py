"""Options that define measurements and scales, and `landmarkd datasets measure` and `shapes`."""

import csv
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer

from app.cli.options import Force
from app.cli.session import Options, Session, command, table_lines
from landmarkd import Dataset
from landmarkd.outputs import saving
from runtime.errors import Invalid


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel="What to measure", show_default=False)


_Distance = Annotated[list[str] | None, _option("NAME=A,B", "Between two landmarks.")]
_Path = Annotated[list[str] | None, _option("NAME=A,B,...", "Along several landmarks.")]
_Angle = Annotated[list[str] | None, _option("NAME=A,B,C", "In degrees, at B.")]
_Ratio = Annotated[list[str] | None, _option("NAME=A,B,C,D", "The distance AB over CD.")]
_Area = Annotated[list[str] | None, _option("NAME=A,B,C,...", "Of the polygon, in this order.")]
_Size = Annotated[list[str] | None, _option("NAME[=A,B,...]", "Of these landmarks, or all.")]


class MeasurementOptions(Options):
    def __init__(
        self,
        distance: _Distance = None,
        path_length: _Path = None,
        angle: _Angle = None,
        ratio: _Ratio = None,
        area: _Area = None,
        centroid_size: _Size = None,
    ) -> None:
        kinds = {
            "distance": distance,
            "path": path_length,
            "angle": angle,
            "ratio": ratio,
            "area": area,
            "centroid_size": centroid_size,
        }
        self.measurements = [
            _measurement(kind, text) for kind, texts in kinds.items() for text in texts or ()
        ]


class PlanOptions(MeasurementOptions):
    """Changes to a data set's measurement plan. A measurement replaces the one of its name."""

    def __init__(
        self,
        distance: _Distance = None,
        path_length: _Path = None,
        angle: _Angle = None,
        ratio: _Ratio = None,
        area: _Area = None,
        centroid_size: _Size = None,
        unit: Annotated[
            str | None, _option("UNIT", "To give lengths in, such as mm. Earlier scales are converted.")
        ] = None,
        file_unit: Annotated[
            str | None, _option("UNIT", "Of a TPS file's SCALE, if that is not the first --unit given.")
        ] = None,
        scale: Annotated[
            float | None, _option("NUMBER", "Units to a pixel, for images without a scale.")
        ] = None,
        ruler: Annotated[str | None, _option("A,B=LENGTH", "Two landmarks a known distance apart.")] = None,
    ) -> None:
        super().__init__(distance, path_length, angle, ratio, area, centroid_size)
        given = {
            "unit": unit,
            "file_unit": file_unit,
            "scale": scale,
            "ruler": None if ruler is None else _ruler(ruler),
        }
        self.changes: dict[str, Any] = {key: value for key, value in given.items() if value is not None}

    def check(self, landmarks: Sequence[str]) -> None:
        """Refuse, before any image is searched, a name that a model's `landmarks` lack."""
        users = [*self.measurements, self.changes.get("ruler", {"landmarks": []})]
        if unknown := [name for user in users for name in user["landmarks"] if name not in landmarks]:
            raise Invalid(
                f"The model has no landmark {unknown[0]!r}. It has {', '.join(landmarks[:100])}.",
                code="unknown_landmark",
            )

    def apply_to_videos(self, dataset: Dataset, videos: Sequence[str]) -> None:
        """The scale is theirs alone, since the set's other videos may have been filmed otherwise."""
        scale = self.changes.pop("scale", None)
        self.apply(dataset)
        for video in videos if scale is not None else ():
            dataset.set_scale(scale, video=video)

    def apply(self, dataset: Dataset, remove: Sequence[str] = ()) -> None:
        if not (self.measurements or self.changes or remove):
            return
        plan = _plan(dataset)
        by_name = {each["name"]: each for each in plan["measurements"]}
        for name in remove:
            if name in ("scale", "ruler") and name not in by_name:
                plan[name] = None
            elif not by_name.pop(name, None):
                raise Invalid(f"{dataset.name} has no measurement {name!r}.", code="unknown_measurement")
        if "scale" in self.changes:
            plan["scale_unit"] = None
        by_name |= {each["name"]: each for each in self.measurements}
        dataset.set_measurements(plan | self.changes | {"measurements": list(by_name.values())})


@command
def measure(
    session: Session,
    dataset: str,
    plan: PlanOptions,
    remove: Annotated[
        list[str] | None, _option("NAME", "Drop a measurement, the `scale` or the `ruler`.")
    ] = None,
    video: Annotated[str | None, _option("NAME", "Give --scale to this video alone.")] = None,
    image: Annotated[str | None, _option("NAME", "Give --scale to this image alone.")] = None,
) -> None:
    """Define what is measured on a data set, and show it."""
    stored = session.service.dataset(dataset)
    if video or image:
        return _scale_one(session, stored, plan, remove or (), video, image)
    plan.apply(stored, remove or ())
    now = _plan(stored)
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
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", dir_okay=False, help="A .csv file.", show_default="standard output"),
    ] = None,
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


def _plan(dataset: Dataset) -> dict[str, Any]:
    return dataset.api.call("GET", "datasets", dataset.name, "measurements")


def _measurement(kind: str, text: str) -> dict[str, Any]:
    name, equals, landmarks = text.partition("=")
    if not equals and kind != "centroid_size":
        raise Invalid(f"{text!r} has no name. Write the {kind} as NAME={text}.", code="bad_option")
    return {"name": name.strip(), "kind": kind, "landmarks": names_in(landmarks)}


def _ruler(text: str) -> dict[str, Any]:
    landmarks, _, length = text.rpartition("=")
    try:
        return {"landmarks": names_in(landmarks), "length": float(length)}
    except ValueError:
        raise Invalid(f"{text!r} is no ruler. Write it as A,B=10.", code="bad_option") from None


def names_in(text: str) -> list[str]:
    """A name that holds a comma is written in double quotes."""
    return [name.strip() for row in csv.reader(text.splitlines(), skipinitialspace=True) for name in row]
