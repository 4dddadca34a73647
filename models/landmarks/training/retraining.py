"""Training on from a model's last version, and validating on what that version has not seen."""

from collections.abc import Set
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from models.examples import Progress
from models.landmarks.locator import Locator
from models.landmarks.locators import METHODS, fit_network
from models.landmarks.network.locator import NetworkLocator
from models.landmarks.training.fitting import Fit, fit_detector
from models.learning.training_set import GROUPS_TO_VALIDATE, TrainingSet


@dataclass(frozen=True)
class Parent:
    """An earlier model of the same landmarks."""

    name: str  # as a report says it
    locator: Locator
    seen: Set[str]  # the names of the images that it, or a model that it came from, was trained on


def fit_from(
    parent: Parent, training_set: TrainingSet, rng: np.random.Generator, progress: Progress
) -> Fit | str:
    """A fit that goes on from the parent's, or the reason why there can be none."""
    groups = {specimen.example.name: specimen.example.group for specimen in training_set.specimens}
    new = [name for name in groups if name not in parent.seen]
    if len(new) > len(groups) / 2:
        return f"most of the images are new since {parent.name}"
    if not isinstance(parent.locator, NetworkLocator):  # the others are quick, and only the choice is saved
        fit = fit_detector(METHODS[parent.locator.features], training_set, rng, progress)
        return replace(fit, notes=(f"The locator is that of {parent.name}, learned anew.",))
    if len(new) < GROUPS_TO_VALIDATE:
        return f"{parent.name} has seen all the images, or nearly, which leaves too few to validate on"
    from models.landmarks.network.training import can_continue  # it imports PyTorch

    if not can_continue(parent.locator, training_set):
        return f"the objects' shapes or hands have changed too much since {parent.name}"
    held_out = _to_hold_out(groups, new)
    folds = np.array([specimen.example.name not in held_out for specimen in training_set.specimens], int)
    method = replace(METHODS["network"], fit=partial(fit_network, parent=parent.locator), effort=10)
    fit = fit_detector(method, replace(training_set, folds=folds, fold_count=2), rng, progress)
    note = (
        f"Training went on from {parent.name}, so the figures are of images that are new since then. If "
        "those were marked because the model failed on them, other images will do better. To start from "
        "nothing, set the option `afresh`."
    )
    others = {group for name, group in groups.items() if name not in held_out}
    by_group = others.isdisjoint(groups[name] for name in held_out)
    return replace(fit, training_set=training_set, notes=(note,), by_group=by_group)


def _to_hold_out(groups: dict[str, str], new: list[str]) -> set[str]:
    """About half of the `new` images: whole groups that are new, or where those are too few, any."""
    wanted, fresh = max(GROUPS_TO_VALIDATE, len(new) // 2), set(new)
    old = {group for name, group in groups.items() if name not in fresh}
    chosen: set[str] = set()
    for group in dict.fromkeys(groups[name] for name in new):
        if group not in old and len(chosen) < wanted:
            chosen |= {name for name in new if groups[name] == group}
    if len(chosen) >= GROUPS_TO_VALIDATE:
        return chosen
    return {new[place] for place in np.linspace(0, len(new) - 1, wanted).round().astype(int)}
