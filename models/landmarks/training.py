"""Training a landmark model."""

from collections.abc import Sequence

import numpy as np

from models.examples import Example, Progress, no_progress, part_of
from models.landmarks.checks import check_trainable, note_strays
from models.landmarks.choice import fit_chosen
from models.landmarks.model import LandmarkModel
from models.landmarks.options import LandmarkOptions
from models.landmarks.parts_training import fit_part_detector
from models.landmarks.report import LandmarkReport
from models.landmarks.reporting import write_report
from models.landmarks.salvage import fit_salvage
from models.landmarks.specimens import cut_specimens


def train_landmarks(
    examples: Sequence[Example],
    names: Sequence[str],
    options: LandmarkOptions,
    progress: Progress = no_progress,
) -> tuple[LandmarkModel, LandmarkReport]:
    check_trainable(examples, names, options)
    rng = np.random.default_rng(options.seed)
    specimens = cut_specimens(examples, part_of(progress, 0.0, 0.1))
    notes = note_strays(examples, specimens)
    fit = fit_chosen(specimens, options.features, rng, part_of(progress, 0.1, 0.85))
    shape, sizes = fit.finder.frame.shape, fit.finder.locator.sizes
    parts = fit_part_detector(fit.cohort.specimens, shape, sizes, options, rng, part_of(progress, 0.85, 1.0))
    model = LandmarkModel(tuple(names), fit.handed, fit.finder, parts, fit_salvage(fit))
    return model, write_report(fit, names, model.features, [*notes, *fit.notes])
