"""An array on disk, of which only the rows that are asked for are in memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from models.arrays import Floats

_BYTES_AT_ONCE = 2**21


@dataclass(frozen=True)
class RowFile:
    path: Path
    layout: np.dtype

    def __len__(self) -> int:
        return self.path.stat().st_size // self.layout.itemsize

    @property
    def step(self) -> int:
        """How many rows are read at once."""
        return max(1, _BYTES_AT_ONCE // self.layout.itemsize)

    def read(self, start: int, stop: int) -> Floats:
        """Those of the rows that exist."""
        start, stop = (min(max(each, 0), len(self)) for each in (start, stop))
        return np.fromfile(self.path, self.layout, max(0, stop - start), offset=start * self.layout.itemsize)

    def pieces(self) -> Iterator[Floats]:
        return (self.read(start, start + self.step) for start in range(0, len(self), self.step))

    def append(self, rows: Floats) -> None:
        with self.path.open("ab") as file:
            file.write(rows.tobytes())

    def replace(self, start: int, rows: Floats) -> None:
        with self.path.open("r+b") as file:
            file.seek(start * self.layout.itemsize)
            file.write(rows.tobytes())
