"""Where the benchmarks of the service keep their figures: one JSON file, and a table each in the manual."""

import argparse
from pathlib import Path

from benchmarks.harness import merge_results
from benchmarks.manual import fill_page

PROJECT = Path(__file__).parents[1]
PAGE = "benchmarks/service.md"


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--out", type=Path, default=PROJECT, help="gets benchmarks/results/ and docs/")
    return parser


def record(out: Path, section: str, figures: object, table: str) -> None:
    print(table, end="\n\n")
    merge_results(out / "benchmarks/results/service.json", [section], figures)
    fill_page(PAGE, {section: table}, out / "docs")
