"""Options that define measurements and scales."""

import csv
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from app.cli.session import Options
from landmarkd import Dataset
from runtime.errors import Invalid


def plan_option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel="What to measure", show_default=False)


class MeasurementOptions(Options):
    def __init__(
        self,
        distance: Annotated[list[str] | None, plan_option("NAME=A,B", "Between two landmarks.")] = None,
        path_length: Annotated[
            list[str] | None, plan_option("NAME=A,B,...", "Along several landmarks.")
        ] = None,
        angle: Annotated[list[str] | None, plan_option("NAME=A,B,C", "In degrees, at B.")] = None,
        ratio: Annotated[list[str] | None, plan_option("NAME=A,B,C,D", "The distance AB over CD.")] = None,
        area: Annotated[
            list[str] | None, plan_option("NAME=A,B,C,...", "Of the polygon, in this order.")
        ] = None,
        centroid_size: Annotated[
            list[str] | None, plan_option("NAME[=A,B,...]", "Of these landmarks, or all.")
        ] = None,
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


class PlanOptions(Options):
    """Changes to a data set's measurement plan. A measurement replaces the one of its name."""

    def __init__(
        self,
        measuring: MeasurementOptions,
        unit: Annotated[
            str | None, plan_option("UNIT", "To give lengths in, such as mm. Earlier scales are converted.")
        ] = None,
        file_unit: Annotated[
            str | None, plan_option("UNIT", "Of a TPS file's SCALE, if that is not the first --unit given.")
        ] = None,
        scale: Annotated[
            float | None, plan_option("NUMBER", "Units to a pixel, for images without a scale.")
        ] = None,
        ruler: Annotated[
            str | None, plan_option("A,B=LENGTH", "Two landmarks a known distance apart.")
        ] = None,
    ) -> None:
        self.measurements = measuring.measurements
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
        plan = plan_of(dataset)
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


def plan_of(dataset: Dataset) -> dict[str, Any]:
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
