"""A batch that has ended, as the `detect` command reads it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import IO, Any, Literal

from app.cli.files import Format
from app.cli.running import run
from app.cli.session import Session

Result = dict[str, Any]  # of one image
_PAGE = 256


@dataclass(frozen=True)
class Batch:
    outcome: dict[str, Any]  # a detect job's result
    export: Callable[[IO[bytes], Format], None]
    page: Callable[[Literal["confidence", "name"], int, int], list[Result]]  # from an offset, up to a limit

    def by_name(self) -> Iterator[Result]:
        for offset in range(0, self.outcome["images"], _PAGE):
            yield from self.page("name", offset, _PAGE)


def run_batch(session: Session, dataset: str, model: str, options: dict[str, Any]) -> Batch:
    job = run(session, "detect", dataset, model, options)
    results = "jobs", job["id"], "results"

    def page(order: str, offset: int, limit: int) -> list[Result]:
        query = {"order": order, "offset": offset, "limit": limit}
        return session.api.call("GET", *results, params=query)["items"]

    return Batch(
        {"job": job["id"], **job["result"]},
        lambda file, kind: session.api.download(file, *results, format=kind),
        page,
    )
