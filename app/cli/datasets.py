"""`landmarkd datasets`."""

from typing import Annotated, Any, Literal

import typer

from app.cli.measure import measure, shapes
from app.cli.options import Output, Paths, ReadingOptions
from app.cli.session import Session, command
from landmarkd import NotFound


@command
def list_all(session: Session) -> None:
    """List the data sets."""
    summaries = session.api.call("GET", "datasets")
    _show(session, summaries, summaries)


@command
def add(
    session: Session,
    dataset: str,
    paths: Paths = None,
    *,
    frames: Annotated[
        int | None,
        typer.Option(help="To take from each video.", show_default="its marked frames, or else 20 to mark"),
    ] = None,
    stacks: Annotated[
        Literal["videos", "images"] | None,
        typer.Option(
            help="What TIFFs of many pages are.", show_default="videos, unless with stills or labels"
        ),
    ] = None,
    split: Annotated[
        bool, typer.Option("--split", help="Make a set of each kind of object, named DATASET-KIND.")
    ] = False,
    labels: ReadingOptions,
) -> None:
    """Create or extend a data set."""
    stored, reading = (
        session.service.dataset(dataset),
        vars(labels.reading) | {"frames": frames, "stacks": stacks},
    )
    if split:
        summaries = [each.summary() for each in stored.split(*paths or [], **reading)]
        _show(session, summaries, summaries)
    else:
        summary = stored.add(*paths or [], **reading)
        _show(session, summary, [summary])


@command
def export(session: Session, dataset: str, output: Output) -> None:
    """Save a data set's labels, in any format."""
    stored = session.service.dataset(dataset)
    session.warn(*stored.summary()["warnings"])
    output.save(session, "labels", stored.write)


@command
def delete(session: Session, dataset: str) -> None:
    """Delete a data set. Models trained on it stay."""
    session.service.dataset(dataset).delete()
    session.show({"deleted": dataset}, f"Deleted {dataset}.")


@command
def restore(session: Session, dataset: str) -> None:
    """Bring back a deleted data set that had labels made by hand."""
    deleted = [each for each in session.api.call("GET", "deleted-datasets") if each["name"] == dataset]
    if not deleted:
        detail = (
            f"No deleted data set {dataset!r} is kept. Only those with hand-made labels are, for 30 days."
        )
        raise NotFound(detail, "unknown_dataset", 404)
    latest = max(deleted, key=lambda each: each["deleted_at"])
    summary = session.api.call("POST", "deleted-datasets", latest["id"], "restore")
    _show(session, summary, [summary])


@command
def changes(session: Session, dataset: str, limit: int = 20) -> None:
    """List what has set, replaced or deleted labels, newest first."""
    listed = session.service.dataset(dataset).changes(limit)
    rows = [(each["id"], each["at"][:16], each["summary"] + " (undone)" * each["undone"]) for each in listed]
    session.show_table(listed, ("change", "time (UTC)", "what"), rows)


@command
def undo(
    session: Session,
    dataset: str,
    change: Annotated[int, typer.Argument(help="As `datasets changes` lists it.")],
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Even where labels have changed again since.")
    ] = False,
) -> None:
    """Take back one change to a data set's labels."""
    undone = session.service.dataset(dataset).undo(change, overwrite)
    if kept := undone["kept"]:
        session.warn(f"Images that have changed again were left alone ({len(kept):,}), such as {kept[0]}.")
    redo = f"Undone. To redo it, undo change {undone['change']}."
    session.show(undone, redo if undone["change"] else "Nothing has changed.")


COMMANDS = {
    "list": list_all,
    "add": add,
    "export": export,
    "measure": measure,
    "shapes": shapes,
    "changes": changes,
    "undo": undo,
    "delete": delete,
    "restore": restore,
}


def _show(session: Session, outcome: Any, summaries: list[dict[str, Any]]) -> None:
    rows = [(each["name"], each["images"], each["annotated"], len(each["landmarks"])) for each in summaries]
    session.show_table(outcome, ("name", "images", "annotated", "landmarks"), rows)
