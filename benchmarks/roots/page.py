"""The tables and graphs of docs/benchmarks/contexts.md. No graph shows a picture from the data."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.manual import fill_page

Results = dict[str, Any]  # by section, then by part
THRESHOLDS = np.arange(2.0, 5.01, 0.25)
CONDITIONS = {
    "plain": "Plain",
    "posed": "Posed",
    "painted": "Root painted over",
    "without offset": "Plain, less the first box's offset",
    "down": "The same, judged up and down only",
    "direct sift": "Direct SIFT, without a context",
    "direct dncc": "Direct DNCC, without a context",
    "found": "Found, under the defaults",
    "found in strangers": "Found in photos of other things",
    "placed": "Training images placed, of 20",
}
TIMES = {
    "learning seconds": "Learning, CPU s",
    "detection ms": "Detection, CPU ms",
}


def write_page(results: Results, folder: Path) -> str:
    """Gives the tables as text."""
    # DINOv2 uses a GPU where there is one, so the varied objects' times would not compare.
    titles = {"faces": CONDITIONS | TIMES, "varied": CONDITIONS}
    tables = {name: _conditions(results[name], own) for name, own in titles.items() if name in results}
    if paper := results.get("paper"):
        tables |= {view: _pipelines(paper, view) for view in ("plain", "posed")}
        _draw(paper, folder / "images")
    fill_page("benchmarks/contexts.md", tables, folder)
    return "\n\n".join(f"{name}\n{table}" for name, table in tables.items())


def _conditions(parts: Results, titles: dict[str, str]) -> str:
    rows = {
        title: [figures[key] for figures in parts.values()]
        for key, title in titles.items()
        if all(key in figures for figures in parts.values())
    }
    return _table(parts, rows)


def _pipelines(parts: Results, view: str) -> str:
    runs = [figures[view]["roots"] for figures in parts.values()]
    return _table(parts, {name: [run[name] for run in runs] for name in runs[0]})


def _table(parts: Iterable[str], rows: dict[str, list[float]]) -> str:
    """A column for each data set, which lists its parts."""
    sets, names = np.array([label.rsplit(" ", 1) for label in parts]).T
    columns = {name: sets == name for name in sets}
    lines = [["", "Mean", *(f"{name}: {', '.join(names[own])}" for name, own in columns.items())]]
    lines.append(["---"] * len(lines[0]))
    for title, values in rows.items():
        cells = (", ".join(f"{value:.0f}" for value in np.array(values)[own]) for own in columns.values())
        lines.append([title, f"{np.mean(values):.1f}", *cells])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _draw(paper: Results, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, kind in (("pipelines", "roots"), ("matchers", "fragments")):
        figure, panels = _figure()
        for panel, sweep in zip(panels, ("rotation", "scale"), strict=True):
            _curves(panel, [part[sweep] for part in paper.values()], kind)
        panels[0].set(xlabel="Rotation, degrees", ylabel=f"{kind.capitalize()} correct, %")
        panels[1].set(xlabel="Scale")
        figure.legend(*panels[0].get_legend_handles_labels(), frameon=False, loc="outside right upper")
        figure.savefig(folder / f"context-{name}.png", dpi=90)

    figure, (rates, counts) = _figure()
    entropies, correct = np.concatenate([part["entropy"] for part in paper.values()]).T
    kept = {threshold: entropies >= threshold for threshold in THRESHOLDS if entropies.max() >= threshold}
    rates.plot(list(kept), [correct[each].mean() for each in kept.values()], "o-")
    counts.plot(list(kept), [each.sum() / len(paper) for each in kept.values()], "o-")
    rates.set(xlabel="Entropy threshold, nats", ylabel="Fragments correct, %", ylim=(0, 100))
    counts.set(xlabel="Entropy threshold, nats", ylabel="Fragments kept for each root", ylim=(0, None))
    figure.savefig(folder / "context-entropy.png", dpi=90)


def _figure() -> tuple[Figure, Sequence[Axes]]:
    figure = Figure((10.5, 3.6), layout="constrained")
    panels = figure.subplots(1, 2)
    for panel in panels:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, panels


def _curves(panel: Axes, sweeps: Sequence[Results], kind: str) -> None:
    steps = list(sweeps[0])
    for name in sweeps[0][steps[0]][kind]:
        panel.plot(
            steps,
            [np.mean([sweep[step][kind][name] for sweep in sweeps]) for step in steps],
            ".-",
            label=name,
        )
    panel.set_ylim(0, 102)
