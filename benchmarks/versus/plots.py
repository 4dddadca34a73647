"""Graphs of the figures. None shows a picture from the data."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.harness import TRAINING_ROWS
from benchmarks.versus.trial import Figures


def draw_plots(results: Figures, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, draw, sections in (
        ("learning", _learning, {"learning", "accuracy"}),
        ("speed", _speed, {"speed"}),
        ("calibration", _calibration, {"trust"}),
    ):
        if sections <= results.keys():
            figure = Figure(layout="constrained")
            draw(figure, results)
            figure.savefig(folder / f"{name}.png", dpi=90)


def _panels(figure: Figure, rows: int, columns: int, width: float = 3.4) -> list[list[Axes]]:
    figure.set_size_inches(width * columns, 3 * rows)
    panels = figure.subplots(rows, columns, squeeze=False)
    for panel in panels.flat:
        panel.spines[["top", "right"]].set_visible(False)
    return panels.tolist()


def _learning(figure: Figure, results: Figures) -> None:
    (panels,) = _panels(figure, 1, len(results["learning"]), 2.8)
    for panel, (name, runs) in zip(panels, results["learning"].items(), strict=True):
        rows = [run["rows"] for run in runs.values()]
        for view, style in (("plain", "o-"), ("posed", ".--")):
            panel.plot(rows, [run[view] for run in runs.values()], style, label=f"landmarkd, {view}")
        if name in results["accuracy"]:
            panel.plot(TRAINING_ROWS, results["accuracy"][name]["dlib"], "ks", label="dlib, plain")
        panel.set(title=name, xlabel="Training images", xscale="log", ylim=(0, 1.1 * panel.get_ylim()[1]))
        panel.set_xticks(rows, rows)
        panel.minorticks_off()
    panels[0].set_ylabel("Error, % of the span")
    panels[0].legend(frameon=False)


def _speed(figure: Figure, results: Figures) -> None:
    ((panel,),), sets = _panels(figure, 1, 1, 8), results["speed"]
    tasks = {"plain": "Detection", "posed": "Posed", "empty": "No object", "training": "Training"}
    for index, (name, times) in enumerate(sets.items()):
        ratios = [times[task]["ours"] / times[task]["dlib"] for task in tasks]
        places = np.arange(len(tasks)) + 0.8 * ((index + 0.5) / len(sets) - 0.5)
        panel.bar_label(panel.bar(places, ratios, 0.8 / len(sets), label=name), fmt="%.2f", fontsize=8)
    panel.axhline(1, color="k", linewidth=0.8)
    panel.set(xticks=range(len(tasks)), xticklabels=tasks.values(), ylabel="CPU time over dlib's")
    figure.legend(frameon=False, loc="outside right upper")


def _calibration(figure: Figure, results: Figures) -> None:
    for panel, kind in zip(_panels(figure, 1, 2, 4.2)[0], ("objects", "points"), strict=True):
        panel.plot([0, 1], [0, 1], "k", linewidth=0.8)
        for name, trust in results["trust"].items():
            said, right, count = ([each[key] for each in trust[kind]] for key in ("said", "right", "count"))
            panel.scatter(said, right, 8 + 25 * np.log10(count) ** 2, alpha=0.7, label=name)
        title = "Objects" if kind == "objects" else "Landmarks"
        panel.set(title=title, xlabel="Confidence", ylabel="Share that is right")
    figure.legend(*panel.get_legend_handles_labels(), frameon=False, loc="outside right upper")
