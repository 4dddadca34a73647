"""What an object looks like, whatever its pose, as a short vector. It tells individuals of one kind apart."""

from dataclasses import dataclass

import cv2
import numpy as np

from models.arrays import Floats, Image, Mask
from models.geometry.frame import Frame
from models.geometry.pyramid import to_colour, to_grey
from models.geometry.transforms import scale_of, similarity


@dataclass(frozen=True)
class Portraitist:
    """Takes looks: the picture in about a hundred cells on the object, its shape, size and brightness.

    Each number is in units of what chance alone may change in it. Models store looks, so these stay fixed.
    """

    frame: Frame
    colour: bool
    from_cells: Floats  # 3x3, from a grid of cells to the frame
    inside: Mask  # (rows, columns) the cells that lie on the object

    @classmethod
    def of(cls, frame: Frame, colour: bool) -> "Portraitist":
        low, high = frame.shape.min(axis=0), frame.shape.max(axis=0)
        extent = np.maximum(high - low, 0.2)  # landmarks in a line still have a body around them
        cell = float(np.sqrt(extent.prod()) / 11)
        columns, rows = np.ceil(extent / cell).astype(int)
        corner = (low + high - cell * np.array([columns - 1, rows - 1])) / 2
        hull = cv2.convexHull(((frame.shape - corner) / cell).astype(np.float32))
        depths = [[cv2.pointPolygonTest(hull, (x, y), True) for x in range(columns)] for y in range(rows)]
        return cls(frame, colour, similarity(cell, 0, corner), np.array(depths) > -1)

    def look(self, image: Image, points: Floats, mirrored: bool) -> Floats:
        pose, shape = self.frame.align(points, mirrored)
        rows, columns = self.inside.shape
        to_image = pose @ self.from_cells @ similarity(1 / 4, 0, (-3 / 8, -3 / 8))
        flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
        fine = cv2.warpAffine(image, to_image[:2], (4 * columns, 4 * rows), None, flags, cv2.BORDER_REPLICATE)
        cells = cv2.resize(fine, (columns, rows), interpolation=cv2.INTER_AREA)
        shades = (to_colour(cells) if self.colour else to_grey(cells))[self.inside].ravel().astype(float)
        level, contrast = shades.mean(), shades.std() + 4
        overall = np.log([scale_of(pose), level + 4, contrast]) / (0.015, 0.1, 0.1)
        chance = 0.2 * contrast * (3**0.5 if self.colour else 1)  # a cell's channels change together
        outline = shape[:: 1 + len(shape) // 50].ravel().clip(-2, 2) / 0.02
        return np.concatenate([(shades - level) / chance, outline, overall])
