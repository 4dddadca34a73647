"""The default pipeline, as a user trains and calls it."""

import time
from collections.abc import Sequence

import numpy as np

from benchmarks.harness import ALWAYS_ANSWER
from benchmarks.roots.parts import TOLERANCE, Part, View, posed_views
from models.arrays import Image
from models.context.options import ContextOptions
from models.context.training import train_context
from models.detection import DetectOptions, Detector


def percent_correct(part: Part, model: Detector, views: Sequence[View]) -> float:
    return 100 * float(np.mean([part.is_correct(v, model.detect(v.image, ALWAYS_ANSWER)) for v in views]))


def measure_default(part: Part, views: Sequence[View], direct: bool) -> tuple[Detector, dict[str, float]]:
    """With `direct`, beside direct matching. The first box's offset is the placements' median miss."""
    examples, start = part.training(), time.process_time()
    model, report = train_context(examples, [part.root], ContextOptions())
    seconds, start = time.process_time() - start, time.process_time()
    found = [model.detect(view.image, ALWAYS_ANSWER)[0] for view in views]
    milliseconds = 1000 * (time.process_time() - start) / len(views)
    misses = np.array(
        [part.miss(v.example.name, each.points[0]) for v, each in zip(views, found, strict=True)]
    )
    offset = np.median(
        [part.miss(p.image, (p.box.cx, p.box.cy)) for p in report.placements[1:] if p.box], axis=0
    )
    figures = {
        "plain": 100 * (np.abs(misses) <= TOLERANCE).all(axis=1).mean(),
        "without offset": 100 * (np.abs(misses - offset) <= TOLERANCE).all(axis=1).mean(),
        "down": 100 * (np.abs(misses - offset)[:, 1] <= TOLERANCE).mean(),
        "found": 100 * np.mean([each.confidence >= DetectOptions().min_confidence for each in found]),
        "placed": report.used,
        "learning seconds": seconds,
        "detection ms": milliseconds,
    }
    for matcher in ("sift", "dncc") if direct else ():
        alone, _ = train_context(
            examples[:1], [part.root], ContextOptions(pipeline="direct", matcher=matcher)
        )
        figures[f"direct {matcher}"] = percent_correct(part, alone, views)
    return model, figures


def measure_hardships(
    part: Part, model: Detector, views: Sequence[View], strangers: Sequence[Image]
) -> dict[str, float]:
    """`strangers` show other things."""
    return {
        "posed": percent_correct(part, model, posed_views(views)),
        "painted": percent_correct(part, model, [part.painted(view) for view in views]),
        "found in strangers": 100
        * np.mean([bool(model.detect(image, DetectOptions())) for image in strangers]),
    }
