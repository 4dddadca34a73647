"""Training a landmark model."""

from collections.abc import Sequence

import numpy as np

from models.accuracy.agreement import Measuring
from models.examples import Example, Progress, no_progress, part_of
from models.landmarks.model import LandmarkModel
from models.landmarks.options import LandmarkOptions
from models.landmarks.parts.training import fit_parts
from models.landmarks.refine.occlusion import fit_occlusion_model
from models.landmarks.report import LandmarkReport
from models.landmarks.training.choice import fit_chosen
from models.landmarks.training.reporting import write_report
from models.landmarks.training.screening import screen

MANY = 100  # objects that a model looks for if training showed it several to an image


def train_landmarks(
    examples: Sequence[Example],
    names: Sequence[str],
    options: LandmarkOptions,
    progress: Progress = no_progress,
    measuring: Measuring | None = None,
) -> tuple[LandmarkModel, LandmarkReport]:
    rng = np.random.default_rng(options.seed)
    data = screen(examples, names, options, part_of(progress, 0.0, 0.1))
    fit = fit_chosen(
        data.specimens,
        options.features,
        rng,
        part_of(progress, 0.1, 0.85),
        options.hands,
        options.upright,
        [each for each in examples if each.empty],
    )
    parts = fit_parts(fit.training_set, fit.detector.locator, options, rng, part_of(progress, 0.85, 0.96))
    several = len({each.example.name for each in data.specimens}) < len(data.specimens)
    model = LandmarkModel(
        tuple(names), fit.handed, fit.detector, parts, fit_occlusion_model(fit), MANY if several else 1
    )
    return model, write_report(fit, model, data, measuring or Measuring(), part_of(progress, 0.96, 1.0))
