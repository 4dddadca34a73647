"""Measures context models on the benchmark's data sets, and fills docs/benchmarks/contexts.md."""

import argparse
import json
import time
from pathlib import Path

from benchmarks.harness import merge_results, read_sets, use_one_core
from benchmarks.roots.default import measure_default, measure_hardships
from benchmarks.roots.page import write_page
from benchmarks.roots.paper import measure_paper
from benchmarks.roots.parts import LAID_PARTS, plain_views, read_parts

STRANGERS = 3  # images of each set that has no roots
SECTIONS = ("faces", "varied", "paper")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks.roots", description=__doc__)
    add = parser.add_argument
    add("data", type=Path)
    add("--sections", nargs="*", choices=SECTIONS, default=SECTIONS, help="none only rewrites the page")
    add("--parts", nargs="+", help='measure only these, as in "imm-faces eye"')
    add("--out", type=Path, default=Path(__file__).parents[2], help="gets benchmarks/results/ and docs/")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    use_one_core()
    results = arguments.out / "benchmarks/results/roots.json"
    sets = [(data, read_parts(data)) for data in read_sets(arguments.data)]
    parts = [part for _, own in sets for part in own if part.label in (arguments.parts or [part.label])]
    if not parts:
        raise SystemExit(f"{arguments.data} has none of the parts.")
    strangers = [example.load() for data, own in sets if not own for example in data.test[:STRANGERS]]
    for section in arguments.sections:
        for part in parts:
            if (part.data.name in LAID_PARTS) != (section == "varied"):
                continue
            start, views = time.process_time(), plain_views(part.data)
            if section == "paper":
                figures = measure_paper(part, views)
            else:
                model, figures = measure_default(part, views, direct=section == "varied")
                if section == "faces":
                    figures |= measure_hardships(part, model, views, strangers)
            merge_results(results, [section, part.label], figures)
            print(f"{section}: {part.label} took {time.process_time() - start:.0f} CPU s", flush=True)
    print(write_page(json.loads(results.read_text()), arguments.out / "docs"))


if __name__ == "__main__":
    main()
