"""`landmarkd behaviour`."""

import re
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from app.cli.measurements import PlanOptions, names_in
from app.cli.options import Force
from app.cli.session import Options, Session, command, table_lines
from app.cli.video import Smooth
from landmarkd import Behaviour, Dataset, Error
from landmarkd.video import Tracks


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel="Zones and bouts", show_default=False)


class BehaviourOptions(Options):
    """Changes to a data set's behaviour plan. A zone or bout replaces the one of its name."""

    def __init__(
        self,
        bout: Annotated[
            list[str] | None,
            _option(
                "'NAME=A,B<135'", "While any of these measurements, `speed` or `nearest` is < or > a number."
            ),
        ] = None,
        shortest: Annotated[float, _option("SECONDS", "Drop those bouts that are shorter.")] = 0,
        bridge: Annotated[float, _option("SECONDS", "Join those bouts that are no further apart.")] = 0,
        zone: Annotated[
            list[str] | None,
            _option("NAME=X,Y,X,Y,...", "A polygon, or two corners of a rectangle, in pixels."),
        ] = None,
        centre: Annotated[
            str | None, _option("A,...", "The landmarks whose mean is the animal's place.")
        ] = None,
        heading: Annotated[str | None, _option("REAR,FRONT", "Two landmarks along the body.")] = None,
        remove: Annotated[list[str] | None, _option("NAME", "Drop a zone or a bout.")] = None,
    ) -> None:
        if (shortest or bridge) and not bout:
            raise Error("--shortest and --bridge are part of a bout. Give them with --bout.", "bad_option")
        self.bouts = [_bout(text) | {"shortest": shortest, "bridge": bridge} for text in bout or ()]
        self.zones, self.remove = list(map(_zone, zone or ())), remove or []
        given = {"centre": centre, "heading": heading}
        self.changes: dict[str, Any] = {
            key: names_in(text) for key, text in given.items() if text is not None
        }
        if heading == "":
            self.changes["heading"] = None
        elif heading and len(self.changes["heading"]) != 2:
            raise Error(f"{heading!r} is no heading. Give two landmarks, as tail,head.", "bad_option")

    def plan_for(self, dataset: Dataset, video: str | None) -> dict[str, Any] | None:
        """None if nothing is to change. With `video`, the zones are that one's alone."""
        if not (self.bouts or self.zones or self.remove or self.changes):
            return None
        plan = dataset.behaviour_plan()
        videos = dataset.api.call("GET", "datasets", dataset.name, "videos")
        digest = next((each["digest"] for each in videos if each["name"] == video), video)
        own = [zone for zone in plan["zones"] if digest in (None, zone["video"])]
        if unknown := set(self.remove) - {each["name"] for each in own + plan["bouts"]}:
            raise Error(
                f"{video or dataset.name} has no zone or bout {min(unknown)!r} of its own.",
                "unknown_measurement",
            )
        for key, new in (("zones", [zone | {"video": digest} for zone in self.zones]), ("bouts", self.bouts)):
            replaced = {(each["name"], each.get("video")) for each in new}
            plan[key] = [
                each
                for each in plan[key]
                if (each["name"], each.get("video")) not in replaced
                and not (each["name"] in self.remove and each in own + plan["bouts"])
            ] + new
        return plan | self.changes


