"""The parts and tables of accuracy.md."""

from typing import get_args

from benchmarks.accuracy.errors import accuracy, of_dlib, of_locator
from benchmarks.accuracy.recorded import DEEPLABCUT, RESNET, RESNET_BY_KIND
from benchmarks.accuracy.reports import gain_of_labels, shape_kept
from benchmarks.harness import geometric_mean
from benchmarks.manual import percent, ratio, table
from benchmarks.run import Figures, Part, Run, Stage, set_of
from models.landmarks.options import Features

LOCATORS = get_args(Features)


def parts(run: Run) -> dict[str, Part]:
    sets = run.holding("test.csv")
    sets = [name for name in RESNET if name in sets] + [name for name in sets if name not in RESNET]
    quickest_first = [f"{name} {features}" for features in ("gradient", "dinov2", "network") for name in sets]
    return {
        "accuracy": Part(accuracy, sets),
        "dlib": Part(of_dlib, run.among(*RESNET_BY_KIND["specimen"]), Stage.TRAINING),
        "locators": Part(of_locator, quickest_first, by_default=False),
        "shape-kept": Part(shape_kept, ["fish"], Stage.TRAINING),
        "more-labels": Part(
            gain_of_labels, run.among("fly-wings", "imm-faces", "mouse-mirror"), Stage.TRAINING
        ),
    }


def tables(results: Figures) -> dict[str, str]:
    sets = results["accuracy"]
    shares = ("found", "right", "rejected", "object_gap", "landmark_gap")
    fish = [
        (f["error"], percent(f["variance_kept"]), *(f"{each['slope']:.3f}" for each in f["components"]))
        for f in results["shape-kept"].values()
    ]
    gains = [
        (
            name,
            f["estimated"] and "{:.0%} to {:.0%}".format(*f["estimated"]),
            *(f"{f['measured']:.0%}", percent(f["variance_kept"]), f["slope"]),
        )
        for name, f in results["more-labels"].items()
    ]
    return {
        "errors": _errors(sets, results["dlib"]),
        "harder": _harder(sets),
        "answers": table(
            "Set | Found | Answers right | Other kinds rejected | Gap for objects | Gap for landmarks",
            [(name, *(percent(own[key]) for key in shares)) for name, own in sets.items()],
        ),
        "locators": _locators(results["locators"]),
        "fish": table("Mean error (px) | Variance kept | Slope of PC1 | PC2 | PC3", fish),
        "gains": table("Set | Estimated gain | Measured gain | Variance kept | Slope", gains),
    }


def over_rivals(sets: Figures, rivals: dict[str, float]) -> float | None:
    """The geometric mean of our error over the rival's, if all of its sets were measured."""
    if not rivals or rivals.keys() - sets.keys():
        return None
    return geometric_mean([sets[name]["error"] / error for name, error in rivals.items()])


def best_of_dlib(by_setting: Figures) -> dict[str, float]:
    return {name: min(errors.values()) for name, errors in by_setting.items()}


def _errors(sets: Figures, dlib: Figures) -> str:
    rivals = best_of_dlib(dlib), DEEPLABCUT, RESNET
    rows = [
        (
            *(name, own["features"], own["error"], own["reported"]),
            *(rival.get(name) for rival in rivals),
            ratio(own["error"], RESNET.get(name)),
        )
        for name, own in sets.items()
    ]
    means = {kind: over_rivals(sets, errors) for kind, errors in RESNET_BY_KIND.items()}
    rows += [(f"**{kind} sets**", *[None] * 6, f"**{mean:.2f}**") for kind, mean in means.items() if mean]
    return table(
        "Set | Locator | Error | Report's error | dlib | DeepLabCut, recorded | ResNet-50, recorded | "
        "Over the ResNet-50's",
        rows,
    )


def _harder(sets: Figures) -> str:
    kinds = ("posed", "another_day")
    rows = [(name, f["features"], *(f[kind] / f["error"] for kind in kinds)) for name, f in sets.items()]
    if networks := [row[2:] for row in rows if row[1] == "network"]:
        means = (f"**{geometric_mean(column):.2f}**" for column in zip(*networks, strict=True))
        rows.append(("**network sets**", None, *means))
    return table("Set | Locator | Posed over plain | Another day over plain", rows)


def _locators(runs: Figures) -> str:
    rows = []
    for name in dict.fromkeys(map(set_of, runs)):
        own = {each: runs[f"{name} {each}"] for each in LOCATORS if f"{name} {each}" in runs}
        errors = {features: figures["error"] for features, figures in own.items()}
        if chosen := next((features for features in own if own[features]["chosen"]), None):
            over_best = errors[chosen] / min(errors.values()) if len(errors) == len(LOCATORS) else None
            rows.append((name, chosen, *map(errors.get, LOCATORS), over_best))
    return table(f"Set | Chosen | {' | '.join(LOCATORS)} | Chosen over best", rows)
