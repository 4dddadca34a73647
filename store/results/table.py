"""The resolved table: what the page shows, and what every writer takes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from models.arrays import Floats
from models.shapes.measurements import MeasurementPlan
from models.shapes.scales import Scale
from store.formats.records import Specimen


@dataclass(frozen=True)
class Row:
    """One image of an export."""

    image: str
    width: int
    height: int
    objects: Floats  # (objects, landmarks, 2), NaN where missing
    group: str = ""
    specimens: tuple[Specimen, ...] = ()
    confidences: tuple[float, ...] = ()  # of predicted objects
    point_confidences: Floats | None = None  # (objects, landmarks)
    negative: bool = False  # known to hold no object
    orientation: int = 1  # EXIF's
    default_id: str = ""  # for a TPS record that came without one
    read_file: Callable[[], bytes] | None = None  # for the formats that pack the images too
    scale: Scale | None = None  # the image's own
    extra_cells: Sequence[Sequence[object]] = ()  # for each of its lines among measurements

    def marked(self) -> list[int]:
        """The objects that have a point. All those of a predicted one may be hidden."""
        return np.flatnonzero(np.isfinite(self.objects).any(axis=(1, 2))).tolist()

    def all_confidences(self, index: int) -> list[float]:
        """An object's, and then its landmarks'. NaN where there is none, as for a correction."""
        if not self.confidences or self.point_confidences is None:
            return [np.nan] * (1 + self.objects.shape[1])
        return [self.confidences[index], *self.point_confidences[index].tolist()]

    def or_blank(self) -> Floats:
        """For tables, in which an image without objects keeps its row."""
        return self.objects if len(self.objects) else np.full((1, *self.objects.shape[1:]), np.nan)


@dataclass(frozen=True)
class Table:
    """An export. Its rows are read once, one at a time."""

    landmarks: tuple[str, ...]
    rows: Iterable[Row]
    predicted: bool = False
    skeleton: tuple[tuple[str, str], ...] = ()
    plan: MeasurementPlan = field(default_factory=MeasurementPlan)
    folder: str = ""  # holds all the images, and is left out of their names
    extra_titles: tuple[str, ...] = ()  # of the last columns among measurements
