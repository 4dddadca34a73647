"""The parts and tables of video.md."""

import numpy as np

from benchmarks.manual import percent, table, whole
from benchmarks.run import Figures, Part, Run, Stage
from benchmarks.video.individuals import individuals
from benchmarks.video.tracking import beside_movement, crossings, memory, on_the_mouse

MOUSE, FLIES = "mouse-openfield", "fly-pair"


def parts(run: Run) -> dict[str, Part]:
    return {
        "memory": Part(memory, run.among(f"{MOUSE} 10", f"{MOUSE} 1")),
        "individuals": Part(individuals, run.among(FLIES)),
        "mouse": Part(on_the_mouse, run.among(MOUSE)),
        "crossings": Part(crossings, ["fish"], Stage.TRAINING),
        "movement": Part(beside_movement, run.among(FLIES), by_default=bool(run.movement)),
    }


def tables(results: Figures) -> dict[str, str]:
    flies = [
        (
            *("After a gap" if "gap" in name else "Plain", "named" in name, scores["tracks"]),
            *(percent(scores[key]) for key in ("right", "spread_found", "spread_false")),
        )
        for name, scores in results["individuals"].get(FLIES, {}).items()
    ]
    mouse = [
        (whole(f["frames"]), percent(f["on_the_animal"]), percent(f["with_a_snout"]), f["jumps"])
        for f in results["mouse"].values()
    ]
    shares = [list(clip.values()) for clip in results["crossings"].get("fish", {}).values()]
    summaries = {"Mean": np.mean, "Worst": np.min} if shares else {}
    return {
        "individuals": table(
            "Clip | Names | Tracks | Animals right | Spread frames found | Others taken for spread", flies
        ),
        "mouse": table("Frames | On the mouse | Snout given | Jumps", mouse),
        "crossings": table(
            "Clip | Frames with no wrong number | Right of the fish found | Right of all fish | "
            "Frames with all five",
            [(title, *map(percent, summary(shares, axis=0))) for title, summary in summaries.items()],
        ),
        "memory": table(
            "Frames | Worker's peak (MB) | API's peak (MB)",
            [map(whole, f.values()) for f in reversed(results["memory"].values())],
        ),
        "movement": table(
            "Figure | Largest difference",
            [(name.capitalize(), f"{gap:.1g}") for name, gap in results["movement"].get(FLIES, {}).items()],
        ),
    }
