"""Where the benchmarks of the service keep their figures: one JSON file, and a table each in the manual."""

import argparse
import re
from pathlib import Path

from benchmarks.harness import merge_results

PROJECT = Path(__file__).parents[1]
PAGE = "docs/benchmarks/service.md"


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--out", type=Path, default=PROJECT, help="gets benchmarks/results/ and docs/")
    return parser


def record(out: Path, section: str, figures: object, table: str) -> None:
    print(table, end="\n\n")
    merge_results(out / "benchmarks/results/service.json", [section], figures)
    between_marks = re.compile(rf"(?<=<!-- {section} -->\n).*?(?=<!-- end -->)", re.DOTALL)
    page = between_marks.sub(f"{table}\n", (PROJECT / PAGE).read_text())
    (out / PAGE).parent.mkdir(exist_ok=True)
    (out / PAGE).write_text(page)
