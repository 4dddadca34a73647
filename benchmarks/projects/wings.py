"""A rare pose: in how many frames of a clip a fly's spread wing is found."""

import csv
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from benchmarks.harness import read_rows
from benchmarks.projects.scores import best_guesses, by_image, error_of
from models.arrays import Floats
from models.detection import Detector
from models.examples import Example
from models.landmarks.options import LandmarkOptions
from models.landmarks.training.train import train_landmarks

SPREAD = 45.0  # degrees from the line of head and thorax


def spread_wings(folder: Path, seed: int) -> dict[str, float]:
    """`folder` holds images/, train.csv, clip.mp4 and tracks.csv."""
    names, rows = read_rows(folder / "train.csv")
    model, _ = train_landmarks(by_image(rows), names, LandmarkOptions(seed=seed), for_video=True)
    return score_wings(model, folder)


def score_wings(model: Detector, folder: Path) -> dict[str, float]:
    """Each frame is searched on its own, and each fly in it counts once."""
    pairs = [pair for frame in _frames(folder, model.names) for pair in best_guesses(model, [frame])]
    marked = np.array([is_spread(pair.truth, model.names) for pair in pairs])
    said = np.array([bool(pair.answer) and is_spread(pair.answer.points, model.names) for pair in pairs])
    return {
        "spread": int(marked.sum()),
        "found": said[marked].mean(),
        "false": said[~marked].mean(),
        "error": error_of(pairs),
    }


def is_spread(points: Floats, names: Sequence[str]) -> bool:
    head, thorax, *wings = (complex(*points[names.index(n)]) for n in ("head", "thorax", "wingL", "wingR"))
    return bool((np.abs(np.angle((np.array(wings) - thorax) / (thorax - head), deg=True)) > SPREAD).any())


def _frames(folder: Path, names: Sequence[str]) -> Iterator[Example]:
    flies = defaultdict(list)
    with (folder / "tracks.csv").open(newline="", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            flies[int(row["frame"])].append([[float(row[f"{n}_{a}"] or "nan") for a in "xy"] for n in names])
    video = cv2.VideoCapture(str(folder / "clip.mp4"))
    for frame in range(max(flies) + 1):
        image = video.read()[1]
        if frame in flies:
            yield Example(str(frame), "", np.array(flies[frame]), lambda image=image: image)
