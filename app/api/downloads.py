"""A resolved table as a file to download."""

from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import PurePosixPath
from typing import Annotated

from fastapi import Depends, Query, Response

from app.api.transfers import export_response
from store.exports.formats import ExportFormat
from store.exports.writers import WRITERS
from store.jobs.records import Job
from store.results.table import Table, Unscaled

UNSCALED = "For TPS, if only some images have a scale: refuse, omit the others, or write no scale (`pixels`)."


@dataclass(frozen=True)
class FileChoices:
    unscaled: Annotated[Unscaled, Query(description=UNSCALED)] = "refuse"
    reflect: Annotated[bool | None, Query(description="For geomorph: as for the shapes.")] = None
    slide: Annotated[bool, Query(description="For geomorph: its script slides the curves' points.")] = True

    def applied_to(self, table: Table) -> Table:
        return replace(table, **asdict(self))


FileChoicesDep = Annotated[FileChoices, Depends()]


def table_response(name: str, format: ExportFormat, table: Table) -> Response:
    return export_response(name, format, partial(WRITERS[format].write, table))


def result_name(job: Job, video: str | None = None) -> str:
    """Says what was searched, and by which version of which model."""
    searched = "-".join(PurePosixPath(video).with_suffix("").parts) if video else job.dataset
    return f"{searched}-{job.model}-v{job.version}"
