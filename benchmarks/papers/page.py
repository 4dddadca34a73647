"""The parts and tables of papers.md."""

from statistics import mean

from benchmarks.manual import table
from benchmarks.papers.candidates import THRESHOLDS, faces, motorbikes
from benchmarks.papers.parts import read_parts
from benchmarks.papers.roots import roots
from benchmarks.run import Figures, Part, Run, set_of


def parts(run: Run) -> dict[str, Part]:
    boxed = [f"{name} {part}" for name in run.holding("roots.csv") for part in read_parts(run.folders[name])]
    return {
        "faces": Part(faces, run.among("london-faces")),
        "motorbikes": Part(motorbikes, run.among("willow-motorbike")),
        "roots": Part(roots, boxed),
    }


def tables(results: Figures) -> dict[str, str]:
    candidates = [
        (name, features, *("{:.0f} / {:.0f}".format(*pair) for pair in pairs))
        for name, own in (results["faces"] | results["motorbikes"]).items()
        for features, pairs in own.items()
    ]
    limits = " | ".join(f"Within {limit:.2f}" for limit in THRESHOLDS)
    return {"candidates": table(f"Set | Features | {limits}", candidates), "roots": _roots(results["roots"])}


def _roots(runs: Figures) -> str:
    """A column for each data set, which lists its parts."""
    sets = {name: [each for each in runs if set_of(each) == name] for name in map(set_of, runs)}
    rows = [
        (
            *(pipeline, view, f"{mean(own[pipeline][view] for own in runs.values()):.1f}"),
            *(", ".join(f"{runs[each][pipeline][view]:.0f}" for each in own) for own in sets.values()),
        )
        for pipeline, views in next(iter(runs.values()), {}).items()
        for view in views
    ]
    columns = (f"{name}: {', '.join(each.split()[1] for each in own)}" for name, own in sets.items())
    return table(" | ".join(["Pipeline", "Images", "Mean", *columns]), rows)
