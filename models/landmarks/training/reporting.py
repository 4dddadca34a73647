"""Writing the training report from what validation saw."""

from collections.abc import Sequence

import numpy as np

from models.geometry.transforms import is_marked, span_of
from models.landmarks.options import Features
from models.landmarks.report import AlignedExample, CanonicalSpace, Error, LandmarkError, LandmarkReport
from models.landmarks.training.fitting import Fit
from models.landmarks.training.suspects import find_suspects
from models.learning.training_set import GROUPS_TO_VALIDATE

EXAMPLES_SHOWN = 200
POINTS_SHOWN = 20_000
SUSPECTS_SHOWN = 500


def write_report(fit: Fit, names: Sequence[str], features: Features, notes: Sequence[str]) -> LandmarkReport:
    held_out, calibration = fit.held_out, fit.detector.calibration
    report = LandmarkReport(
        images=len({held.example.name for held in held_out}),
        objects=len(held_out),
        groups=len({held.example.group for held in held_out}),
        features=features,
        handed=fit.handed,
        validated=fit.training_set.fold_count > 0,
        error=None,
        found=None,
        landmarks=[],
        suspects=[],
        canonical=_canonical_space(fit),
        notes=list(notes),
    )
    if not report.validated:
        report.notes.insert(
            0, f"Not validated: that takes marked images of {GROUPS_TO_VALIDATE} groups or more."
        )
        return report
    shares = np.array([held.errors for held in held_out])
    pixels = shares * np.array([[span_of(held.truth)] for held in held_out])
    report.error = Error(pixels=np.nanmean(pixels), percent_of_span=100 * np.nanmean(shares))
    report.found = float(np.mean([calibration.of_object(held.proposal) >= 0.5 for held in held_out]))
    report.landmarks = [
        LandmarkError(name=name, pixels=distance, percent_of_span=100 * share)
        for name, distance, share in zip(
            names, np.nanmean(pixels, axis=0), np.nanmean(shares, axis=0), strict=True
        )
    ]
    suspects = find_suspects(fit, names)
    report.suspects = suspects[:SUSPECTS_SHOWN]
    if len(suspects) > SUSPECTS_SHOWN:
        report.notes.append(f"{len(suspects)} labels look wrong. The first {SUSPECTS_SHOWN} are listed.")
    return report


def _canonical_space(fit: Fit) -> CanonicalSpace:
    frame = fit.training_set.frame
    # Reflected copies follow the real specimens, so they are never reached.
    shown = fit.training_set.specimens[
        : min(len(fit.held_out), EXAMPLES_SHOWN, POINTS_SHOWN // len(frame.shape))
    ]
    examples = []
    for specimen in shown:
        points = frame.align(specimen.points)[1].round(4)
        placed = [
            (x, y) if marked else None for (x, y), marked in zip(points, is_marked(points), strict=True)
        ]
        examples.append(AlignedExample(image=specimen.example.name, points=placed))
    return CanonicalSpace(mean=frame.shape.round(4).tolist(), examples=examples)
