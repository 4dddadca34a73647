"""The manual's pages, filled with the sections' tables."""

from pathlib import Path

from benchmarks.manual import fill_page
from benchmarks.versus import tables
from benchmarks.versus.targets import regular, targets
from benchmarks.versus.trial import Figures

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
        for make in makers:
            made[make.__name__] = make(results[section]) if section in results else "Not measured."
    for page in ("benchmarks/landmarks.md", "methods/candidates.md"):
        fill_page(page, made, folder)
    return made["targets"]
