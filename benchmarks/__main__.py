"""Landmark models beside dlib, on a folder of data sets that each hold images/, train.csv and test.csv."""

import argparse
import json
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.harness import DataSet, merge_results, read_sets, use_one_core
from benchmarks.rival import CACHE
from benchmarks.versus import accuracy, hardship, size, speed, trust
from benchmarks.versus.page import write_page
from benchmarks.versus.plots import draw_plots
from benchmarks.versus.trial import Figures, Trial

SECTIONS: dict[str, Callable[[Trial], Figures]] = {
    section.__name__: section
    for section in (
        accuracy.accuracy,
        accuracy.learning,
        speed.speed,
        trust.trust,
        hardship.mirrors,
        hardship.several,
        hardship.cover,
        size.size,
    )
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m benchmarks", description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("data", type=Path)
    add("--sets", nargs="+", help="measure only these; left out, all with one object to an image")
    add("--sections", nargs="*", choices=SECTIONS, default=list(SECTIONS), help="none only redraws")
    add("--varied", nargs="*", default=["cat-faces", "willow-duck", "willow-motorbike"], help="not in means")
    add("--alike", nargs="*", default=["imm-faces", "london-faces"], help="sets of one category")
    add("--cache", type=Path, default=CACHE, help="where dlib's models are kept once trained")
    add("--out", type=Path, default=Path(__file__).parents[1], help="gets benchmarks/results/ and docs/")
    return parser.parse_args()


def sections_for(name: str, first_regular: bool, arguments: argparse.Namespace) -> list[str]:
    special = {"accuracy": True, "size": first_regular}
    return [section for section in arguments.sections if special.get(section, name not in arguments.varied)]


def other_categories(data: DataSet, sets: list[DataSet], alike: list[str]) -> list[DataSet]:
    own = alike if data.name in alike else [data.name]
    return [other for other in sets if other.name not in own]


def main() -> None:
    arguments = parse_arguments()
    use_one_core()
    sets, results = read_sets(arguments.data), arguments.out / "benchmarks/results/landmarks.json"
    sets = [data for data in sets if len({row.name for row in data.train}) == len(data.train)]
    names = [data.name for data in sets]
    if unknown := set(arguments.sets or ()) - set(names) or not sets:
        raise SystemExit(f"{arguments.data} has no {'/'.join(unknown) if sets else '*'}/train.csv.")
    regular = [name for name in names if name not in arguments.varied]
    merge_results(results, ["varied"], arguments.varied)
    for data in sets:
        if data.name in (arguments.sets or names):
            trial = Trial(data, other_categories(data, sets, arguments.alike), arguments.cache)
            for section in sections_for(data.name, data.name in regular[:1], arguments):
                start = time.perf_counter()
                merge_results(results, [section, data.name], SECTIONS[section](trial))
                print(f"{data.name}: {section} took {time.perf_counter() - start:.0f} s", flush=True)
    figures = json.loads(results.read_text())
    draw_plots(figures, arguments.out / "docs/images")
    write_page(figures, arguments.out / "docs")


if __name__ == "__main__":
    main()
