"""The default pipeline, as a user trains and calls it."""

import time
from collections.abc import Sequence
from functools import partial

import numpy as np

from benchmarks.harness import ALWAYS_ANSWER, take_turns
from benchmarks.roots.parts import Part, View, posed_views
from models.arrays import Image
from models.context.model import ContextModel
from models.context.options import ContextOptions
from models.context.training import train_context
from models.detection import DetectOptions, Detector
from models.landmarks.options import Features


def percent_correct(part: Part, model: Detector, views: Sequence[View]) -> float:
    return 100 * float(np.mean([part.is_correct(v, model.detect(v.image, ALWAYS_ANSWER)) for v in views]))


def percent_found(model: Detector, images: Sequence[Image]) -> float:
    return 100 * float(np.mean([bool(model.detect(image, DetectOptions())) for image in images]))


def measure_default(
    part: Part, views: Sequence[View], features: Features | None
) -> tuple[ContextModel, dict[str, float]]:
    examples, start = part.training(), time.process_time()
    model, report = train_context(examples, [part.root], ContextOptions(features=features))
    return model, {
        "learning seconds": time.process_time() - start,
        "placed": report.used,
        "plain": percent_correct(part, model, views),
        "posed": percent_correct(part, model, posed_views(views)),
        "painted": percent_correct(part, model, [part.painted(view) for view in views]),
    }


def measure_hardships(
    part: Part, model: Detector, views: Sequence[View], strangers: Sequence[Image], landmarks: Detector
) -> dict[str, float]:
    """`strangers` show other things, and `landmarks` is a landmark model of the same set."""
    learned_posed, _ = train_context(part.training(posed=True), [part.root], ContextOptions())
    images = [view.image for view in views]
    rivals = {"context ms": model, "landmarks ms": landmarks}
    return {
        "learned posed": percent_correct(part, learned_posed, views),
        "found": percent_found(model, images),
        "found in strangers": percent_found(model, strangers),
        **take_turns(
            {name: partial(m.detect, options=DetectOptions()) for name, m in rivals.items()}, images
        ),
    }
