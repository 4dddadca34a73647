"""The README's figures."""

from statistics import mean

from benchmarks.accuracy.page import best_of_dlib, over_rivals
from benchmarks.accuracy.recorded import DEEPLABCUT, RESNET_BY_KIND
from benchmarks.manual import table
from benchmarks.run import Figures
from benchmarks.speed.page import MOUSE


def headline(results: Figures) -> str:
    """`results` are by page. What was not measured is left out."""
    errors = _errors(results["accuracy"]["accuracy"], best_of_dlib(results["accuracy"]["dlib"]))
    sentences = _sentences(results["speed"], results["papers"]["roots"])
    return "\n\n".join(filter(None, [errors, "\n".join(sentences)]))


def _errors(sets: Figures, dlib: dict[str, float]) -> str:
    field, specimens, varied = RESNET_BY_KIND.values()
    dlib = dlib if dlib.keys() == specimens.keys() else {}
    comparisons = [
        ("Four of specimens: fly wings, two of faces, mice in a mirror", "dlib", dlib),
        ("The four of specimens", "ResNet-50, recorded", specimens),
        ("Two of mice", "DeepLabCut, recorded", DEEPLABCUT),
        ("Six field projects: those mice, salmon, gauges, leaves, bees", "ResNet-50, recorded", field),
        ("Three of varied objects: cats, ducks, motorbikes", "ResNet-50, recorded", varied),
    ]
    rows = []
    for title, rival, errors in comparisons:
        if together := over_rivals(sets, errors):
            ratios = sorted((sets[name]["error"] / error, name) for name, error in errors.items())
            rows.append((title, rival, together, *("{:.2f}, {}".format(*ratios[end]) for end in (0, -1))))
    return table("Sets | Rival | Our error over its | At best | At worst", rows)


def _sentences(speed: Figures, roots: Figures) -> list[str]:
    said = []
    if video := speed["tracking"].get(MOUSE):
        said += [
            f"`landmarkd detect` tracks a mouse at {video['rate']:.0f} frames a second from start to finish."
        ]
        if "sleap" in video:
            said += [f"That is {video['rate'] / video['sleap']:.0f} times as fast as SLEAP's forward passes."]
    if request := speed["requests"].get(MOUSE):
        said += [f"One image of the mouse takes {request['ours']:.0f} ms over HTTP."]
    if seconds := speed["models"].get(MOUSE, {}).get("seconds"):
        said += [f"Training its model takes {seconds / 60:.1f} minutes of one core."]
    if roots:
        correct = mean(part["Default"]["plain"] for part in roots.values())
        said += [f"From one box, a context model finds the part in {correct:.0f}% of new faces."]
    return said
