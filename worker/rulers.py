"""The ruler that a landmark model learns from its data set's two-point scales, and reads in new photos."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from models.arrays import Image
from models.detection import Detector
from models.shapes.measured import FoundRuler
from models.shapes.scales import Scale
from store.datasets.dataset import Dataset
from store.datasets.footage import HAND_SCALE
from store.datasets.index import open_index
from store.replies import PIXEL_DIGITS
from store.results.plans import read_plan

if TYPE_CHECKING:
    from models.landmarks.model import LandmarkModel
    from models.landmarks.report import LandmarkReport


def with_ruler(model: "LandmarkModel", report: "LandmarkReport", dataset: Dataset) -> "LandmarkModel":
    """Adds to the report what came of it."""
    from models.rulers.ruler import LEAST_SCALES, ClickedScale, train_ruler

    with open_index(dataset.folder) as index:
        plan = read_plan(index)
    clicked, unit = [], ""
    for record in dataset.records():
        if len(given := record.facts.get(HAND_SCALE, ())) == 3 and record.facts.get("pixel_aspect", 1) == 1:
            scale = Scale(given[0], given[1] or plan.file_unit or "").in_unit(unit or plan.unit)
            if scale.unit == (unit := unit or scale.unit):
                load = partial(dataset.load, record, colour=False)
                clicked.append(ClickedScale(load, np.array(given[2]), scale.per_pixel))
    if len(clicked) < LEAST_SCALES:
        hint = (
            f"To have the ruler found in new photos, set a scale from two points on {LEAST_SCALES} or more."
        )
        report.notes += [hint] * bool(clicked)
        return model
    ruler, report.ruler = train_ruler(clicked, unit)
    found = f"found in {report.ruler.found} of {report.ruler.images} photos that were held out"
    report.notes.append(
        f"The ruler was {found}. Its scale was off by {report.ruler.median_error:.2f}%, and at most by "
        f"{report.ruler.worst_error:.2f}%."
        if ruler
        else f"No ruler was learned: it was {found}, and has to be the same ruler and read right in most."
    )
    return replace(model, ruler=ruler)


def read_ruler(model: Detector, image: Image, pixel_aspect: float) -> FoundRuler | None:
    """None if the model knows no ruler."""
    if not (ruler := getattr(model, "ruler", None)):
        return None
    from models.geometry.pyramid import to_grey

    if not (reading := pixel_aspect == 1 and ruler.read(to_grey(image))):
        return FoundRuler(per_pixel=None, unit=ruler.unit)
    return FoundRuler(
        per_pixel=float(f"{reading[0]:.7g}"), unit=ruler.unit, ends=reading[1].round(PIXEL_DIGITS).tolist()
    )
