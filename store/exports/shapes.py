"""The shapes of an export's objects: an overview for drawing, and a table for other tools."""

import csv
from dataclasses import dataclass
from typing import TextIO

import numpy as np
from pydantic import BaseModel, Field

from models.arrays import Floats
from models.shapes.curves import Curve, curves_among
from models.shapes.measurer import Measurer, stretched
from models.shapes.morphospace import Morphospace, TooFewShapes, morphospace
from models.shapes.scales import PIXELS, Scale, known
from models.shapes.sliding import spline_weights
from runtime.errors import Conflict
from store.exports.measurements import number_cell
from store.exports.specimen_table import Joined, join_rows, own_columns
from store.exports.units import in_one_unit
from store.formats.sheets import as_number_or_text, as_text_cell
from store.results.table import Row, Table

COMPONENTS_SHOWN = 6
COMPONENTS_WRITTEN = 100
OUTLIERS_LISTED = 200
_DIGITS = 6
_GRID_CELLS = 20  # along the mean shape's longer side

Point = tuple[float, float]


class Component(BaseModel):
    share: float = Field(description="Of all the variance in shape.")
    axis: list[Point] = Field(description="The shape at a score is `mean` plus the score times this.")
    grid: list[list[Point]] = Field(description="The same for `grid`, by the thin-plate spline.")
    scores: list[float] = Field(description="One for each object.")


class Outlier(BaseModel):
    index: int = Field(description="Into `images`, `objects` and `scores`.")
    distance: float = Field(description="Procrustes distance from the mean shape.")
    landmark: str = Field(description="The one farthest from its mean place.")
    exchanged_with: str | None = Field(description="Another, if the two seem to have changed places.")
    points: list[Point] = Field(description="Where the one, or the two, lie in the image.")


class ShapeOverview(BaseModel):
    landmarks: list[str]
    landmarks_left_out: list[str] = Field(description="A ruler's, and those that most objects lack.")
    incomplete: int = Field(description="Objects that were left out for a missing point.")
    mirrored: int = Field(description="Objects that were reflected to match the others.")
    without_scale: list[str] = Field(description="Images that lack a scale while others have one.")
    images: list[str]
    objects: list[int] = Field(description="Each object's index in its image.")
    groups: list[str]
    columns: dict[str, list[str]] = Field(description="Of the specimen table: a cell for each object.")
    without_row: list[str] = Field(description="Images that the specimen table, if there is one, lacks.")
    curves: list[Curve]
    mean: list[Point]
    grid: list[list[Point]] = Field(description="Rows of a square grid over the mean shape.")
    components: list[Component]
    outlier_count: int
    outliers: list[Outlier] = Field(description=f"The farthest {OUTLIERS_LISTED}.")


