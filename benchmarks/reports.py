"""Whether reports tell the truth: the shape that predictions keep, and what twice the labels buy."""

import argparse
import json
from pathlib import Path
from typing import Any

from app.demo.fish import NAMES
from app.demo.samples import fish_examples
from benchmarks.harness import TRAINING_ROWS, DataSet, merge_results, read_sets, use_one_core
from benchmarks.manual import fill_page
from benchmarks.versus.tables import table
from models.evaluation import evaluate
from models.landmarks.options import LandmarkOptions
from models.landmarks.training.train import train_landmarks

ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "benchmarks/results/reports.json"
TEST_FISH = range(1000, 1200)


class _Detector:
    """Hides a model's candidates, which an evaluation would take long over."""

    def __init__(self, model: Any) -> None:
        self.names, self.detect = model.names, model.detect


def shape_kept(features: str, first_seed: int) -> dict[str, Any]:
    training = fish_examples(range(first_seed, first_seed + TRAINING_ROWS))
    model, _ = train_landmarks(training, NAMES, LandmarkOptions(features=features))
    report = evaluate(_Detector(model), fish_examples(TEST_FISH), NAMES)
    return report.shape.model_dump() | {"error": report.errors.mean.pixels}


def gain_of_labels(data: DataSet, features: str) -> dict[str, Any]:
    options = LandmarkOptions(features=features)
    (few, report), (more, _) = (
        train_landmarks(data.train[:rows], data.names, options)
        for rows in (TRAINING_ROWS // 2, TRAINING_ROWS)
    )
    before, after = (evaluate(_Detector(model), data.test, data.names) for model in (few, more))
    return {
        "estimated": report.more_labels and report.more_labels.gain,
        "measured": 1 - after.error.percent_of_span / before.error.percent_of_span,
        "variance_kept": after.shape and after.shape.variance_kept,
        "slope": after.shape and after.shape.slope,
    }


def tables(results: dict[str, Any]) -> dict[str, str]:
    fish = [
        (
            features,
            f"{seed} to {int(seed) + TRAINING_ROWS - 1}",
            f["error"],
            f"{f['variance_kept']:.0%}",
            *(f"{each['slope']:.3f}" for each in f["components"]),
        )
        for features, runs in results["fish"].items()
        for seed, f in runs.items()
    ]
    sets = [
        (
            name,
            features,
            f["estimated"] and "{:.0%} to {:.0%}".format(*f["estimated"]),
            f"{f['measured']:.0%}",
            f["variance_kept"] and f"{f['variance_kept']:.0%}",
            f["slope"],
        )
        for features, runs in results.get("sets", {}).items()
        for name, f in runs.items()
    ]
    return {
        "fish": table(
            "Features, Training fish, Mean error (px), Variance kept, Slope of PC1, PC2, PC3", fish
        ),
        "sets": table("Set, Features, Estimated gain, Measured gain, Variance kept, Slope", sets),
    }


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.reports", description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="a folder of data sets; without it, only the fish")
    parser.add_argument("--sets", nargs="*", help="of those; each must have one object an image")
    parser.add_argument("--features", default="gradient")
    parser.add_argument(
        "--seeds", nargs="*", type=int, default=[0, 100, 200], help="of each first training fish"
    )
    arguments = parser.parse_args()
    use_one_core()
    for seed in arguments.seeds:
        merge_results(RESULTS, ["fish", arguments.features, str(seed)], shape_kept(arguments.features, seed))
    for data in read_sets(arguments.data, arguments.sets) if arguments.data else ():
        merge_results(
            RESULTS, ["sets", arguments.features, data.name], gain_of_labels(data, arguments.features)
        )
    made = tables(json.loads(RESULTS.read_text()))
    fill_page("benchmarks/reports.md", made, ROOT / "docs")
    print(*made.values(), sep="\n\n")


if __name__ == "__main__":
    main()
