"""Filling the manual's tables, each of which lies between <!-- its name --> and <!-- end -->."""

import re
from collections.abc import Mapping
from pathlib import Path

MANUAL = Path(__file__).parents[1] / "docs"
_TABLE = re.compile(r"<!-- (\w+) -->.*?<!-- end -->", re.DOTALL)


def fill_page(name: str, tables: Mapping[str, str], folder: Path) -> None:
    """Write the manual's page into `folder`, with these tables in place of those that it has."""

    def filled(match: re.Match[str]) -> str:
        return f"<!-- {match[1]} -->\n{tables[match[1]]}\n<!-- end -->" if match[1] in tables else match[0]

    page = (MANUAL / name).read_text()
    if absent := tables.keys() - set(_TABLE.findall(page)):
        raise LookupError(f"{name} has no <!-- {min(absent)} --> and <!-- end --> to put that table between.")
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(_TABLE.sub(filled, page))