@dataclass(frozen=True)
class Shapes:
    table: Table
    space: Morphospace
    landmarks: list[str]
    places: list[tuple[Row, int]]  # each object's row, and its index there
    incomplete: int

    @classmethod
    def of(cls, table: Table, reflect: bool | None = None, *, slide: bool = False) -> "Shapes":
        rows, body = list(table.rows), Measurer(table.plan, table.landmarks).body
        places = [(row, index) for row in rows for index in range(len(row.objects))]
        shapes = np.concatenate(
            [
                np.empty((0, len(table.landmarks), 2)),
                *(stretched(row.objects, row.pixel_aspect) for row in rows),
            ]
        )
        names = [table.landmarks[column] for column in body]
        try:
            space = morphospace(shapes[:, body], reflect, names, table.curves if slide else ())
        except TooFewShapes as error:
            raise Conflict(str(error), code="too_few_shapes") from error
        landmarks = [names[index] for index in space.landmarks]
        kept = [places[index] for index in space.objects]
        return cls(table, space, landmarks, kept, len(places) - len(kept))

    @property
    def without_scale(self) -> list[str]:
        """Their sizes cannot be compared with the others', and are left empty."""
        lacking = [row.image for row, index in self.places if not known(row.scales[index])]
        return list(dict.fromkeys(lacking)) if len(lacking) < len(self.places) else []

    def overview(self) -> ShapeOverview:
        space, components = self.space, self.space.components
        shares = components.variances / (components.variances.sum() or 1)
        outliers, distances, specimens = space.outliers, space.distances, self._specimens()
        listed, grid = outliers[:OUTLIERS_LISTED], _grid_over(components.mean)
        weights = spline_weights(components.mean, grid.reshape(-1, 2)).reshape(*grid.shape[:2], -1)
        return ShapeOverview(
            landmarks=self.landmarks,
            landmarks_left_out=[name for name in self.table.landmarks if name not in self.landmarks],
            incomplete=self.incomplete,
            mirrored=space.mirrored.sum(),
            without_scale=self.without_scale,
            images=[self.table.folder + row.image for row, _ in self.places],
            objects=[index for _, index in self.places],
            groups=[row.group for row, _ in self.places],
            columns=specimens.columns,
            without_row=specimens.without_row,
            curves=list(curves_among(self.table.curves, self.landmarks)),
            grid=grid.round(_DIGITS).tolist(),
            mean=components.mean.round(_DIGITS).tolist(),
            components=[
                Component(
                    share=share,
                    axis=axis.round(_DIGITS).tolist(),
                    grid=(weights @ axis).round(4).tolist(),
                    scores=scores.round(_DIGITS).tolist(),
                )
                for share, axis, scores in zip(
                    shares[:COMPONENTS_SHOWN], components.axes, space.scores.T, strict=False
                )
            ],
            outlier_count=len(outliers),
            outliers=[
                self._outlier(index, distances[index], [self.landmarks[each] for each in fault])
                for index, fault in zip(listed, space.faults(listed), strict=True)
            ],
        )

    def _outlier(self, index: int, distance: float, names: list[str]) -> Outlier:
        row, place = self.places[index]
        return Outlier(
            index=index,
            distance=distance,
            landmark=names[0],
            exchanged_with=next(iter(names[1:]), None),
            points=[row.objects[place, self.table.landmarks.index(name)].tolist() for name in names],
        )

    def _specimens(self) -> Joined:
        if not self.table.specimen_table:
            return Joined("", {}, [], [])
        return join_rows(self.table.specimen_table, self.table.folder, self.places)

    def write(self, file: TextIO) -> None:
        """A row an object, with its size, its scores, its aligned coordinates and the user's own columns."""
        space, scales = self.space, self._scales()
        scores = space.scores[:, :COMPONENTS_WRITTEN]
        numbers = np.column_stack([space.distances, scores, space.aligned.reshape(len(scores), -1)])
        writer = csv.writer(file, lineterminator="\n")
        titles = [
            *("image", "group", "object", "mirrored", "centroid_size", "unit", "distance_to_mean"),
            *(f"PC{number + 1}" for number in range(scores.shape[1])),
            *(f"{name}_{axis}" for name in self.landmarks for axis in "xy"),
        ]
        own = own_columns(self.table, self.places, titles)
        writer.writerow(map(as_text_cell, [*titles, *own]))
        cells = ",".join(["%.8f"] * numbers.shape[1])  # one format for a row is quicker than one a number
        for (row, index), scale, mirrored, size, values, *said in zip(
            self.places, scales, space.mirrored, space.sizes, numbers, *own.values(), strict=True
        ):
            about = [
                as_text_cell(row.image),
                as_text_cell(row.group),
                index,
                int(mirrored),
                number_cell(size * scale.per_pixel),
            ]
            figures = (cells % tuple(values.tolist())).split(",")
            writer.writerow([*about, as_text_cell(scale.unit), *figures, *map(as_number_or_text, said)])

    def _scales(self) -> list[Scale]:
        scales = in_one_unit(
            [row.scales[index] for row, index in self.places], [row.image for row, _ in self.places]
        )
        first = next(filter(None, scales), None)
        return [scale or (Scale(np.nan, first.unit) if first else Scale(1, PIXELS)) for scale in scales]


def _grid_over(mean: Floats) -> Floats:
    """(rows, columns, 2), with a cell to spare on each side."""
    sides, middle = np.ptp(mean, axis=0), (mean.min(axis=0) + mean.max(axis=0)) / 2
    cell = sides.max() / _GRID_CELLS
    xs, ys = (np.arange(-half, half + 1) * cell for half in (sides / cell / 2 - 1e-6).astype(int) + 2)
    return np.stack(np.meshgrid(xs, ys), axis=-1) + middle
