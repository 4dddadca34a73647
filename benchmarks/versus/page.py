"""The manual's page, filled with the sections' tables."""

from pathlib import Path

from benchmarks.manual import fill_page
from benchmarks.versus import tables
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
}


def write_page(results: Figures, folder: Path) -> None:
    regular = {
        name: own for name, own in results.get("accuracy", {}).items() if name not in results["varied"]
    }
    made = {"moving": tables.moving(regular)}
    for section, makers in TABLES.items():
        for make in makers:
            made[make.__name__] = make(results[section]) if section in results else "Not measured."
    fill_page("benchmarks/landmarks.md", made, folder)
