"""`landmarkd datasets`."""

from typing import Any

from app.cli.options import Output, Paths, ReadingOptions
from app.cli.session import Session, command


@command
def list_all(session: Session) -> None:
    """List the data sets."""
    summaries = session.api.call("GET", "datasets")
    _show(session, summaries, summaries)


@command
def add(session: Session, dataset: str, paths: Paths = None, *, labels: ReadingOptions) -> None:
    """Create or extend a data set."""
    summary = session.service.dataset(dataset).add(*paths or [], **vars(labels.reading))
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


COMMANDS = {"list": list_all, "add": add, "export": export, "delete": delete}


def _show(session: Session, outcome: Any, summaries: list[dict[str, Any]]) -> None:
    rows = [(each["name"], each["images"], each["annotated"], len(each["landmarks"])) for each in summaries]
    session.show_table(outcome, ("name", "images", "annotated", "landmarks"), rows)
