"""Labels that a model which never saw them disagrees with, in a way that points to a slip."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.spatial.distance import cdist

from models.arrays import Floats
from models.geometry.transforms import span_of
from models.landmarks.confidence import Calibration
from models.landmarks.report import Suspect
from models.landmarks.validation import FOUND, HeldOut, capped_errors

UNUSUAL = 4.0  # times a landmark's usual error
LEAST_ERROR = 0.02  # spans; nearer than this is never a slip


def find_suspects(
    held_out: Sequence[HeldOut], calibration: Calibration, names: Sequence[str]
) -> list[Suspect]:
    usual = np.nanpercentile([held.errors for held in held_out], 70, axis=0)
    limits = np.maximum(UNUSUAL * usual, LEAST_ERROR)
    believed = [held for held in held_out if calibration.of_object(held.proposal) > 0.5]
    return [suspect for held in believed for suspect in _slips(held, limits, calibration, names)]


def _slips(
    held: HeldOut, limits: Floats, calibration: Calibration, names: Sequence[str]
) -> Iterator[Suspect]:
    def suspect(kind: str, landmarks: Sequence[int], detail: str) -> Suspect:
        where = {"image": held.example.name, "object": held.index, "landmarks": [names[n] for n in landmarks]}
        return Suspect.model_validate({**where, "kind": kind, "detail": detail})

    flipped = held.truth * [1, -1] + [0, held.image_size[1] - 1]
    if np.nanmean(capped_errors(held.points, flipped)) < min(FOUND, 0.4 * np.nanmean(held.errors)):
        yield suspect("flipped_y", [], "The labels fit the image once y is counted from the other edge.")
        return
    distances = cdist(held.truth, held.points) / span_of(held.truth)
    errors = distances.diagonal()
    far = errors > limits
    if far.sum() > max(4, len(names) / 2):
        yield suspect("misplaced", [], "The object was found, but most labels lie elsewhere.")
        return
    for first in np.flatnonzero(far):
        second = int(distances[first].argmin())
        exchanged = distances[first, second] + distances[second, first] < 0.4 * (
            errors[first] + errors[second]
        )
        if far[first] and exchanged:
            far[[first, second]] = False
            yield suspect(
                "exchanged",
                sorted([first, second]),
                f"{names[first]} and {names[second]} lie at each other's place.",
            )
    far &= (errors > 2 * limits) & (errors > 3 * LEAST_ERROR) & (calibration.of_points(held.cues) > 0.8)
    if far.any():
        yield suspect("misplaced", np.flatnonzero(far).tolist(), "Far from where the other images have it.")
