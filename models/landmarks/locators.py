"""The locators that there are, and how each is trained. Nothing else asks which one a model holds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from models.arrays import Floats
from models.examples import Progress
from models.features.backbones import DINOV2, RESNET, Backbone
from models.landmarks.dinov2.locator import Dinov2Locator, fit_dinov2_locators
from models.landmarks.gradient.locator import GradientLocator, fit_gradient_locators
from models.landmarks.locator import Locator
from models.landmarks.network.locator import NetworkLocator
from models.landmarks.options import Features
from models.learning.training_set import TrainingSet

# The locator, then one without each fold that it validates on; and (n, landmarks, 2) errors that they leave.
Fitted = tuple[Sequence[Locator], Floats]


@dataclass(frozen=True)
class Method:
    name: str  # as a report says it
    locator: type[Locator]
    fit: Callable[[TrainingSet, np.random.Generator, Progress], Fitted]
    backbone: Backbone | None  # the weights that training starts from
    is_rough: bool  # its points are only a start, so the refiner's are taken without asking validation
    covers: int  # partly covered objects that calibration has time for
    effort: float  # the time that training takes, beside the others'
    credit: int = 0  # held-out objects that its own evidence is worth, if that is trained to be a chance


def _fit_gradients(training_set: TrainingSet, rng: np.random.Generator, progress: Progress) -> Fitted:
    progress(0.0, "learning the pose search")
    return fit_gradient_locators(training_set, rng)


def fit_network(
    training_set: TrainingSet,
    rng: np.random.Generator,
    progress: Progress,
    parent: NetworkLocator | None = None,
) -> Fitted:
    from models.landmarks.network.training import fit_network_locators  # it imports PyTorch

    return fit_network_locators(training_set, rng, progress, parent)


METHODS: dict[Features, Method] = {
    "gradient": Method("gradient features", GradientLocator, _fit_gradients, None, True, 96, 1),
    "network": Method("the network", NetworkLocator, fit_network, RESNET, False, 48, 40, credit=5),
    "dinov2": Method("DINOv2 features", Dinov2Locator, fit_dinov2_locators, DINOV2, False, 24, 10),
}
LOCATORS = tuple(method.locator for method in METHODS.values())
