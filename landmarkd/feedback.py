"""Progress and warnings, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

Report = Callable[[float, str], None]  # the share that is done, and the stage

_SECONDS_BETWEEN_LINES = 5


@dataclass(frozen=True)
class Feedback:
    shows_progress: bool = True

    def warn(self, *warnings: str) -> None:
        for warning in warnings:
            print(f"Warning: {warning}", file=sys.stderr)

    @contextmanager
    def progress(self, title: str) -> Iterator[Report]:
        """A bar on a terminal. In a notebook or a log, a line for each stage and every few seconds."""
        if not self.shows_progress:
            yield lambda share, stage: None
        elif sys.stderr.isatty():
            with _bar(title) as report:
                yield report
        else:
            yield _lines(title)


@contextmanager
def _bar(title: str) -> Iterator[Report]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
    )
    with Progress(*columns, console=Console(stderr=True), transient=True) as bars:
        task = bars.add_task(title, total=1)
        yield lambda share, stage: bars.update(task, completed=share, description=stage or title)


def _lines(title: str) -> Report:
    shown_share, shown_stage, due = 0.0, "", time.monotonic() + _SECONDS_BETWEEN_LINES

    def report(share: float, stage: str) -> None:
        nonlocal shown_share, shown_stage, due
        if stage != shown_stage or (share > shown_share and time.monotonic() > due):
            shown_share, shown_stage, due = share, stage, time.monotonic() + _SECONDS_BETWEEN_LINES
            print(f"{share:4.0%} {stage or title}", file=sys.stderr, flush=True)

    return report