@command
def behaviour(
    session: Session,
    dataset: Annotated[str, typer.Argument(help="A data set whose videos were tracked (detect --dataset).")],
    measurements: PlanOptions,
    options: BehaviourOptions,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", dir_okay=False, help="A .csv file, or .svg for the paths."),
    ] = None,
    format: Annotated[
        Literal["summary", "bouts", "distances", "frames", "paths"] | None,
        typer.Option(help="Which table, or the plot.", show_default="summary"),
    ] = None,
    video: Annotated[
        str | None, typer.Option(help="Only this video. New zones and --scale are its own.")
    ] = None,
    name: Annotated[
        list[str] | None, typer.Option(metavar="TRACK=NAME", help="Name an animal, as in 1=male.")
    ] = None,
    smooth: Smooth = None,
    corrected: Annotated[bool, typer.Option("--corrected", help="Use the labels of marked frames.")] = False,
    force: Force = False,
) -> None:
    """Speed, distance, time in zones and bouts, for each individual. The data set keeps what is defined."""
    stored = session.service.dataset(dataset)
    plan = options.plan_for(stored, video)
    if name:
        _name_tracks(session, stored, video, name)
    if video:
        measurements.apply_to_videos(stored, [video])
    else:
        measurements.apply(stored)
    if plan:
        stored.set_behaviour_plan(plan)
    found = stored.behaviour(video=video, smooth=smooth, corrected=corrected)
    if output:
        found.export(output, format, force=force)
        session.show({"output": str(output)}, f"Wrote {output}.")
    elif format and not session.as_json:
        found.write(sys.stdout.buffer, format)
    else:
        session.show(found.reply, *_overview(found))


def _name_tracks(session: Session, dataset: Dataset, video: str | None, texts: list[str]) -> None:
    if wrong := [text for text in texts if not re.match(r"\d{1,6}=", text)]:
        raise Error(f"{wrong[0]!r} names no track. Write it as 1=male.", "bad_option")
    first, *others = session.api.call("GET", "datasets", dataset.name, "behaviour", params={"video": video})[
        "videos"
    ]
    if others:
        raise Error("Each video numbers its tracks afresh. Give --name with --video.", "bad_option")
    tracks = Tracks(session.service.job(first["job"]), first["digest"])
    now = dict(enumerate(tracks.individuals, 1))
    wanted = {int(track): name.strip() for track, _, name in (text.partition("=") for text in texts)}
    if unknown := wanted.keys() - {each["track"] for each in tracks.identities()["tracks"]}:
        raise Error(f"{first['video']} has no track {min(unknown)}.", "unknown_track")
    names = [name for name in (now | wanted).values() if name]
    if twice := [name for name in names if names.count(name) > 1]:
        raise Error(f"Two tracks would be {twice[0]}. Give each its own --name.", "name_taken")
    changed = {track: name for track, name in wanted.items() if (now.get(track) or "") != name}
    for track in (track for track in changed if now.get(track) in changed.values()):
        tracks.name(track, "")  # so that two can exchange their names
    for track, name in changed.items():
        tracks.name(track, name)


def _overview(found: Behaviour) -> list[str]:
    """A column for each individual, since there are many figures."""
    lines = []
    for video in dict.fromkeys(row["video"] for row in found.summary):
        rows = [row for row in found.summary if row["video"] == video]
        titles = [video, *(row.get("individual") or f"track {row.get('track', '')}" for row in rows)]
        keys = [key for key in rows[0] if key not in ("video", "track", "individual")]
        cells = [
            [key, *(f"{row[key]:.6g}" if isinstance(row[key], float) else row[key] for row in rows)]
            for key in keys
        ]
        lines += [*table_lines(titles, cells), ""]
    return lines[:-1]


def _bout(text: str) -> dict[str, Any]:
    match = re.fullmatch(r"([^=]+)=([^<>]+)([<>])(.+)", text)
    try:
        name, of, sign, number = match.groups() if match else ()
        return {"name": name.strip(), "of": names_in(of), {">": "above", "<": "below"}[sign]: float(number)}
    except ValueError:
        raise Error(
            f"{text!r} is no bout. Write it in quotes, as 'running=speed>20'.", "bad_option"
        ) from None


def _zone(text: str) -> dict[str, Any]:
    name, _, numbers = text.partition("=")
    try:
        values = list(map(float, numbers.split(",")))
        corners = list(zip(values[::2], values[1::2], strict=True))
    except ValueError:
        raise Error(f"{text!r} is no zone. Write it as nest=0,0,200,150.", "bad_option") from None
    if len(corners) == 2:
        (left, top), (right, bottom) = corners
        corners = [(left, top), (right, top), (right, bottom), (left, bottom)]
    return {"name": name.strip(), "corners": corners}
