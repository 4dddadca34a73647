"""An ONNX graph, built operator by operator. A model file supplies numbers, and never a graph.

The bytes follow onnx.proto. They are written here since the `onnx` package takes longer to import than
a short video takes to track.
"""

import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_IR_VERSION, _OPERATOR_SETS = 9, {"": 20, "com.microsoft": 1}
_TYPES = {"float32": 1, "uint8": 2, "int8": 3, "int32": 6, "int64": 7}

Value = str  # the name of a tensor in a graph
Attribute = int | float | str | Sequence[int]


class Graph:
    def __init__(self) -> None:
        self._parts = [_field(2, "landmarkd")]

    def input(self, name: str, dtype: DTypeLike, *shape: int | None) -> Value:
        """None is any length."""
        sides = b"".join(_field(1, b"" if side is None else _field(1, side)) for side in shape)
        tensor = _field(1, _TYPES[np.dtype(dtype).name]) + _field(2, sides)
        self._parts.append(_field(11, _field(1, name) + _field(2, _field(1, tensor))))
        return name

    def add(
        self, operator: str, *inputs: Value | NDArray[Any] | np.generic, **attributes: Attribute
    ) -> Value:
        """The output of an operator, such as "Conv" or "com.microsoft.BiasGelu". Arrays become constants."""
        domain, _, kind = operator.rpartition(".")
        names = [each if isinstance(each, str) else self._constant(np.asarray(each)) for each in inputs]
        output = f"{kind}{len(self._parts)}"
        node = [*(_field(1, name) for name in names), _field(2, output), _field(4, kind), _field(7, domain)]
        node += [_field(5, _field(1, name) + _attribute(value)) for name, value in attributes.items()]
        self._parts.append(_field(1, b"".join(node)))
        return output

    def encoded(self, outputs: Sequence[Value]) -> bytes:
        """The graph as an ONNX model."""
        graph = b"".join([*self._parts, *(_field(12, _field(1, name)) for name in outputs)])
        sets = (_field(8, _field(1, domain) + _field(2, number)) for domain, number in _OPERATOR_SETS.items())
        return b"".join([_field(1, _IR_VERSION), *sets, _field(7, graph)])

    def _constant(self, array: NDArray[Any]) -> Value:
        name = f"constant{len(self._parts)}"
        head = [*(_field(1, side) for side in array.shape), _field(2, _TYPES[array.dtype.name])]
        self._parts.append(_field(5, b"".join([*head, _field(8, name), _field(9, array.tobytes())])))
        return name


def _attribute(value: Attribute) -> bytes:
    """Its value, and the number of its type."""
    if isinstance(value, float):
        return _field(2, value) + _field(20, 1)
    if isinstance(value, int):
        return _field(3, value) + _field(20, 2)
    if isinstance(value, str):
        return _field(4, value) + _field(20, 3)
    return b"".join(_field(8, each) for each in value) + _field(20, 7)


def _field(number: int, value: int | float | str | bytes) -> bytes:
    """One field of a protocol buffer."""
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value % 2**64)
    if isinstance(value, float):
        return _varint(number << 3 | 5) + struct.pack("<f", value)
    content = value.encode() if isinstance(value, str) else value
    return _varint(number << 3 | 2) + _varint(len(content)) + content


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)
