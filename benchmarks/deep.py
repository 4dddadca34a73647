"""The DINOv2 locator on varied objects, beside dlib and beside plain passes of the backbone."""

import argparse
import json
import time
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from benchmarks.harness import (
    TRAINING_ROWS,
    DataSet,
    best_guess,
    error_of,
    geometric_mean,
    mean_error,
    merge_results,
    posed,
    read_sets,
    take_turns,
    use_one_core,
)
from benchmarks.manual import fill_page
from benchmarks.rival import CACHE, SETTINGS, trained_dlib
from benchmarks.versus.scenes import mirrored
from benchmarks.versus.tables import percent, table
from benchmarks.versus.trial import Figures
from models.arrays import Image
from models.detection import DetectOptions
from models.features import dinov2
from models.features.backbones import DINOV2
from models.features.vision_transformer import VisionTransformer
from models.landmarks.model import LandmarkModel
from models.landmarks.options import LandmarkOptions
from models.landmarks.training.train import train_landmarks

STRANGERS_EACH = 4  # images from each of the other sets
PLAIN_PASSES = (336, 280)  # pixels


def measure(data: DataSet, others: Sequence[DataSet], cache: Path) -> Figures:
    rows, start = data.train[:TRAINING_ROWS], time.process_time()
    model, report = train_landmarks(rows, data.names, LandmarkOptions(features="dinov2"))
    seconds = time.process_time() - start
    rivals = [trained_dlib(rows, setting, cache) for setting in SETTINGS]
    images = [example.load() for example in data.test]
    guesses = [best_guess(model, image) for image in images]
    strangers = [example.load() for other in others for example in other.test[:STRANGERS_EACH]]
    start = time.process_time()
    rejected = [not model.detect(image, DetectOptions()) for image in strangers]
    empty_ms = 1000 * (time.process_time() - start) / len(strangers)
    return {
        "training_seconds": seconds,
        "reported": report.error and report.error.percent_of_span,
        "plain": mean_error(guesses, data.test),
        "posed": error_of(model, posed(data.test)),
        "mirrored": error_of(model, list(map(mirrored, data.test))) if model.handed else None,
        "dlib": min(mean_error(list(map(rival.points, images)), data.test) for rival in rivals),
        "found": np.mean([guess is not None and guess.confidence >= 0.5 for guess in guesses]),
        "rejected": np.mean(rejected),
        "ms": detection_times(model, images) | {"empty": empty_ms},
    }


def detection_times(model: LandmarkModel, images: Sequence[Image]) -> dict[str, float]:
    plain = VisionTransformer(DINOV2.weights(), [dinov2.LAYERS], in_integers=False)

    def two_passes(image: Image) -> None:
        for side in PLAIN_PASSES:
            plain.describe([cv2.resize(image, (side, side))])

    return take_turns(
        {"ours": lambda image: model.detect(image, DetectOptions()), "passes": two_passes}, images
    )


def tables(sets: Figures) -> dict[str, str]:
    errors = [
        (
            name,
            f["plain"],
            f["posed"],
            f["mirrored"],
            f["reported"],
            f["dlib"],
            f["plain"] / f["dlib"],
        )
        for name, f in sets.items()
    ]
    mean = ("geometric mean", *[None] * 5, geometric_mean([row[-1] for row in errors]))
    times = [
        (
            name,
            round(f["training_seconds"]),
            *(round(f["ms"][kind]) for kind in ("ours", "empty", "passes")),
            f["ms"]["ours"] / f["ms"]["passes"],
        )
        for name, f in sets.items()
    ]
    shares = [(name, percent(f["found"]), percent(f["rejected"])) for name, f in sets.items()]
    return {
        "errors": table("Set, Plain, Posed, Mirrored, Reported, dlib, Plain / dlib", [*errors, mean]),
        "shares": table("Set, Objects found, Other sets' images rejected", shares),
        "times": table(
            "Set, Training (s), Upright (ms), No object (ms), Two passes (ms), Upright / passes",
            times,
        ),
    }


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.deep", description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of data sets, as for python -m benchmarks")
    parser.add_argument("--sets", nargs="*", default=["cat-faces", "willow-duck", "willow-motorbike"])
    parser.add_argument("--cache", type=Path, default=CACHE, help="where dlib's models are kept once trained")
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1], help="gets results and docs")
    arguments = parser.parse_args()
    use_one_core()
    sets, results = read_sets(arguments.data), arguments.out / "benchmarks/results/deep.json"
    for data in read_sets(arguments.data, arguments.sets) if arguments.sets else ():
        others = [other for other in sets if other.name != data.name]
        merge_results(results, [data.name], measure(data, others, arguments.cache))
    made = tables(json.loads(results.read_text()))
    fill_page("benchmarks/dinov2.md", made, arguments.out / "docs")
    print(*made.values(), sep="\n\n")


if __name__ == "__main__":
    main()
