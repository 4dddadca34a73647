"""Detection in pictures whose pixels are not square.

A model may have learned from such pictures as they are stored, or from ones in true proportions. Files
seldom say which, so both views are tried, and the one that it knows better is used.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from models.arrays import Floats, Image
from models.detection import Box, Detection, DetectOptions, Detector, Explanation

_MOST_STRETCH = 4  # bounds the memory that a file's claim can cost


def detect_in_proportion(
    model: Detector, image: Image, aspect: float, options: DetectOptions
) -> list[Detection]:
    """`aspect` is a pixel's width over its height. The points are in the pixels of `image`."""
    found = model.detect(image, options)
    if aspect == 1:
        return found
    width = image.shape[1]
    view = widened(image, true_width(width, aspect))
    others = [narrowed(each, view.shape[1] / width) for each in model.detect(view, options)]
    return max(found, others, key=_sureness)


def better_width(model: Detector, samples: Iterable[Image], width: int, aspect: float) -> int:
    """The width at which to show the model pictures like the `samples`: their own, or their true one."""
    scores = dict.fromkeys((width, true_width(width, aspect)), 0.0)
    for image in samples if len(scores) > 1 else ():
        for each in scores:
            scores[each] += _sureness(model.detect(widened(image, each), DetectOptions(min_confidence=0)))
    return max(scores, key=scores.__getitem__)


def true_width(width: int, aspect: float) -> int:
    return max(1, round(width * min(max(aspect, 1 / _MOST_STRETCH), _MOST_STRETCH)))


def widened(image: Image, width: int) -> Image:
    import cv2

    if width == image.shape[1]:
        return image
    how = cv2.INTER_CUBIC if width > image.shape[1] else cv2.INTER_AREA
    return cv2.resize(image, (width, image.shape[0]), interpolation=how)


def narrowed(found: Detection, stretch: float) -> Detection:
    """What was found in a picture that had been widened by `stretch`, in the pixels from before."""
    if stretch == 1:
        return found

    def points(old: Floats) -> Floats:
        return (old + 0.5) / (stretch, 1) - 0.5

    def box(old: Box) -> Box:
        turn = np.exp(1j * np.radians(old.rotation))
        along, across = (side.real / stretch + 1j * side.imag for side in (turn, 1j * turn))
        sides = float(old.width * abs(along)), float(old.height * abs(across))
        return Box((old.cx + 0.5) / stretch - 0.5, old.cy, *sides, float(np.angle(along, deg=True)))

    why = found.explanation and Explanation(
        tuple(map(box, found.explanation.fragments)), points(found.explanation.votes)
    )
    return replace(found, box=box(found.box), points=points(found.points), explanation=why)


def _sureness(found: list[Detection]) -> float:
    return sum(each.confidence * float(each.point_confidences.mean()) for each in found)
