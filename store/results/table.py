"""The resolved table: what the page shows, and what every writer takes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from models.arrays import Floats
from models.detection import Box
from models.shapes.curves import Curve
from models.shapes.measurements import MeasurementPlan
from models.shapes.scales import Scale
from store.formats.records import Specimen

if TYPE_CHECKING:
    from store.results.video_tracks import VideoTracks

Pairs = tuple[tuple[str, str], ...]
# What a format with one scale for all does if some objects lack theirs.
Unscaled = Literal["refuse", "omit", "pixels"]


class Moment(NamedTuple):
    frame: int
    time: float
    status: str
    tracks: Sequence[int]  # of the row's objects


@dataclass(frozen=True)
class Row:
    """One image, or one frame of a video."""

    image: str
    width: int
    height: int
    objects: Floats  # (objects, landmarks, 2), NaN where missing
    scales: Sequence[Scale | None]  # one for each of `or_blank()`; NaN where a ruler's point is missing
    group: str = ""
    specimens: tuple[Specimen, ...] = ()
    confidences: tuple[float, ...] = ()  # of predicted objects
    point_confidences: Floats | None = None  # (objects, landmarks)
    boxes: Sequence[Box] = ()  # of a context's objects
    negative: bool = False  # known to hold no object
    orientation: int = 1  # EXIF's
    default_id: str = ""  # for a TPS record that came without one
    read_file: Callable[[], bytes] | None = None  # for the formats that pack the images too
    frame_of: tuple[str, int] | None = None  # the video and the frame that an image was taken from
    moment: Moment | None = None
    repeats: "Row | None" = None  # of a label: the same image with an object for each marking, if it has more
    owners: tuple[int, ...] = ()  # in such a row, which of the image's specimens each object is

    @property
    def pixel_aspect(self) -> float:
        return self.scales[0].aspect if self.scales[0] else 1.0

    def individual(self, index: int) -> str:
        return self.specimens[index].individual if index < min(len(self.specimens), len(self.objects)) else ""

    def marking(self, index: int) -> tuple[str, str]:
        """The observer and the replicate."""
        return (
            self.specimens[index].marking
            if index < min(len(self.specimens), len(self.objects))
            else ("", "1")
        )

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
        return or_blank(self.objects)

    def outline(self, index: int) -> Floats:
        """What an object's bounding box holds: a context's corners, or else the points that are placed."""
        if not self.boxes:
            return self.objects[index][np.isfinite(self.objects[index][:, 0])]
        box = self.boxes[index]
        corners = np.array([1, 1, -1, -1]) * box.width + 1j * np.array([1, -1, 1, -1]) * box.height
        turned = complex(box.cx, box.cy) + corners / 2 * np.exp(-1j * np.radians(box.rotation))
        return np.column_stack([turned.real, turned.imag]).round(3)


@dataclass(frozen=True)
class Table:
    """Labels or results, under their final names and with their scales. The rows are read once, in order."""

    landmarks: tuple[str, ...]
    rows: Iterable[Row] = ()
    predicted: bool = False
    boxed: bool = False  # its objects are a context's boxes, each with one point at its centre
    skeleton: Pairs = ()
    twins: Pairs = ()  # left and right
    curves: tuple[Curve, ...] = ()
    specimen_table: str = ""  # the user's own, as the text of a CSV file
    kind: str = ""  # of object, such as `mouse`
    individuals: tuple[str, ...] = ()  # the names that the data set knows, in its order
    most_objects: int = 1  # that were asked for, which fixes the layout of a wide table
    plan: MeasurementPlan = field(default_factory=MeasurementPlan)
    folder: str = ""  # holds all the images, and is left out of their names
    videos: Sequence["VideoTracks"] = ()  # whose frames the rows are. They give the same points as arrays.
    unscaled: Unscaled = "refuse"
    reflect: bool | None = None  # how geomorph is to align the shapes, as for `Shapes.of`
    slide: bool = True


def or_blank(objects: Floats) -> Floats:
    return objects if len(objects) else np.full((1, *objects.shape[1:]), np.nan)
