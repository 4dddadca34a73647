"""Sets of synthetic fish. `pose` is passed on to `draw_fish`."""

from collections.abc import Iterable
from typing import Any

import cv2

from app.demo.fish import NAMES, Drawing, draw_fish
from models.examples import Example


def fish_examples(seeds: Iterable[int], **pose: Any) -> list[Example]:
    """What training takes."""
    return [_example(_file_name(seed), draw_fish(seed, **pose)) for seed in seeds]


def fish_files(seeds: Iterable[int], marked: bool = True, **pose: Any) -> dict[str, bytes]:
    """What a user would upload, by file name: JPEGs and, if `marked`, their landmarks.csv."""
    files, rows = {}, [["image", *(f"{name}_{axis}" for name in NAMES for axis in "xy")]]
    for example in fish_examples(seeds, **pose):
        files[example.name] = cv2.imencode(".jpg", example.load())[1].tobytes()
        rows.append([example.name, *(f"{value:.3f}" for value in example.objects.flat)])
    if marked:
        files["landmarks.csv"] = "".join(",".join(row) + "\n" for row in rows).encode()
    return files


def _file_name(seed: int) -> str:
    return f"fish-{seed:03}.jpg"


def _example(name: str, drawing: Drawing) -> Example:
    return Example(name, name, drawing.points[None], lambda: drawing.image)
