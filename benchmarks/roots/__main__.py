"""Context models, on the data sets of a folder that have a roots.csv."""

import argparse
import json
import time
from pathlib import Path

from benchmarks.harness import TRAINING_ROWS, merge_results, read_sets, use_one_core
from benchmarks.roots.default import measure_default, measure_hardships
from benchmarks.roots.page import write_page
from benchmarks.roots.paper import measure_paper
from benchmarks.roots.parts import plain_views, read_parts
from models.geometry.pyramid import to_grey
from models.landmarks.options import LandmarkOptions
from models.landmarks.training.train import train_landmarks

STRANGERS = 5  # images of each set that has no roots


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks.roots", description=__doc__)
    add, sections = parser.add_argument, ["default", "paper", "dinov2"]
    add("data", type=Path)
    add("--sections", nargs="*", choices=sections, default=sections[:2], help="none only redraws")
    add("--parts", nargs="+", help='measure only these, as in "imm-faces eye"')
    add("--out", type=Path, default=Path(__file__).parents[2], help="gets benchmarks/results/ and docs/")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    use_one_core()
    sections, results = set(arguments.sections), arguments.out / "benchmarks/results/roots.json"
    sets = [(data, read_parts(data)) for data in read_sets(arguments.data)]
    if not any(parts for _, parts in sets):
        raise SystemExit(f"{arguments.data} has no */roots.csv.")
    strangers = [to_grey(e.load()) for data, parts in sets if not parts for e in data.test[:STRANGERS]]
    for data, parts in sets:
        parts = [part for part in parts if part.label in (arguments.parts or [part.label])]
        if parts and "default" in sections:
            landmarks, _ = train_landmarks(data.train[:TRAINING_ROWS], data.names, LandmarkOptions())
        for part in parts:
            start = time.process_time()
            if sections & {"default", "paper"}:
                views = plain_views(data, colour=False)
                model, figures = measure_default(part, views, None)
            if "default" in sections:
                figures |= measure_hardships(part, model, views, strangers, landmarks)
                merge_results(results, ["default", part.label], figures)
            if "paper" in sections:
                merge_results(results, ["paper", part.label], measure_paper(part, model, views))
            if "dinov2" in sections:
                _, figures = measure_default(part, plain_views(data, colour=True), "dinov2")
                merge_results(results, ["dinov2", part.label], figures)
            print(f"{part.label} took {time.process_time() - start:.0f} CPU s", flush=True)
    print(write_page(json.loads(results.read_text()), arguments.out / "docs"))


if __name__ == "__main__":
    main()
