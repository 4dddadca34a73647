"""What `detect` says of a batch that has ended."""

from pathlib import Path
from typing import Any

import typer

from app.cli.session import Session
from landmarkd import Batch, ImageResult

_IMAGES_NAMED = 5
_DOUBTFUL = 0.9


def show_batch(session: Session, batch: Batch, output: Path | None, all_points: bool) -> None:
    """Without `output`, standard output holds the results."""
    outcome = batch.outcome
    session.warn(*(failure["error"] for failure in outcome["failures"]))
    if session.as_json:
        results = {"output": str(output)} if output else {"items": [each.reply for each in batch]}
        session.show({"job": batch.job.id} | outcome | results)
        return
    lines = [_count(outcome), *_images_to_check(batch), *_hidden(outcome, all_points)]
    typer.echo("\n".join([*lines, f"Wrote {output}."] if output else lines), err=not output)


def _count(outcome: dict[str, Any]) -> str:
    found = "{model}@{version} found the object in {found:,} of {images:,} images".format(**outcome)
    return found + (f"; {outcome['failed']:,} could not be read." if outcome["failed"] else ".")


def _images_to_check(batch: Batch) -> list[str]:
    """Images with no answer come first in the service's order, and have no confidence to print."""
    unanswered = len(batch) - batch.outcome["found"]
    first = batch.least_confident(min(unanswered, 1000) + _IMAGES_NAMED)
    empty = [each.image for each in first if not each.objects and not each.error][:_IMAGES_NAMED]
    doubtful = [each for each in batch.least_confident(_IMAGES_NAMED, unanswered) if each.objects]
    lines = []
    if empty:
        more = unanswered - batch.outcome["failed"] - len(empty)
        names = ", ".join(empty) + f" and {more:,} more" * (more > 0)
        lines.append(f"Nothing was sure enough in {names}. --min-confidence 0 gives the best guess.")
    if doubtful:
        lines.append(f"Least confident: {', '.join(map(_with_confidence, doubtful))}")
    return lines


def _with_confidence(result: ImageResult) -> str:
    """A sure object may have a doubtful point."""
    points = (
        (confidence, name)
        for found in result.objects
        for confidence, name, visible in zip(found.confidences, found.names, found.visible, strict=True)
        if visible
    )
    lowest, name = min(points, default=(1, ""))
    point = f", {name} {lowest:.2f}" if lowest < _DOUBTFUL else ""
    return f"{result.image} ({min(found.confidence for found in result.objects):.2f}{point})"


def _hidden(outcome: dict[str, Any], all_points: bool) -> list[str]:
    if not (count := outcome.get("hidden")):
        return []
    fate = "written too" if all_points else "written as missing. --all-points writes them too"
    return [f"Points that are hidden or outside their image ({count:,}) are {fate}."]
