"""How much of the labels' variation in shape the predictions keep."""

import numpy as np
from pydantic import BaseModel, Field

from models.arrays import Floats
from models.shapes.morphospace import TooFewShapes, morphospace
from models.shapes.procrustes import align_to, has_shape, reflected

COMPONENTS = 3
LEAST_OBJECTS = 8
RIGID = 1e-8  # shape variance that is mere rounding


class ComponentFidelity(BaseModel):
    share: float = Field(description="Of the labels' shape variance, that which lies along this component.")
    slope: float = Field(description="Of predicted on labelled scores. Below 1, differences shrink.")
    slope_error: float = Field(description="The slope's standard error.")
    variance_kept: float


class ShapeFidelity(BaseModel):
    objects: int
    landmarks: int
    variance_kept: float = Field(description="The predictions' shape variance over the labels'.")
    slope: float = Field(description="Of predicted on labelled shape, over all components.")
    components: list[ComponentFidelity]


def shape_fidelity(truths: Floats, points: Floats) -> ShapeFidelity | None:
    """Compare (objects, landmarks, 2) labels with complete predictions, in the labels' `morphospace`.

    None if there are too few, or if the labels do not vary.
    """
    answered = has_shape(points)
    try:
        space = morphospace(truths[answered])
    except TooFewShapes:
        return None
    components, true = space.components, space.scores
    if len(true) < LEAST_OBJECTS or (total := components.variances.sum()) < RIGID:
        return None
    points = points[answered][space.objects][:, space.landmarks]
    found = align_to(reflected(points, space.mirrored), components.mean)
    predicted = components.scores(found) - components.scores(found).mean(axis=0)
    leading = np.flatnonzero(components.variances[:COMPONENTS] > RIGID)
    return ShapeFidelity(
        objects=len(true),
        landmarks=len(space.landmarks),
        variance_kept=found.var(axis=0).sum() / space.aligned.var(axis=0).sum(),
        slope=np.sum(true * predicted) / np.sum(true**2),
        components=[_along(true[:, i], predicted[:, i], components.variances[i] / total) for i in leading],
    )


def _along(true: Floats, predicted: Floats, share: float) -> ComponentFidelity:
    slope = true @ predicted / (true @ true)
    scatter = np.sum((predicted - slope * true) ** 2) / (len(true) - 2)
    return ComponentFidelity(
        share=share,
        slope=slope,
        slope_error=np.sqrt(scatter / (true @ true)),
        variance_kept=predicted @ predicted / (true @ true),
    )
