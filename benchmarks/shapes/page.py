"""The parts and tables of shapes.md."""

from benchmarks.manual import table, whole
from benchmarks.run import Figures, Part, Run
from benchmarks.shapes.procrustes import beside_ktch, costs, sliding_beside_ktch
from benchmarks.shapes.rulers import scales_read


def parts(run: Run) -> dict[str, Part]:
    return {
        "ktch": Part(beside_ktch, run.among("fly-wings", "imm-faces", "leaves", "salmon"), by_default=False),
        "sliding": Part(sliding_beside_ktch, ["outlines"], by_default=False),
        "shape-costs": Part(costs, ["drawn"], by_default=False),
        "rulers": Part(scales_read, ["With numbers", "Ticks only"], by_default=False),
    }


def tables(results: Figures) -> dict[str, str]:
    cost = results["shape-costs"].get("drawn", {})
    agreement = [
        (name, f["objects"], f"{f['coordinates']:.0e}", f"{f['scores']:.0e}", f"{f['spread']:.3f}")
        for name, f in results["ktch"].items()
    ]
    sliding = [
        (way, f"{f['energy']:.4f}", f"{f['correlation']:.4f}")
        for way, f in results["sliding"].get("outlines", {}).items()
    ]
    rulers = [
        (kind, f["found"], f"{f['median']:.3f}%", f"{f['worst']:.3f}%", f["false"])
        for kind, f in results["rulers"].items()
    ]
    return {
        "ktch": table(
            "Set | Objects | Coordinates differ by | Scores differ by | Standard deviation of PC1", agreement
        ),
        "analysis": table(
            "landmarkd (ms) | ktch and scikit-learn (ms)", [map(whole, cost["ms"].values())] if cost else []
        ),
        "sliding": table("Semilandmarks | Mean bending energy | Correlation with ktch", sliding),
        "slid": table(
            "Specimens | CPU seconds", [(whole(int(n)), s) for n, s in cost.get("slid", {}).items()]
        ),
        "http": table(
            "Specimens | Measurements CSV (s) | Shapes view (s) | Shapes CSV (s)",
            [(whole(int(n)), *seconds.values()) for n, seconds in cost.get("http", {}).items()],
        ),
        "rulers": table("Ruler | Found | Median error | Worst error | Found in 5 photos without one", rulers),
    }
