"""A tree of dataclasses as JSON and raw arrays, and back.

Reading follows the type hints of the class asked for, so a file never chooses what is constructed.
"""

import dataclasses
import functools
import math
import types
import typing
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, NonNegativeInt, TypeAdapter

_UNIONS = (typing.Union, types.UnionType)


class _StoredArray(BaseModel):
    dtype: str = Field(pattern=r"^(\|[biu]1|<[iuf][248]|<c(8|16))$")
    shape: tuple[NonNegativeInt, ...] = Field(max_length=8)
    order: Literal["C", "F"]
    offset: NonNegativeInt


def flatten(node: Any, arrays: bytearray) -> Any:
    """The JSON form of `node`, whose arrays are appended to `arrays`."""
    if isinstance(node, np.ndarray):
        order: Literal["C", "F"] = "F" if node.flags.fnc else "C"
        stored = _StoredArray(dtype=node.dtype.str, shape=node.shape, order=order, offset=len(arrays))
        arrays += node.tobytes(order)
        return stored.model_dump()
    if dataclasses.is_dataclass(node):
        fields = {field.name: getattr(node, field.name) for field in dataclasses.fields(node) if field.init}
        kind: type = type(node)
        hints = _field_hints(kind)
        return {
            "class": kind.__name__,
            "fields": {
                name: float(value) if hints[name] is float else flatten(value, arrays)  # it may hold an int
                for name, value in fields.items()
            },
        }
    if isinstance(node, tuple):
        return [flatten(item, arrays) for item in node]
    return node.item() if isinstance(node, np.generic) else node


class TreeReader:
    """Raises ValueError, TypeError or LookupError where the JSON does not fit the hints."""

    def __init__(
        self, arrays: memoryview, implementations: Mapping[Any, tuple[type, ...]] | None = None
    ) -> None:
        """`implementations` lists, for each protocol among the hints, the classes that may stand for it."""
        self._implementations = implementations or {}
        self._arrays = arrays
        self._unclaimed = len(arrays)

    def read(self, hint: Any, node: Any) -> Any:
        hint = getattr(hint, "__value__", hint)  # later NumPy releases make NDArray a type alias
        origin = typing.get_origin(hint) or hint
        if origin in _UNIONS:
            return self._union(typing.get_args(hint), node)
        if origin in self._implementations:
            return self._union(self._implementations[origin], node)
        if origin is np.ndarray:
            return self._array(_StoredArray.model_validate(node))
        if origin is tuple:
            return self._tuple(typing.get_args(hint), node)
        if dataclasses.is_dataclass(origin):
            return self._dataclass(hint, node)
        return _scalar_reader(hint).validate_python(node)

    def _union(self, hints: tuple[Any, ...], node: Any) -> Any:
        if node is None and type(None) in hints:
            return None
        hints = tuple(hint for hint in hints if hint is not type(None))
        if len(hints) == 1:
            return self.read(hints[0], node)
        if isinstance(node, dict):
            return self.read({hint.__name__: hint for hint in hints}[node["class"]], node)
        return _scalar_reader(typing.Union[hints]).validate_python(node)  # noqa: UP007

    def _array(self, stored: _StoredArray) -> NDArray[Any]:
        count = math.prod(stored.shape)
        self._unclaimed -= count * np.dtype(stored.dtype).itemsize
        if self._unclaimed < 0:
            raise ValueError("its arrays claim more bytes than it has")
        flat = np.frombuffer(self._arrays, stored.dtype, count, stored.offset)
        # A copy is aligned and writable like a trained array, so Numba reuses the same compiled kernels.
        return flat.copy().reshape(stored.shape, order=stored.order)

    def _tuple(self, hints: tuple[Any, ...], node: Any) -> tuple[Any, ...]:
        if not isinstance(node, list):
            raise TypeError("a list is missing")
        if hints[-1] is Ellipsis:
            hints = hints[:1] * len(node)
        return tuple(self.read(hint, item) for hint, item in zip(hints, node, strict=True))

    def _dataclass(self, kind: Any, node: Any) -> Any:
        # A field that a later release adds has a default, which is how older files still open.
        hints = _field_hints(kind)
        return kind(**{name: self.read(hints[name], value) for name, value in dict(node["fields"]).items()})


@functools.cache
def _scalar_reader(hint: Any) -> TypeAdapter[Any]:
    return TypeAdapter(hint, config={"allow_inf_nan": False})


@functools.cache
def _field_hints(kind: type) -> dict[str, Any]:
    return typing.get_type_hints(kind)
