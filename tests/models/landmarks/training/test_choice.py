"""The choice of features, given what each source's validation says."""

import sys
from dataclasses import dataclass
from types import SimpleNamespace

import pytest

from models.features.dinov2 import DOWNLOAD_COMMAND, INSTALL_COMMAND, BackboneMissingError
from models.landmarks.training import choice


class TrainingSet(list):
    fold_count = 5


@dataclass(frozen=True)
class Fit:
    features: str
    error: float
    training_set: TrainingSet
    notes: tuple[str, ...] = ()


@pytest.fixture
def choose(monkeypatch):
    def choose(gradient, deep, features=None, installed=True):
        tried = []

        def fit_deep(*arguments):
            tried.append(True)
            return Fit("dinov2", deep, TrainingSet())

        monkeypatch.setattr(
            choice, "fit_gradient_detector", lambda *arguments: Fit("gradient", gradient, TrainingSet())
        )
        monkeypatch.setattr(choice, "gather_training_set", lambda *arguments: TrainingSet())
        monkeypatch.setattr(choice, "fit_dinov2_detector", fit_deep)
        if installed:
            monkeypatch.setattr(choice, "require_backbone", lambda: None)
        else:
            monkeypatch.setitem(sys.modules, "torch", None)
        fit = choice.fit_chosen([], features, None)
        return SimpleNamespace(features=fit.features, tried=bool(tried), notes=" ".join(fit.notes))

    return choose


@pytest.mark.parametrize(
    ("gradient", "deep", "features", "tried", "says"),
    [
        (3.5, 1.0, "gradient", False, "not tried"),
        (8.0, 7.0, "gradient", True, "gradient features were kept"),
        (8.0, 4.0, "dinov2", True, "DINOv2 features were chosen"),
    ],
)
def test_gradients_are_kept_unless_clearly_worse(choose, gradient, deep, features, tried, says):
    chosen = choose(gradient, deep)
    assert (chosen.features, chosen.tried) == (features, tried)
    assert says in chosen.notes
    assert f"{gradient}%" in chosen.notes


def test_gradients_that_were_asked_for_are_kept_however_poor(choose):
    chosen = choose(12.0, 3.0, "gradient")
    assert (chosen.features, chosen.tried) == ("gradient", False)
    assert "DINOv2" in chosen.notes


def test_without_the_extra_only_a_poor_report_names_it(choose):
    assert INSTALL_COMMAND in choose(12.0, 3.0, installed=False).notes
    assert INSTALL_COMMAND not in choose(2.0, 3.0, installed=False).notes


def test_without_the_extra_deep_features_are_refused(choose):
    with pytest.raises(BackboneMissingError) as refusal:
        choose(12.0, 3.0, "dinov2", installed=False)
    assert f"{INSTALL_COMMAND} && {DOWNLOAD_COMMAND}" in str(refusal.value)
