"""Markdown tables of the sections' figures. Each takes a section's results, by set."""

from collections.abc import Iterable, Sequence

from benchmarks.versus.trial import Figures


def table(header: str, rows: Iterable[Sequence[object]]) -> str:
    lines = [header.split(", "), ["---"] * len(header.split(", ")), *rows]
    return "\n".join("| " + " | ".join(map(_cell, line)) + " |" for line in lines)


def percent(share: float) -> str:
    return f"{100 * share:.1f}%".replace(".0%", "%")


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else f"{value:.2f}" if isinstance(value, float) else str(value)


def accuracy(sets: Figures) -> str:
    return table(
        "Set, landmarkd, posed, dlib, posed, dlib's setting, landmarkd / dlib",
        (
            (
                name,
                f["plain"],
                f["posed"],
                f["dlib"],
                f["dlib_posed"],
                f["dlib_setting"],
                f["plain"] / f["dlib"],
            )
            for name, f in sets.items()
        ),
    )


def moving(sets: Figures) -> str:
    return table(
        "Set, Landmark, landmarkd, dlib, Mean shape",
        (
            (name, landmark, errors["ours"], errors["dlib"], errors["mean_shape"])
            for name, f in sets.items()
            for landmark, errors in f["moving"].items()
        ),
    )


def learning(sets: Figures) -> str:
    return table(
        "Set, 5 images, posed, 20 images, posed, All, posed, Images in all",
        (
            (name, *(each[view] for each in f.values() for view in ("plain", "posed")), f["all"]["rows"])
            for name, f in sets.items()
        ),
    )


def speed(sets: Figures) -> str:
    tasks = ("plain", "posed", "empty", "candidates", "training")
    return table(
        "Set, Landmarks, Detection (ms), Posed (ms), No object (ms), Candidates (ms), Training (s)",
        (
            (name, f["landmarks"], *("{ours:.1f} / {dlib:.1f}".format(**f[task]) for task in tasks))
            for name, f in sets.items()
        ),
    )


def photos(sets: Figures) -> str:
    return table(
        "Made from, Decoding (ms), With detection (ms), Error, Error at the original size",
        (
            (name, round(p["decode"]), round(p["decode_and_detect"]), p["error"], p["original_error"])
            for name, f in sets.items()
            for p in [f["photo"]]
        ),
    )


def large_training(sets: Figures) -> str:
    return table(
        "Made from, Images, Size, CPU (s), Peak memory (MB)",
        (
            (name, run["images"], pixels, f"{run['seconds']:.1f}", round(run["megabytes"]))
            for name, f in sets.items()
            for kind, pixels in (("large", "24 MP"), ("small", "0.08 MP"))
            for run in f[kind]
        ),
    )


def rejection(sets: Figures) -> str:
    kinds = ("blank", "noise", "other")
    return table(
        "Set, Found, Found posed, Blanks rejected, Noise rejected, Other categories rejected",
        (
            (name, *map(percent, f["found"].values()), *(_some_of(f["rejected"].get(kind)) for kind in kinds))
            for name, f in sets.items()
        ),
    )


def _some_of(counts: Sequence[int] | None) -> str | None:
    return counts and "{} of {}".format(*counts)


def calibration(sets: Figures) -> str:
    return table(
        "Set, Gap for objects, Gap for landmarks, Confidence in plain view, Under a disc, Then below 0.5",
        (
            (name, _gap(f["objects"]), _gap(f["points"]), h["uncovered"], h["confidence"], percent(h["low"]))
            for name, f in sets.items()
            for h in [f["hidden"]]
        ),
    )


def _gap(bins: list[Figures]) -> str:
    """The expected calibration error."""
    total = sum(each["count"] for each in bins)
    return percent(sum(each["count"] * abs(each["said"] - each["right"]) for each in bins) / total)


def report(sets: Figures) -> str:
    return table(
        "Set, Reported error, Suspects as published, Exchange caught, Flipped y caught",
        ((name, *f["report"].values()) for name, f in sets.items()),
    )


def mirrors(sets: Figures) -> str:
    return table(
        "Set, Handed, Flagged as they are, Flagged in a mirror, Error, In a mirror, Trained on both hands",
        (
            (name, f["handed"], *flagged, f["plain"], f.get("mirrored"), f.get("mixed"))
            for name, f in sets.items()
            for flagged in [map(percent, (f["flagged_plain"], f["flagged_mirrored"]))]
        ),
    )


def several(sets: Figures) -> str:
    return table(
        "Set, Found, False objects, Error of those found, Error when trained on pairs",
        (
            (name, percent(f["found"]), f["extra"], f["error"], f["trained_on_pairs"])
            for name, f in sets.items()
        ),
    )


def cover(sets: Figures) -> str:
    searches = ("uncovered", "auto", "whole", "parts")
    return table(
        "Set, Uncovered, `auto`, `whole`, `parts`",
        (
            (name, *(f"{f[search]['error']:.2f} ({percent(f[search]['found'])})" for search in searches))
            for name, f in sets.items()
        ),
    )
