"""Whether a model is better than a guess, and the likely cause where it is poor."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from models.accuracy.errors import Error, capped_mean
from models.arrays import Floats
from models.geometry.transforms import span_of
from models.landmarks.report import LandmarkReport
from models.landmarks.training.validation import HeldOut
from models.learning.specimens import Specimen

BETTER = 0.9  # of the guess's error
ACCURATE = 2.0  # percent of the span. Where objects hardly move a guess is as good, and that is no fault.
POOR = 5.0  # percent of the span
CORNER = 0.5  # of the image's sides
FEW_PIXELS = 24  # across an object


def guess_error(held_out: Sequence[HeldOut], specimens: Sequence[Specimen]) -> Error:
    """The capped error of putting each landmark at its mean place in the images of the other groups."""
    places = np.array([_labels(specimen) / specimen.image_size for specimen in specimens])
    terms = np.array([np.nan_to_num(places), np.isfinite(places)]).swapaxes(0, 1)
    by_group: dict[str, Floats] = defaultdict(lambda: np.zeros_like(terms[0]))
    for specimen, term in zip(specimens, terms, strict=True):
        by_group[specimen.example.group] += term
    total, distances = terms.sum(axis=0), []
    for held in held_out:
        sums, counts = total - by_group[held.example.group]
        distances.append(np.linalg.norm(sums / np.maximum(counts, 1) * held.image_size - held.truth, axis=1))
    return capped_mean(np.array(distances), np.array([[span_of(held.truth)] for held in held_out]))


def beats_guess(error: Error, guess: Error) -> bool:
    """Whether a model with this held-out error has learned anything from the images."""
    return error.percent_of_span < max(BETTER * guess.percent_of_span, ACCURATE)


def verdict(error: Error, guess: Error, cause: str | None) -> str:
    """What to tell the user of a model that does not beat the guess."""
    general = (
        "Look at the labels on a few images: each set must belong to its image, be in pixels, and name "
        "the same parts throughout. If they do, mark more images."
    )
    return (
        f"This model is no better than a guess. Its held-out error, capped at 25% of the span, is "
        f"{error.percent_of_span:.1f}%; ignoring the image gives {guess.percent_of_span:.1f}%. "
        f"{cause or general}"
    )


def likely_cause(specimens: Sequence[Specimen], report: LandmarkReport) -> str | None:
    """A fault of the data that would explain a poor model. None if it is good, or none is seen."""
    if report.usable and report.error and report.error.percent_of_span < POOR:
        return None
    if sum(suspect.kind == "flipped_y" for suspect in report.suspects) == len(specimens):
        return (
            "The labels are upside down: they fit their images once y is counted from the other edge. "
            "Upload a CSV again with the other `y_axis`; in any other file, replace each y by the image's "
            "height - 1 - y."
        )
    span = np.median([span_of(_labels(specimen)) for specimen in specimens])
    small = (
        f"The objects are only {span:.0f} pixels across, which shows too little of them. Use larger or "
        "closer images."
    )
    return cornered(specimens) or (small if span < FEW_PIXELS else None)


def cornered(specimens: Sequence[Specimen]) -> str | None:
    """The explanation, if all labels crowd towards the origin, at the top or, as in TPS, the bottom."""
    x, y = np.concatenate([_labels(specimen) / specimen.image_size for specimen in specimens]).T
    reach = max(np.nanmax(x), min(np.nanmax(y), np.nanmax(1 - y)))
    if reach > CORNER:
        return None
    return (
        f"All labels lie in one corner, within {reach:.0%} of the images' sides, so they may not be pixels "
        "of these images. If they are in millimetres or another unit, divide them by the scale (in a TPS "
        "file, keep pixels and give SCALE=). If they were placed on smaller copies, upload those."
    )


def _labels(specimen: Specimen) -> Floats:
    return specimen.example.objects[specimen.index]
