"""Training a landmark model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from models.accuracy.agreement import Measuring
from models.examples import Example, Progress, no_progress, part_of
from models.landmarks.model import LandmarkModel
from models.landmarks.options import LandmarkOptions
from models.landmarks.parts.training import fit_parts
from models.landmarks.refine.occlusion import fit_occlusion_model
from models.landmarks.report import LandmarkReport
from models.landmarks.training.checks import twin_pairs
from models.landmarks.training.choice import fit_chosen
from models.landmarks.training.mirroring import gather_training_set
from models.landmarks.training.reporting import write_report
from models.landmarks.training.retraining import Parent
from models.landmarks.training.screening import screen

MANY = 100  # objects that a model looks for if training showed it several to an image


def train_landmarks(
    examples: Sequence[Example],
    names: Sequence[str],
    options: LandmarkOptions,
    progress: Progress = no_progress,
    measuring: Measuring | None = None,
    *,
    twins: Sequence[tuple[str, str]] = (),
    parent: Parent | None = None,
    for_video: bool = False,
) -> tuple[LandmarkModel, LandmarkReport]:
    """Learn to find the landmarks that are marked in some images.

    Args:
        examples: The images. Unmarked ones are tried for the report's advice on what to mark next.
        names: The landmarks, in the order of the examples' points.
        options: With none set, validation chooses the locator.
        progress: Is told the share that is done. It may raise, to cancel.
        measuring: The lengths and angles whose errors the report is to give.
        twins: Names that may be left and right of each other. They are checked against the images.
        parent: An earlier model to go on from, where that is safe. The report's notes say whether it was.
        for_video: The images are frames, so the model must be quick.

    Raises:
        TrainingError: The labels can give no model. The message says why.

    >>> import cv2
    >>> from models.detection import DetectOptions
    >>> def picture(x):
    ...     corners = np.array([(x, 40), (x + 90, 50), (x + 20, 100)])
    ...     image = cv2.fillPoly(np.full((140, 200), 50, np.uint8), [corners], 220)
    ...     return Example(f"{x}.png", str(x), corners[None].astype(float), lambda: image)
    >>> examples = [picture(x) for x in (20, 40, 60)]
    >>> model, report = train_landmarks(examples, ["a", "b", "c"], LandmarkOptions(features="gradient"))
    >>> (found,) = model.detect(picture(75).load(), DetectOptions())
    >>> bool(np.abs(found.points - [(75, 40), (165, 50), (95, 100)]).max() < 2)
    True
    """
    rng = np.random.default_rng(options.seed)
    data = screen(examples, names, options, part_of(progress, 0.0, 0.1))
    progress(0.1, "aligning")
    pairs = twin_pairs(names, options, twins)
    like = parent.locator.frame.shape if parent else None
    training_set = gather_training_set(
        data.specimens, rng, options.hands, options.upright, pairs, options.twins is not None, like
    )
    training_set = replace(training_set, empty=[each for each in examples if each.empty])
    fit = fit_chosen(training_set, options.features, rng, part_of(progress, 0.1, 0.85), parent, for_video)
    if options.twins and training_set.twins is None:
        note = "The option `twins` had no effect: the labels show neither a symmetric object nor both sides."
        fit = replace(fit, notes=(*fit.notes, note))
    parts = fit_parts(fit.training_set, fit.detector.locator, options, rng, part_of(progress, 0.85, 0.96))
    several = len({each.example.name for each in data.specimens}) < len(data.specimens)
    measuring = measuring or Measuring()
    model = LandmarkModel(
        tuple(names),
        fit.handed,
        fit.detector,
        parts,
        fit_occlusion_model(fit),
        MANY if several else 1,
        curves=measuring.curves,
    )
    return model, write_report(fit, model, data, measuring, part_of(progress, 0.96, 1.0))
