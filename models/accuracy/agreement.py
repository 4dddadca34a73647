"""Each measurement's bias and 95% limits of agreement with the labels (Bland and Altman, 1986)."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from pydantic import BaseModel, Field

from models.accuracy.comparison import Comparison
from models.arrays import Floats
from models.shapes.curves import Curve
from models.shapes.measurements import MeasurementPlan
from models.shapes.measurer import Measurer, unit_of
from models.shapes.scales import PIXELS, Scale

LEAST_PAIRS = 3


@dataclass(frozen=True)
class Measuring:
    """What is measured on a data set, the scales that its images have, by name, and its curves."""

    plan: MeasurementPlan = field(default_factory=MeasurementPlan)
    scales: Mapping[str, Scale] = field(default_factory=dict)
    curves: tuple[Curve, ...] = ()


class Agreement(BaseModel):
    """Of the model's value minus the labels'. Null with fewer than three objects to compare."""

    name: str
    unit: str
    objects: int
    empty: int = Field(description="Objects that the labels measure and the model does not.")
    typical: float | None = Field(default=None, description="The median of the labels' values.")
    bias: float | None = None
    lower: float | None = None
    upper: float | None = None


def agreements(comparison: Comparison, names: Sequence[str], measuring: Measuring) -> list[Agreement]:
    """Compares what a user would get: a rejected object or a hidden point gives no value, and a ruler is
    read where the model found it. Of objects in several units, those of the commonest real one count."""
    if not measuring.plan.measurements:
        return []
    measurer = Measurer(measuring.plan, tuple(names))

    def measure(objects: Floats) -> tuple[Floats, list[Scale | None]]:
        places = zip(objects, comparison.image_sizes.tolist(), comparison.images, strict=True)
        scales = [measurer.scale(points, size, measuring.scales.get(image)) for points, size, image in places]
        return measurer.measure(objects, scales), scales

    (true, true_scales), (found, found_scales) = measure(comparison.truths), measure(comparison.exported)
    results = []
    for measurement, labelled, predicted in zip(measuring.plan.measurements, true.T, found.T, strict=True):
        units = np.array(
            [[unit_of(measurement.kind, s) for s in both] for both in (true_scales, found_scales)]
        )
        counts = Counter(units[0].tolist())
        unit = max(counts, key=lambda each: (each.rstrip("²") != PIXELS, counts[each]))
        asked = np.isfinite(labelled) & (units[0] == unit)
        paired = asked & np.isfinite(predicted) & (units[1] == unit)
        agreement = Agreement(
            name=measurement.name, unit=unit, objects=paired.sum(), empty=(asked & ~paired).sum()
        )
        if paired.sum() >= LEAST_PAIRS:
            differences = (predicted - labelled)[paired]
            bias, reach = (
                float(differences.mean()),
                _deviations(len(differences)) * float(differences.std(ddof=1)),
            )
            agreement.typical = float(np.median(labelled[paired]))
            agreement.bias, agreement.lower, agreement.upper = bias, bias - reach, bias + reach
        results.append(agreement)
    return results


def _deviations(count: int) -> float:
    """Standard deviations that hold 95% of future differences. 1.96 would flatter a small sample."""
    from scipy.special import stdtrit

    return float(stdtrit(count - 1, 0.975) * np.sqrt(1 + 1 / count))
