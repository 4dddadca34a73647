"""A set's errors: of its model, of the locators that training did not choose, and of dlib."""

from benchmarks.accuracy.scores import best_guesses, by_image, error_of, score
from benchmarks.commands import train
from benchmarks.harness import TRAINING_ROWS, mean_error
from benchmarks.rival import SETTINGS, trained_dlib
from benchmarks.run import Figures, Run

STRANGERS_EACH = 2  # test images from each set of another kind of object


def accuracy(run: Run, name: str) -> Figures:
    described = run.description(name)
    others = [run.data(other) for other in run.holding("test.csv") if not _are_alike(name, other)]
    strangers = [each.load() for data in others for each in by_image(data.test)[:STRANGERS_EACH]]
    return {
        "features": described.features,
        "reported": (described.report["error"] or {}).get("percent_of_span"),
        **score(run.model(name), by_image(run.data(name).test), strangers),
    }


def of_locator(run: Run, subject: str) -> Figures:
    """The chosen locator is not trained again."""
    name, features = subject.split()
    if chosen := run.description(name).features == features:
        return {"chosen": chosen, "error": error_on(run, name, name)}
    train(run.folders[name], run.model_file(subject, "locators"), "--features", features)
    return {"chosen": chosen, "error": error_on(run, name, subject, "locators")}


def of_dlib(run: Run, name: str) -> Figures:
    """By setting."""
    data = run.data(name)
    rivals = {setting: trained_dlib(data.train[:TRAINING_ROWS], setting) for setting in SETTINGS}
    return {
        setting: mean_error([rival.points(each.load()) for each in data.test], data.test)
        for setting, rival in rivals.items()
    }


def error_on(run: Run, name: str, model: str, shelf: str = "models") -> float:
    return error_of(best_guesses(run.model(model, shelf), by_image(run.data(name).test)))


def _are_alike(*names: str) -> bool:
    """Whether the sets' names share a word, as imm-faces and cat-faces do, or bees and bee-legs."""
    first, second = ({word.removesuffix("s") for word in name.split("-")} for name in names)
    return not first.isdisjoint(second)
