"""A table of numbers as pandas stores it in HDF5, in the `fixed` or the `table` format."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from models.arrays import Floats
from store.formats.hdf5 import Hdf5, as_str, plain_data
from store.formats.records import Unreadable

Title = tuple[str, ...]  # of a column or a row, with a part for each level


@dataclass(frozen=True)
class PandasTable:
    file: Hdf5
    key: str

    @classmethod
    def first_in(cls, file: Hdf5) -> "PandasTable | None":
        keys = (key for key in file.top_names() if file.text(key, "pandas_type") in ("frame", "frame_table"))
        return next((cls(file, key) for key in keys), None)

    @cached_property
    def columns(self) -> list[Title]:
        if self._is_fixed:
            return self._axis("axis0")
        return list(map(_title, self._pickled(self.key, "non_index_axes")[0][1]))

    def index(self) -> list[Title]:
        return self._axis("axis1") if self._is_fixed else list(map(_title, self._rows["index"].tolist()))

    def values(self) -> Floats:
        """(rows, columns). Pandas keeps the columns of each type together, in a block."""
        by_title: dict[Title, NDArray[Any]] = {}
        for titles, block in self._blocks():
            if block.dtype.kind not in "fiu":
                raise Unreadable("it holds text or pickled Python objects in place of numbers. Use its CSV.")
            by_title |= dict(zip(titles, block.reshape(len(block), -1).T, strict=True))
        return np.array([by_title[title] for title in self.columns], np.float64).T

    def _blocks(self) -> list[tuple[list[Title], NDArray[Any]]]:
        if self._is_fixed:
            blocks = (f"block{number}" for number in range(self.file.attribute(self.key, "nblocks")))
            return [(self._axis(f"{each}_items"), self._array(f"{each}_values")) for each in blocks]
        return [
            (list(map(_title, self._pickled(f"{self.key}/table", f"{name}_kind"))), self._rows[name])
            for name in self._pickled(self.key, "values_cols")
        ]

    def _axis(self, name: str) -> list[Title]:
        if self.file.text(self.key, f"{name}_variety") != "multi":
            return list(map(_title, self._names(name)))
        levels = []
        for level in range(self.file.attribute(self.key, f"{name}_nlevels")):
            names = [*self._names(f"{name}_level{level}"), ""]  # the code -1 is a missing one
            levels.append([names[code] for code in self._array(f"{name}_label{level}").tolist()])
        return list(zip(*levels, strict=True))

    def _names(self, name: str) -> list[str]:
        if (names := self._array(name)).dtype.kind == "O":
            raise Unreadable("it holds pickled Python objects, which are never loaded. Use its CSV.")
        return list(map(as_str, names.tolist()))

    def _array(self, name: str) -> NDArray[Any]:
        """Pandas writes one value in place of none, and notes the true shape."""
        path = f"{self.key}/{name}"
        return np.empty(0) if self.file.attribute(path, "shape") is not None else self.file.array(path)

    def _pickled(self, path: str, name: str) -> Any:
        return plain_data(bytes(self.file.attribute(path, name)))

    @cached_property
    def _rows(self) -> NDArray[Any]:
        return self.file.array(f"{self.key}/table")

    @cached_property
    def _is_fixed(self) -> bool:
        return self.file.text(self.key, "pandas_type") == "frame"


def _title(value: Any) -> Title:
    return tuple(map(as_str, value if isinstance(value, tuple) else [value]))
