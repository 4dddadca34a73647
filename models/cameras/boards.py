"""The printed board that cameras are calibrated with, and finding its corners in a picture."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from models.arrays import Floats, Image, Indices
from models.shapes.measurements import Length, Unit

FEWEST_CORNERS = 8  # in a picture that counts

_Side = Annotated[int, Field(ge=3, le=60)]


class Board(BaseModel):
    """As in Anipose's board.toml. Without markers it is a chessboard."""

    model_config = ConfigDict(frozen=True)

    board_x: _Side = Field(description="Squares across a ChArUco board, or inner corners of a chessboard.")
    board_y: _Side
    square_length: Length
    marker_length: Length | None = None
    marker_bits: Literal[4, 5, 6, 7] = 4
    dict_size: Literal[50, 100, 250, 1000] = 1000
    unit: Unit | None = Field(default=None, description="Of the lengths, and so of every 3D point.")
    fisheye: bool = Field(default=False, description="The lenses are wider than about 120 degrees.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.marker_length and self.marker_length >= self.square_length:
            raise ValueError("marker_length must be less than square_length")
        if self.marker_length and self.board_x * self.board_y // 2 > self.dict_size:
            raise ValueError("the board has more markers than dict_size")
        return self

    def __str__(self) -> str:
        if self.marker_length:
            return f"ChArUco board of {self.board_x} by {self.board_y} squares ({self.marker_bits} bits)"
        return f"chessboard of {self.board_x} by {self.board_y} inner corners"

    @property
    def _grid(self) -> tuple[int, int]:
        """Rows and columns of corners."""
        return self.board_y - bool(self.marker_length), self.board_x - bool(self.marker_length)

    def corners(self) -> Floats:
        """(corners, 3), row by row."""
        rows, columns = np.indices(self._grid).reshape(2, -1)
        return np.column_stack([columns, rows, 0 * rows]) * float(self.square_length)

    def numberings(self) -> list[Indices]:
        """The orders in which a camera may find the corners: a chessboard looks alike when turned."""
        grid = np.arange(len(self.corners())).reshape(self._grid)
        turns = [0] if self.marker_length else [0, 1, 2, 3] if self.board_x == self.board_y else [0, 2]
        return [np.rot90(grid, turn).ravel() for turn in turns]

    def find(self, grey: Image) -> Floats:
        """(corners, 2) pixels, NaN where not seen. All are NaN unless they fix the board's pose."""
        found = self._find_charuco(grey) if self.marker_length else self._find_chessboard(grey)
        rows, columns = np.nonzero(np.isfinite(found[:, 0]).reshape(self._grid))
        spread = len(rows) >= FEWEST_CORNERS and all(
            (np.bincount(lines) > 1).sum() > 1 for lines in (rows, columns)
        )
        return found if spread else np.full_like(found, np.nan)

    def _find_chessboard(self, grey: Image) -> Floats:
        import cv2

        flags = cv2.CALIB_CB_ADAPTIVE_THRESH | cv2.CALIB_CB_NORMALIZE_IMAGE | cv2.CALIB_CB_FAST_CHECK
        seen, corners = cv2.findChessboardCorners(grey, self._grid[::-1], flags=flags)
        if not seen:
            return np.full((len(self.corners()), 2), np.nan)
        grid = corners.reshape(*self._grid, 2)
        reach = int(max(2, 0.4 * min(np.linalg.norm(np.diff(grid, axis=k), axis=2).min() for k in (0, 1))))
        until = cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_MAX_ITER, 30, 0.01
        grid = cv2.cornerSubPix(grey, corners, (reach, reach), (-1, -1), until).reshape(grid.shape)
        is_mirrored = np.linalg.det([grid[0, -1] - grid[0, 0], grid[-1, 0] - grid[0, 0]]) < 0
        return (grid[::-1] if is_mirrored else grid).reshape(-1, 2).astype(float)

    def _find_charuco(self, grey: Image) -> Floats:
        from cv2 import aruco

        bits = self.marker_bits
        markers = aruco.getPredefinedDictionary(getattr(aruco, f"DICT_{bits}X{bits}_{self.dict_size}"))
        ratio = (self.marker_length or 0) / self.square_length
        board = aruco.CharucoBoard((self.board_x, self.board_y), 1.0, ratio, markers)
        found = np.full((len(self.corners()), 2), np.nan)
        # Before its release 4.6, OpenCV drew boards with an even number of rows another way.
        for is_older in (False, True)[: 2 - self.board_y % 2]:
            board.setLegacyPattern(is_older)
            corners, ids, _, _ = aruco.CharucoDetector(board).detectBoard(grey)
            if ids is not None and len(ids) >= FEWEST_CORNERS:
                found[ids.ravel().astype(int)] = corners.reshape(-1, 2)
                break
        return found
