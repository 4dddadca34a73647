"""Labels and options that can give no model. `check_trainable` reads no image."""

from collections.abc import Sequence

import numpy as np

from models.arrays import Floats, Mask
from models.examples import Example, TrainingError
from models.geometry.transforms import POINTS_NEEDED, DegenerateError, estimate, is_marked, span_of
from models.geometry.twins import Pairs, disjoint, named_pairs
from models.landmarks.options import LandmarkOptions

SMALLEST_SPAN = 8.0  # pixels


def check_trainable(examples: Sequence[Example], names: Sequence[str], options: LandmarkOptions) -> None:
    objects = [points for example in examples for points in example.objects if is_marked(points).any()]
    if not objects:
        raise TrainingError("No image is marked. Upload labels, or mark at least one image.")
    if len(names) < 2:
        raise TrainingError(
            "One landmark fixes neither rotation nor size. Mark at least two, or train a context model "
            "from a box."
        )
    twin_pairs(names, options)
    usable = np.array([points for points in objects if span_of(points) >= SMALLEST_SPAN])
    if not len(usable):
        raise TrainingError(
            f"No object has two marked points at least {SMALLEST_SPAN:.0f} pixels apart. Coordinates must be "
            "pixels, not shares of the image or millimetres."
        )
    if unplaced := [
        name for name, placed in zip(names, _placeable(is_marked(usable)), strict=True) if not placed
    ]:
        raise TrainingError(
            f"These landmarks are never marked together with two of the others: {', '.join(unplaced[:10])}. "
            "Mark them in at least one image, or remove them."
        )
    if options.transform in ("affinity", "homography") and not any(_fixes(p, options) for p in usable):
        raise TrainingError(
            f"The transform '{options.transform}' needs an object with {POINTS_NEEDED[options.transform]} "
            "marked points that do not lie on a line. Use 'similarity'."
        )
    if options.gabor == "search" and len({e.group for e in examples if len(e.objects)}) < 3:
        raise TrainingError(
            "Choosing the Gabor bank by cross-validation needs marked images of three groups."
        )


def twin_pairs(
    names: Sequence[str], options: LandmarkOptions, suggested: Sequence[tuple[str, str]] = ()
) -> Pairs:
    """The positions of the option's twins. Without it, those of the `suggested` and of names that match."""
    place = {name: index for index, name in enumerate(names)}
    if options.twins is None:
        return disjoint([*((place[left], place[right]) for left, right in suggested), *named_pairs(names)])
    if unknown := [name for pair in options.twins for name in pair if name not in place]:
        raise TrainingError(
            f"The option `twins` names {unknown[0][:80]!r}, which is no landmark. "
            f"There are {', '.join(names[:100])}."
        )
    pairs = [(place[left], place[right]) for left, right in options.twins]
    if disjoint(pairs) != pairs:
        raise TrainingError("The option `twins` names a landmark twice. Each has one twin at most.")
    return pairs


def _placeable(marked: Mask) -> Mask:
    """The landmarks that can be tied to the fullest object, through objects that share two points."""
    placed = marked[marked.sum(axis=1).argmax()]
    while (grown := marked[(marked & placed).sum(axis=1) >= 2].any(axis=0)).sum() > placed.sum():
        placed = grown
    return placed


def _fixes(points: Floats, options: LandmarkOptions) -> bool:
    try:
        estimate(points, points, "homography" if options.transform == "homography" else "affinity")
    except DegenerateError:
        return False
    return True
