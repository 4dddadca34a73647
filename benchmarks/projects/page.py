"""The manual's tables of projects."""

from pathlib import Path

from benchmarks.harness import geometric_mean
from benchmarks.manual import fill_page
from benchmarks.projects.sections import Figures
from benchmarks.versus.tables import percent, table

# The errors that the project set out to beat: those of a ResNet-50 that was fine-tuned on a GPU.
REFERENCE = {
    "field": {
        "mouse-openfield": 1.41,
        "mouse-reaching": 3.55,
        "salmon": 3.35,
        "gauges": 1.38,
        "leaves": 1.39,
        "bees": 8.95,
    },
    "specimen": {"fly-wings": 0.40, "london-faces": 1.17, "imm-faces": 2.31, "mouse-mirror": 1.86},
    "varied": {"cat-faces": 4.30, "willow-duck": 7.91, "willow-motorbike": 10.22},
}


def write_page(results: Figures, folder: Path) -> None:
    known = [name for sets in REFERENCE.values() for name in sets]
    measured = results.get("accuracy", {})
    sets = {name: measured[name] for name in [*known, *measured] if name in measured}
    tables = {
        "accuracy": _accuracy(sets),
        "further": _further(results),
        "another_day": _another_day(sets),
        "wings": _wings(results.get("wings")),
        "answers": _answers(sets),
        "confidences": _confidences(sets),
        "speed": _speed({name: sets[name] for name in REFERENCE["field"] if name in sets}),
    }
    fill_page("benchmarks/projects.md", tables, folder)


def _accuracy(sets: Figures) -> str:
    rows = [
        _row(name, own, None)
        for name, own in sets.items()
        if not any(name in each for each in REFERENCE.values())
    ]
    for kind, references in REFERENCE.items():
        rows += [_row(name, sets.get(name), error) for name, error in references.items()]
        if references.keys() <= sets.keys():
            mean = geometric_mean([sets[name]["error"] / error for name, error in references.items()])
            rows.append([f"**{kind} sets**", "", "", "", f"**{mean:.2f}**", "", ""])
    return table("Set, Locator, Error, ResNet-50, Ratio, Posed, Report's error", rows)


def _row(name: str, own: Figures | None, reference: float | None) -> list[object]:
    if own is None:
        return [name, "not measured", "", reference, "", "", ""]
    ratio = reference and own["error"] / reference
    return [name, own["features"], own["error"], reference, ratio, own["posed"], own["reported"]]


def _further(results: Figures) -> str:
    wholes, rivals = results.get("all_images", {}), results.get("rival", {})
    rows = [
        [
            name,
            results.get("accuracy", {}).get(name, {}).get("error"),
            *(wholes.get(name, {}).get(key) for key in ("images", "error")),
            rivals.get(name, {}).get("error"),
        ]
        for name in wholes | rivals
    ]
    return (
        table("Set, Error with 20 images, Images in all, Error with them, ResNet-50 retrained", rows)
        if rows
        else "Not measured."
    )


def _another_day(sets: Figures) -> str:
    rows = [
        [name, own["features"], own["error"], own["another_day"], own["another_day"] / own["error"]]
        for name, own in sets.items()
        if "another_day" in own
    ]
    if ratios := [row[-1] for row in rows if row[1] == "network"]:
        rows.append(["**network sets**", "", "", "", f"**{geometric_mean(ratios):.2f}**"])
    return table("Set, Locator, Error, On another day, Ratio", rows) if rows else "Not measured."


def _wings(own: Figures | None) -> str:
    if not own:
        return "Not measured."
    row = [own["spread"], percent(own["found"]), percent(own["false"]), own["error"]]
    return table("Frames with a wing spread, Found, False, Error", [row])


def _answers(sets: Figures) -> str:
    keys = ("found", "right", "rejected", "turned_over", "marked_written", "missing_written")
    return table(
        "Set, Found, Answers right, Other kinds rejected, Turned over, "
        "Marked points visible, Missing points visible",
        _shares(sets, keys),
    )


def _confidences(sets: Figures) -> str:
    keys = ("object_gap", "landmark_gap", "wrong", "wrong_in_first_fifth", "wrong_in_worst_fifth")
    return table(
        "Set, Gap for objects, Gap for landmarks, Points wrong, Of those in the queue's first fifth, At best",
        _shares(sets, keys),
    )


def _shares(sets: Figures, keys: tuple[str, ...]) -> list[list[str | None]]:
    return [
        [name, *(None if own.get(key) is None else percent(own[key]) for key in keys)]
        for name, own in sets.items()
    ]


def _speed(sets: Figures) -> str:
    if not sets:
        return "Not measured."
    rows = []
    for name, own in sets.items():
        seconds, (ours, theirs) = (own["seconds"], own["rival_seconds"]), own["milliseconds"].values()
        training = [f"{seconds[0]:.0f} / {seconds[1]:.0f}", f"{seconds[0] / seconds[1]:.3f}"]
        rows.append(
            [
                name,
                own["features"],
                *training,
                f"{ours:.0f} / {theirs:.0f}",
                f"{ours / theirs:.3f}",
            ]
        )
    means = (
        geometric_mean([own["seconds"] / own["rival_seconds"] for own in sets.values()]),
        geometric_mean([own["milliseconds"]["ours"] / own["milliseconds"]["rival"] for own in sets.values()]),
    )
    rows.append(["**field sets**", "", "", f"**{means[0]:.3f}**", "", f"**{means[1]:.3f}**"])
    return table("Set, Locator, Training (s), Ratio, Detection (ms), Ratio", rows)
