"""Filling the manual's tables, each of which lies between <!-- its name --> and <!-- end -->."""

import re
from collections.abc import Mapping
from pathlib import Path

MANUAL = Path(__file__).parents[1] / "docs"


def fill_page(name: str, tables: Mapping[str, str], folder: Path) -> None:
    """Write the manual's page into `folder`, with these tables in place of those that it has."""

    def filled(match: re.Match[str]) -> str:
        return f"<!-- {match[1]} -->\n{tables[match[1]]}\n<!-- end -->" if match[1] in tables else match[0]

    page = re.sub(r"<!-- (\w+) -->.*?<!-- end -->", filled, (MANUAL / name).read_text(), flags=re.DOTALL)
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(page)
