"""`landmarkd calibrate`, `landmarkd triangulate` and `landmarkd rigs`."""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from app.cli.measurements import MeasurementOptions
from app.cli.options import CsvFile, Force
from app.cli.session import Exit, Session, command, table_lines
from app.cli.video import Smooth
from landmarkd import Error
from landmarkd.outputs import check_replaceable, choose_format

_Toml = Annotated[
    Path | None, typer.Option("--output", "-o", dir_okay=False, help="Anipose's calibration.toml.")
]
_RigRef = Annotated[str, typer.Argument(help="arena, arena@3 or arena@production.")]


@command
def calibrate(
    session: Session,
    folder: Annotated[
        Path, typer.Argument(exists=True, help="With a subfolder of pictures, or a video, for each camera.")
    ],
    board: Annotated[
        Path | None,
        typer.Option(dir_okay=False, help="Describes the board.", show_default="FOLDER/board.toml"),
    ] = None,
    output: _Toml = None,
    rig: Annotated[str | None, typer.Option(help="Keep it as a new version of this rig.")] = None,
    unit: Annotated[str | None, typer.Option(help="Of the board's lengths, such as mm.")] = None,
    force: Force = False,
) -> None:
    """Calibrate several cameras from pictures or videos of a ChArUco board or a chessboard."""
    if output := output or (None if rig else Path("calibration.toml")):
        check_replaceable(output, "results", force)
    made = session.service.calibrate(folder, board or folder / "board.toml", rig=rig, unit=unit)
    if output:
        made.export(output, force=force)
    report = made.report or {}
    rows = [
        (each["name"], each["boards"], each["used"], f"{each['error']:.2f}") for each in report["cameras"]
    ]
    session.show(
        report | {"job": made.job, "rig": made.ref, "output": output and str(output)},
        *table_lines(("camera", "boards found", "used", "error (px)"), rows),
        *[f"Kept as {made.ref}."] * bool(rig),
        *[f"Wrote {output}."] * bool(output),
    )


@command
def triangulate(
    session: Session,
    rig: Annotated[str, typer.Argument(help="A calibration.toml, or a stored rig.")],
    views: Annotated[
        list[str], typer.Argument(metavar="CAMERA=FILE...", help="Each camera's tracks or labels, or job:ID.")
    ],
    measuring: MeasurementOptions,
    output: CsvFile = None,
    chosen: Annotated[
        Literal["csv", "anipose", "measurements"] | None, typer.Option("--format", show_default="csv")
    ] = None,
    model: Annotated[
        str | None, typer.Option("--model", "-m", help="Tracks the files that are videos.")
    ] = None,
    smooth: Smooth = None,
    steady: Annotated[
        bool, typer.Option("--steady", help="Keep the skeleton's lines at one length.")
    ] = False,
    limb: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Keep this limb at one length.")
    ] = None,
    lag: Annotated[
        list[str] | None, typer.Option(metavar="CAMERA=N", help="Its frame N shows the others' frame 0.")
    ] = None,
    rate: Annotated[float | None, typer.Option(help="Frames a second, for tracks without times.")] = None,
    min_confidence: Annotated[float | None, typer.Option(help="Points below it count as not seen.")] = None,
    force: Force = False,
) -> None:
    """Make points in space of what two or more calibrated cameras saw."""
    format = chosen or ("measurements" if measuring.measurements else "csv")
    if output:
        choose_format(output, "csv")
        check_replaceable(output, "results", force)
    lags = {camera: _whole(text) for camera, text in _by_camera(lag or [], "N").items()}
    sources = {camera: _view(text) for camera, text in _by_camera(views, "FILE").items()}
    points = session.service.triangulate(
        rig, sources, model=model, lags=lags, rate=rate, min_confidence=min_confidence
    )
    outcome = points.outcome
    query: dict[str, Any] = {"smooth": smooth, "steady": steady, "limb": limb}
    query["measurements"] = measuring.measurements
    targets: dict[int | None, Path] = {None: output} if output else {}
    if output and format == "anipose" and len(outcome["tracks"]) > 1:  # its file holds one animal
        targets = {track: output.with_stem(f"{output.stem}-{track}") for track in outcome["tracks"]}
    for track, target in targets.items():
        points.export(target, format, force=force, track=track, **query)
    if session.as_json:
        session.show(outcome | {"job": points.job.id, "files": list(map(str, targets.values()))})
    else:
        if not output:
            points.write(sys.stdout.buffer, format, **query)
        typer.echo(
            "\n".join(_summary(outcome) + [f"Wrote {each}." for each in targets.values()]), err=not output
        )
    if any(camera["left_out"] for camera in outcome["cameras"]):
        raise typer.Exit(Exit.SOME_IMAGES_FAILED)


