"""The parts and tables of cameras.md."""

from benchmarks.cameras.comparison import beside_aniposelib
from benchmarks.manual import table
from benchmarks.run import Figures, Part, Run

SESSION = "four-cameras"


def parts(run: Run) -> dict[str, Part]:
    return {"cameras": Part(beside_aniposelib, run.among(SESSION), by_default=bool(run.aniposelib))}


def tables(results: Figures) -> dict[str, str]:
    boards, points = results["cameras"][SESSION].values()
    error, seconds = points["error"], points["seconds"]
    rows = [
        (
            "Reprojection error on held-out board pictures (px)",
            boards["ours"]["pixels"],
            boards["peer"]["pixels"],
        ),
        ("Error of lengths on those boards (mm)", boards["ours"]["lengths"], boards["peer"]["lengths"]),
        ("Planted points' error (mm), beside its plain method", error["ours"], error["plain"]),
        (
            f"The same in the first {points['short']} frames, beside its RANSAC",
            error["ours_short"],
            error["ransac"],
        ),
        ("CPU seconds for an hour, beside its plain method", seconds["ours"], seconds["plain"]),
        (
            f"The same beside its RANSAC, scaled up from {points['short']} frames",
            seconds["ours"],
            seconds["ransac"],
        ),
    ]
    cells = [
        (title, f"{ours:.3g}", f"{peer:,.0f}" if peer > 100 else f"{peer:.3g}", f"{ours / peer:.2g}")
        for title, ours, peer in rows
    ]
    return {
        "aniposelib": table("Measure | landmarkd | aniposelib | Ratio", cells),
        "memory": table("Six minutes (MB) | An hour (MB)", [[round(mb) for mb in points["mb"].values()]]),
    }
