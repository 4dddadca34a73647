"""Reading the marked images, and setting aside or refusing what no model could learn from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import cv2
import numpy as np

from models.accuracy.parked import is_parked
from models.arrays import Floats
from models.examples import Example, Progress, TrainingError
from models.geometry.transforms import span_of
from models.landmarks.options import LandmarkOptions
from models.landmarks.report import Suspect
from models.landmarks.training.checks import check_trainable
from models.landmarks.training.copies import group_copies
from models.landmarks.training.diagnosis import cornered
from models.learning.specimens import Specimen, cut_specimens

BLANK = 3  # grey levels between the darkest and lightest place round an object, once noise is smoothed
BACKGROUND = 8  # the same for a plain background, which is suspect only where all labels lie in a corner
LISTED = 10


@dataclass(frozen=True)
class Screened:
    examples: Sequence[Example]  # without the labels that were set aside
    specimens: list[Specimen]
    suspects: list[Suspect]
    notes: list[str]


def screen(
    examples: Sequence[Example], names: Sequence[str], options: LandmarkOptions, progress: Progress
) -> Screened:
    """Parked points become missing, and objects on blank pictures or outside them are left out.

    Copies of one picture are given one group.
    """
    check_trainable(examples, names, options)
    specimens = cut_specimens(examples, progress)
    notes = _note_strays(examples, specimens)
    contrasts = [_contrast(specimen) for specimen in specimens]
    if np.median(contrasts) < BACKGROUND and (cause := cornered(specimens)):
        raise TrainingError(f"The images are blank where the labels are. {cause}")
    blank = [specimen for specimen, contrast in zip(specimens, contrasts, strict=True) if contrast < BLANK]
    notes += _note_blanks(blank, specimens)

    kept = {specimen.example.name: specimen.example.objects.copy() for specimen in specimens}
    suspects = []
    for specimen in specimens:
        points = kept[specimen.example.name][specimen.index]
        if (parked := is_parked(points[None], specimen.image_size)[0]).any():
            suspects.append(_parked(specimen, list(compress(names, parked)), points[parked]))
            points[parked] = np.nan
    for specimen in blank:
        kept[specimen.example.name][specimen.index] = np.nan
    if suspects or blank:
        examples = [replace(each, objects=kept.get(each.name, each.objects)) for each in examples]
        _check_remainder(examples, names, options)
        specimens = cut_specimens(examples)
    groups, copies = group_copies(specimens)
    if copies:
        examples = [replace(each, group=groups.get(each.name, each.group)) for each in examples]
        regrouped = {s.example.name: replace(s.example, group=groups[s.example.name]) for s in specimens}
        specimens = [replace(each, example=regrouped[each.example.name]) for each in specimens]
        notes.append(
            f"{copies:,} of the {len(groups):,} marked images repeat the picture of another, as crops and "
            "copies do. Each was held out together with its original."
        )
    return Screened(examples, specimens, suspects, notes)


def _check_remainder(examples: Sequence[Example], names: Sequence[str], options: LandmarkOptions) -> None:
    try:
        check_trainable(examples, names, options)
    except TrainingError as error:
        raise TrainingError(f"Points parked in a corner or on a blank image do not count. {error}") from error


def _contrast(specimen: Specimen) -> float:
    return float(np.ptp(cv2.GaussianBlur(specimen.crop.image.astype(np.float32), (0, 0), 2)))


def _parked(specimen: Specimen, landmarks: list[str], points: Floats) -> Suspect:
    detail = (
        f"{', '.join(landmarks)}: parked in a corner of the image, so training took it as missing. "
        "Leave a hidden point empty."
    )
    return Suspect(
        image=specimen.example.name,
        object=specimen.index,
        kind="parked",
        landmarks=landmarks,
        points=points.tolist(),
        detail=detail,
    )


def _note_blanks(blank: Sequence[Specimen], specimens: Sequence[Specimen]) -> list[str]:
    images = list(dict.fromkeys(specimen.example.name for specimen in blank))
    where = (
        f"The image is blank round {len(blank)} of the {len(specimens)} marked objects: "
        f"{', '.join(images[:LISTED])}."
    )
    if len(blank) > len(specimens) / 2:
        cure = "Open one: if it is blank, export the images again; if not, the labels belong to other images."
        raise TrainingError(f"{where} There is nothing to learn from. {cure}")
    return [f"{where} Those were left out."] if blank else []


def _note_strays(examples: Sequence[Example], specimens: Sequence[Specimen]) -> list[str]:
    """Say which labels were left out for lying outside their images. If most were, no model is right."""
    kept = {specimen.example.name: specimen.example.objects for specimen in specimens}
    marked = [e for e in examples if any(span_of(points) > 0 for points in e.objects)]
    strayed = [e.name for e in marked if not np.array_equal(e.objects, kept.get(e.name, []), equal_nan=True)]
    where = (
        f"Labels lie far outside {len(strayed)} of the {len(marked)} images: {', '.join(strayed[:LISTED])}."
    )
    if len(strayed) > len(marked) / 2:
        raise TrainingError(f"{where} They must be pixels of the images as uploaded. Were these resized?")
    return [f"{where} Those labels were left out."] if strayed else []
