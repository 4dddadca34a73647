"""Training a landmark model."""

from collections.abc import Sequence

import numpy as np

from models.examples import Example, Progress, no_progress, part_of
from models.landmarks.model import LandmarkModel
from models.landmarks.options import LandmarkOptions
from models.landmarks.parts.training import fit_part_detector
from models.landmarks.refine.occlusion import fit_occlusion_model
from models.landmarks.report import LandmarkReport
from models.landmarks.training.checks import check_trainable, note_strays
from models.landmarks.training.choice import fit_chosen
from models.landmarks.training.reporting import write_report
from models.learning.specimens import cut_specimens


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
    fit = fit_chosen(
        specimens, options.features, rng, part_of(progress, 0.1, 0.85), options.hands, options.upright
    )
    shape, sizes = fit.detector.frame.shape, fit.detector.locator.sizes
    parts = fit_part_detector(
        fit.training_set.specimens, shape, sizes, options, rng, part_of(progress, 0.85, 1.0)
    )
    model = LandmarkModel(tuple(names), fit.handed, fit.detector, parts, fit_occlusion_model(fit))
    return model, write_report(fit, names, model.features, [*notes, *fit.notes])
