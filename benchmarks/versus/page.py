"""Filling the tables of the manual, each of which lies between <!-- its name --> and <!-- end -->."""

import re
from pathlib import Path

from benchmarks.versus import tables
from benchmarks.versus.targets import regular, targets
from benchmarks.versus.trial import Figures

MANUAL = Path(__file__).parents[2] / "docs"
PAGES = ("benchmarks.md", "candidates.md")
TABLES = {
    "accuracy": (tables.accuracy,),
    "learning": (tables.learning,),
    "speed": (tables.speed,),
    "size": (tables.photos, tables.large_training),
    "trust": (tables.rejection, tables.calibration, tables.report),
    "mirrors": (tables.mirrors,),
    "several": (tables.several,),
    "cover": (tables.cover,),
    "candidates": (tables.candidates,),
    "paper": (tables.paper,),
}


def write_pages(results: Figures, folder: Path) -> str:
    """Gives the table of aims."""
    made = {"targets": targets(results), "moving": tables.moving(regular(results, "accuracy"))}
    for section, makers in TABLES.items():
        made |= {make.__name__: make(results[section]) for make in makers if section in results}

    def filled(match: re.Match[str]) -> str:
        return f"<!-- {match[1]} -->\n{made.get(match[1], 'Not measured.')}\n<!-- end -->"

    for page in PAGES:
        text = (MANUAL / page).read_text()
        (folder / page).write_text(re.sub(r"<!-- (\w+) -->.*?<!-- end -->", filled, text, flags=re.DOTALL))
    return made["targets"]
