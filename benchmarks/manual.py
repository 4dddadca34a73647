"""The manual's tables, each of which lies between <!-- its name --> and <!-- end -->."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from benchmarks.run import PROJECT

NOT_MEASURED = "Not measured."
_TABLE = re.compile(r"<!-- (\w+) -->.*?<!-- end -->", re.DOTALL)


def fill_page(name: str, tables: Mapping[str, str], folder: Path) -> None:
    """Write the project's page into `folder`, with these tables in place of all that it has."""
    page = (PROJECT / name).read_text()
    if unmatched := tables.keys() ^ set(_TABLE.findall(page)):
        raise LookupError(f"{name} needs both a table {min(unmatched)} and markers to put it between.")
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(_TABLE.sub(lambda m: f"<!-- {m[1]} -->\n{tables[m[1]]}\n<!-- end -->", page))


def table(header: str, rows: Iterable[Sequence[object]]) -> str:
    """The header's titles are parted by " | "."""
    if not (rows := list(rows)):
        return NOT_MEASURED
    lines = [titles := header.split(" | "), ["---"] * len(titles), *rows]
    return "\n".join("| " + " | ".join(map(_cell, line)) + " |" for line in lines)


def percent(share: float | None) -> str | None:
    return None if share is None else f"{100 * share:.1f}%".replace(".0%", "%")


def ratio(above: float | None, below: float | None) -> float | None:
    return above / below if above and below else None


def whole(number: float | None) -> str | None:
    return None if number is None else f"{number:,.0f}"


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else f"{value:.2f}" if isinstance(value, float) else str(value)
