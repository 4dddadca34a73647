"""Models with no options beside a ResNet-50, on sets that each hold images/, train.csv and test.csv."""

import argparse
import json
from concurrent.futures import ProcessPoolExecutor, as_completed
from multiprocessing import get_context
from pathlib import Path

from benchmarks.harness import merge_results, read_sets
from benchmarks.projects import sections
from benchmarks.projects.page import write_page
from benchmarks.projects.wings import spread_wings
from runtime.process import configure_process
from runtime.settings import Settings

SECTIONS = {each.__name__: each for each in (sections.accuracy, sections.all_images, sections.rival)}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.projects", description=__doc__)
    add = parser.add_argument
    add("data", type=Path)
    add("--sets", nargs="+", help="measure only these")
    add("--sections", nargs="*", choices=SECTIONS, default=["accuracy"], help="none only rewrites the page")
    add("--jobs", type=int, default=1, help="sets at once; share the cores out with OMP_NUM_THREADS")
    add("--keep", type=Path, help="a folder for the models, which `benchmarks.candidates --cache` reads")
    add("--flies", type=Path, help="a folder with a clip of courting flies, for the spread wings")
    add("--seed", type=int, default=0)
    add("--out", type=Path, default=Path(__file__).parents[2], help="gets benchmarks/results/ and docs/")
    arguments = parser.parse_args()
    configure_process(Settings())
    sets, results = read_sets(arguments.data), arguments.out / "benchmarks/results/projects.json"

    def project(name: str) -> sections.Project:
        """Sets whose names share a word, such as two of faces, are not each other's strangers."""
        others = [data for data in sets if not set(data.name.split("-")) & set(name.split("-"))]
        return sections.Project(read_sets(arguments.data, [name])[0], others, arguments.seed, arguments.keep)

    with ProcessPoolExecutor(arguments.jobs, get_context("spawn")) as pool:
        runs = {
            pool.submit(SECTIONS[section], project(name)): [section, name]
            for section in arguments.sections
            for name in arguments.sets or [data.name for data in sets]
        }
        if arguments.flies:
            runs[pool.submit(spread_wings, arguments.flies, arguments.seed)] = ["wings"]
        for run in as_completed(runs):
            print(*runs[run], run.result(), flush=True)
            merge_results(results, runs[run], run.result())
    write_page(json.loads(results.read_text()), arguments.out / "docs")


if __name__ == "__main__":
    main()
