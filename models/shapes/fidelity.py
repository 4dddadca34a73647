"""How much of the labels' variation in shape the predictions keep."""

import numpy as np
from pydantic import BaseModel, Field

from models.arrays import Floats
from models.shapes.procrustes import (
    align,
    align_to,
    find_mirrored,
    has_shape,
    principal_components,
    reflected,
)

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
    """Compare (objects, landmarks, 2) labels and predictions after Procrustes alignment.

    Landmarks that most objects lack are left out, and then the objects that still lack one. None if too
    little remains, or if the labels do not vary.
    """
    known = np.isfinite(truths + points).all(axis=2)
    usual = 2 * known.sum(axis=0) > len(known)
    truths, points = truths[:, usual], points[:, usual]
    complete = has_shape(truths) & has_shape(points)
    if complete.sum() < LEAST_OBJECTS or usual.sum() < 3:
        return None
    mirrored = find_mirrored(truths[complete])
    aligned = align(reflected(truths[complete], mirrored))
    components = principal_components(aligned)
    if (total := components.variances.sum()) < RIGID:
        return None
    true = components.scores(aligned)
    found = align_to(reflected(points[complete], mirrored), components.mean)
    predicted = components.scores(found) - components.scores(found).mean(axis=0)
    leading = np.flatnonzero(components.variances[:COMPONENTS] > RIGID)
    return ShapeFidelity(
        objects=len(true),
        landmarks=usual.sum(),
        variance_kept=found.var(axis=0).sum() / aligned.var(axis=0).sum(),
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
