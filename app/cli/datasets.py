"""`landmarkd datasets`."""

from typing import Any

from app.cli.files import FormatOption, Output, Paths, YAxisOption, export_to, find_files, upload
from app.cli.session import Session, command


@command
def list_all(session: Session) -> None:
    """List the data sets."""
    summaries = session.api.call("GET", "datasets")
    _show(session, summaries, summaries)


@command
def add(session: Session, dataset: str, paths: Paths = None, y_axis: YAxisOption = None) -> None:
    """Create or extend a data set."""
    summary = upload(session, dataset, find_files(paths or []), y_axis=y_axis)
    session.warn(*summary["warnings"])
    _show(session, summary, [summary])


@command
def export(session: Session, dataset: str, output: Output = None, chosen: FormatOption = None) -> None:
    """Save a data set's labels, in any format."""
    session.warn(*session.api.call("GET", "datasets", dataset)["warnings"])
    export_to(session, output, chosen, "datasets", dataset, "annotations")


@command
def delete(session: Session, dataset: str) -> None:
    """Delete a data set. Models trained on it stay."""
    session.api.call("DELETE", "datasets", dataset)
    session.show({"deleted": dataset}, f"Deleted {dataset}.")


COMMANDS = {"list": list_all, "add": add, "export": export, "delete": delete}


def _show(session: Session, outcome: Any, summaries: list[dict[str, Any]]) -> None:
    rows = [(each["name"], each["images"], each["annotated"], len(each["landmarks"])) for each in summaries]
    session.show_table(outcome, ("name", "images", "annotated", "landmarks"), rows)
