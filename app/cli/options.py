"""Options that several commands share."""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import IO, Annotated, Literal

import typer

from app.cli.session import Options, Session
from landmarkd import Error
from landmarkd.outputs import Kind, choose_format, saving
from landmarkd.uploads import Reading
from store.exports.formats import ExportFormat

_LABELS = "Reading labels"

Ref = Annotated[str, typer.Argument(help="wing, wing@3 or wing@production.")]
Paths = Annotated[
    list[Path] | None,
    typer.Argument(exists=True, help="Folders, images, label files or ZIPs.", show_default=False),
]
DatasetOption = Annotated[
    str | None, typer.Option("--dataset", help="Use this stored data set, and keep any files given in it.")
]
CsvFile = Annotated[
    Path | None,
    typer.Option("--output", "-o", dir_okay=False, help="A .csv file.", show_default="standard output"),
]
Force = Annotated[bool, typer.Option("--force", help="Replace a file that landmarkd did not write.")]
AllPoints = Annotated[
    bool, typer.Option("--all-points", help="Also write points that are hidden or outside the image.")
]


class ReadingOptions(Options):
    """How label files are read."""

    def __init__(
        self,
        y_axis: Annotated[
            Literal["up", "down"] | None,
            typer.Option(help="Which way y runs in a CSV of X1,Y1 columns.", rich_help_panel=_LABELS),
        ] = None,
        overwrite: Annotated[
            bool,
            typer.Option(
                "--overwrite", help="Replace labels that were edited by hand.", rich_help_panel=_LABELS
            ),
        ] = False,
        ignore_exif: Annotated[
            bool | None,
            typer.Option(
                "--ignore-exif",
                help="They were placed on photos not turned upright, as in geomorph.",
                rich_help_panel=_LABELS,
            ),
        ] = None,
        semilandmarks: Annotated[
            int | None,
            typer.Option(help="How many points to space along each curve.", rich_help_panel=_LABELS),
        ] = None,
        landmark_order: Annotated[
            str | None,
            typer.Option(
                help="After a reorder, the order that they follow: present, or a number from the refusal.",
                rich_help_panel=_LABELS,
            ),
        ] = None,
        kind: Annotated[
            list[str] | None,
            typer.Option(
                help="The class or skeleton to read, of several. Repeat it to read some as one.",
                rich_help_panel=_LABELS,
            ),
        ] = None,
    ) -> None:
        self.reading = Reading(y_axis, overwrite, ignore_exif, semilandmarks, landmark_order, kind=kind)


class Output(Options):
    """Where labels or results go, and in which format."""

    def __init__(
        self,
        output: Annotated[
            str | None,
            typer.Option(
                "--output",
                "-o",
                metavar="PATH",
                help="A .csv, .tps, .json (COCO), .xml (dlib), .zip (YOLO), .slp, .h5 (DeepLabCut) or .nwb "
                "file. For videos, also a FOLDER/.",
                show_default="standard output",
            ),
        ] = None,
        chosen: Annotated[
            ExportFormat | None, typer.Option("--format", help="Whatever the file's extension.")
        ] = None,
        unscaled: Annotated[
            Literal["omit", "pixels"] | None,
            typer.Option(help="For TPS, if some images lack a scale: omit them, or write no scale."),
        ] = None,
        reflect: Annotated[
            bool | None,
            typer.Option(
                help="For geomorph: mirror the objects of the rarer hand.",
                show_default="if there are two hands",
            ),
        ] = None,
        slide: Annotated[
            bool | None, typer.Option(help="For geomorph: slide the curves' points.", show_default="slide")
        ] = None,
        force: Force = False,
    ) -> None:
        self.path = Path(output) if output else None
        self.is_folder = bool(output and (output.endswith("/") or Path(output).is_dir()))
        self.format = choose_format(None if self.is_folder else self.path, chosen)
        self.choices = {"unscaled": unscaled, "reflect": reflect, "slide": slide}
        self.force = force

    def open(self, kind: Kind) -> AbstractContextManager[IO[bytes]]:
        if self.is_folder:
            raise Error(
                f"{self.path} is a folder, which only the tracks of videos go into. Name a file.", "bad_path"
            )
        return saving(self.path, kind, self.force) if self.path else nullcontext(sys.stdout.buffer)

    def save(self, session: Session, kind: Kind, write: Callable[..., None]) -> None:
        """All that an export does. `write` is given the file, the format and the `choices`."""
        with self.open(kind) as file:
            write(file, self.format, **self.choices)
        if self.path:
            session.show({"output": str(self.path), "format": self.format}, f"Wrote {self.path}.")