def _by_camera(texts: list[str], what: str) -> dict[str, str]:
    pairs = {}
    for text in texts:
        camera, equals, value = text.partition("=")
        if not equals or camera in pairs:
            raise Error(
                f"{text!r} {'repeats a' if equals else 'names no'} camera. Write each once, as "
                f"CAMERA={what}.",
                "bad_option",
            )
        pairs[camera] = value
    return pairs


def _whole(text: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise Error(f"The lag {text!r} is not a whole number of frames.", "bad_option") from None


def _view(text: str) -> Any:
    """`job:ID/NAME` is one video of that job."""
    if not text.startswith("job:"):
        return Path(text)
    job, _, video = text.removeprefix("job:").partition("/")
    return {"job": job, "video": video or None}


def _summary(outcome: dict[str, Any]) -> list[str]:
    rows = [
        (each["name"], "left out", "", "")
        if each["left_out"]
        else (each["name"], each["error"], f"{each['dropped']:.1%}", each["lag"])
        for each in outcome["cameras"]
    ]
    unit = "the board's unit" if outcome["unit"] == "units" else outcome["unit"]
    return [
        f"Placed {outcome['points']:,} points in {outcome['frames']:,} frames, in {unit}. "
        f"Their median error is {outcome['error']} px.",
        *table_lines(("camera", "error (px)", "dropped", "lag"), rows),
    ]


@command
def list_all(session: Session) -> None:
    """List the rigs."""
    rigs = session.api.call("GET", "rigs")
    rows = [
        (
            *(
                rig["name"],
                rig["version"],
                ",".join(camera["name"] for camera in rig["cameras"]),
                rig["unit"],
            ),
            rig["report"] and rig["report"]["error"],
            ",".join(map(str, rig["versions"])),
        )
        for rig in rigs
    ]
    session.show_table(rigs, ("name", "version", "cameras", "unit", "error (px)", "versions"), rows)


@command
def export(session: Session, rig: _RigRef, output: _Toml = None, force: Force = False) -> None:
    """Save one version as a calibration.toml."""
    chosen, output = session.service.rig(rig), output or Path("calibration.toml")
    chosen.export(output, force=force)
    session.show({"rig": chosen.ref, "output": str(output)}, f"Wrote {chosen.ref} to {output}.")


@command
def import_(
    session: Session,
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
    rig: Annotated[str, typer.Option(help="The name to add it to.")],
) -> None:
    """Add a calibration.toml as a new version."""
    ref = session.service.import_rig(file, rig).ref
    session.show({"rig": ref}, f"Imported {ref}.")


@command
def promote(session: Session, rig: _RigRef, alias: str = "production") -> None:
    """Point an alias at a version. A rig's bare name means its production alias."""
    (chosen := session.service.rig(rig)).promote(alias)
    session.show({"rig": chosen.ref, "alias": alias}, f"The alias {alias} is now {chosen.ref}.")


@command
def delete(session: Session, rig: Annotated[str, typer.Argument(help="arena@3.")]) -> None:
    """Delete one version."""
    session.api.call("DELETE", "rigs", rig)
    session.show({"deleted": rig}, f"Deleted {rig}.")


COMMANDS = {"list": list_all, "promote": promote, "export": export, "import": import_, "delete": delete}
