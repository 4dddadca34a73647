"""Which features a model uses: those asked for, or those that cross-validation prefers."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from models.examples import Progress, no_progress, part_of
from models.features.dinov2 import BackboneMissingError, require_backbone
from models.geometry.hands import Hands
from models.landmarks.options import Features
from models.landmarks.training.fitting import Fit, fit_dinov2_detector, fit_gradient_detector
from models.landmarks.training.mirroring import gather_training_set
from models.learning.specimens import Specimen

POOR = 5.0  # held-out error, in percent of the span, above which deep features are tried
CLEARLY_BETTER = 0.8  # their error over that of gradients, below which they are worth their time


def fit_chosen(
    specimens: Sequence[Specimen],
    features: Features | None,
    rng: np.random.Generator,
    progress: Progress = no_progress,
    hands: Hands | bool | None = None,
    upright: bool | None = None,
) -> Fit:
    if features == "dinov2":
        require_backbone()
    if isinstance(hands, bool):
        hands = "both" if hands else "one"
    progress(0.0, "aligning")
    training_set = gather_training_set(specimens, rng, hands, upright)
    if features == "dinov2":
        return fit_dinov2_detector(training_set, rng, progress)
    fit = fit_gradient_detector(training_set, rng, progress if features else part_of(progress, 0.0, 0.3))
    if not fit.training_set.fold_count:
        return (
            fit if features else _noted(fit, "Without validation to choose by, gradient features were used.")
        )
    result = f"Gradient features have a held-out error of {fit.error:.1f}% of the span"
    if fit.error <= POOR:
        return fit if features else _noted(fit, f"{result}, so they were kept and DINOv2 features not tried.")
    hint = f"{result}. Where objects differ widely in looks, DINOv2 features usually do much better."
    try:
        require_backbone()
    except BackboneMissingError as missing:
        return _noted(fit, f"{hint} {missing}")
    if features:
        return _noted(fit, f"{hint} To try them, train without the option `features`.")
    deep = fit_dinov2_detector(training_set, rng, part_of(progress, 0.3, 1.0))
    result += f", and DINOv2 features {deep.error:.1f}%"
    if deep.error < CLEARLY_BETTER * fit.error:
        return _noted(deep, f"{result}, so DINOv2 features were chosen.")
    return _noted(fit, f"{result}. That is not clearly better, so the quicker gradient features were kept.")


def _noted(fit: Fit, note: str) -> Fit:
    return replace(fit, notes=(*fit.notes, note))
