"""What more labels would buy, and which images to mark next."""

from collections.abc import Iterator, Sequence

import numpy as np

from models.detection import DetectOptions, Detector
from models.examples import Example, Progress
from models.landmarks.report import LandmarkReport, MoreLabels, NextImage

TRIED, SUGGESTED = 40, 10  # unmarked images
EVEN_SCATTER = 0.06  # 1 - median / mean, for the distances of points with the same Gaussian noise
MENDED = (0.2, 0.6)  # the share of the error beyond that scatter which twice the images remove
ANY_GAIN = 0.05  # added to the upper estimate, for what they remove of the scatter itself


def advise_on_labels(
    model: Detector, examples: Sequence[Example], report: LandmarkReport, progress: Progress
) -> MoreLabels:
    """The gain is an estimate from the shape of the held-out errors, and not a measurement."""
    gain, mark_next = _gain(report), _doubted(model, examples, progress)
    if gain:
        detail = (
            f"More labels: {2 * report.images:,} marked images in place of {report.images:,} would "
            f"probably lower the error by {gain[0]:.0%} to {gain[1]:.0%}."
        )
    else:
        detail = "More labels: mark more images, so that the model can be validated."
    if mark_next:
        detail += f" Mark these next: {', '.join(each.image for each in mark_next)}."
    return MoreLabels(gain=gain, mark_next=mark_next, detail=detail)


def _gain(report: LandmarkReport) -> tuple[float, float] | None:
    """More images mend the occasional large error, but hardly the even scatter, which labels have too."""
    if not (report.error and report.errors and report.errors.median):
        return None
    tail = 1 - report.errors.median.percent_of_span / max(report.error.percent_of_span, 1e-9)
    excess = max(tail - EVEN_SCATTER, report.errors.lost)
    return round(MENDED[0] * excess, 2), round(MENDED[1] * excess + ANY_GAIN, 2)


def _doubted(model: Detector, examples: Sequence[Example], progress: Progress) -> list[NextImage]:
    """Of unmarked images from all through the set, those that the model is least sure of, one a group."""
    unmarked = [example for example in examples if not len(example.objects) and not example.empty]
    places = np.linspace(0, len(unmarked) - 1, min(TRIED, len(unmarked))).round().astype(int)
    by_group: dict[str, NextImage] = {}
    for _, group, image in sorted(
        _tried(model, [unmarked[place] for place in places], progress), key=lambda each: each[0]
    ):
        by_group.setdefault(group, image)
    return list(by_group.values())[:SUGGESTED]


def _tried(
    model: Detector, examples: Sequence[Example], progress: Progress
) -> Iterator[tuple[float, str, NextImage]]:
    for done, example in enumerate(examples):
        progress(done / len(examples), "trying unmarked images")
        try:
            image = example.load()
        except Exception:  # an unmarked image that is damaged must not cost the user the model
            continue
        sureness, why = 0.0, "Nothing was found."
        for best in model.detect(image, DetectOptions(min_confidence=0))[:1]:
            sureness = best.confidence * float(best.point_confidences.mean())
            if best.confidence >= DetectOptions.min_confidence:
                weakest = int(best.point_confidences.argmin())
                why = f"Least sure of {model.names[weakest]} ({best.point_confidences[weakest]:.0%})."
        yield sureness, example.group, NextImage(image=example.name, why=why)
