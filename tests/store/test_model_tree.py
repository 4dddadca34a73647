import json
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pytest

from models.arrays import Floats, require_shape
from store.models.tree import TreeReader, flatten


@dataclass(frozen=True)
class Leaf:
    weights: Floats
    added_later: int = 7

    def __post_init__(self):
        require_shape("weights", self.weights, 2, None)


@dataclass(frozen=True)
class Other:
    kind: Literal["a", "b"]


@dataclass(frozen=True)
class Root:
    leaves: tuple[Leaf | Other, ...]
    pair: tuple[str, float]
    spare: Leaf | None


def stored(tree):
    arrays = bytearray()
    return json.loads(json.dumps(flatten(tree, arrays))), memoryview(bytes(arrays))


@pytest.mark.parametrize("dtype", ["?", "u1", "i8", "f2", "f4", "c8"])
@pytest.mark.parametrize("order", "CF")
def test_a_tree_comes_back_as_it_was(dtype, order):
    weights = np.arange(6).reshape(2, 3).astype(dtype, order=order)
    node, arrays = stored(Root((Other("b"), Leaf(weights, np.int64(3))), ("ü", np.float32(0.5)), None))
    root = TreeReader(arrays).read(Root, node)
    assert (root.leaves[0], root.leaves[1].added_later, root.pair, root.spare) == (
        Other("b"),
        3,
        ("ü", 0.5),
        None,
    )
    read = root.leaves[1].weights
    np.testing.assert_array_equal(read, weights, strict=True)
    assert read.strides == weights.strides and read.flags.writeable and read.flags.aligned


def test_a_field_added_since_takes_its_default():
    node, arrays = stored(Leaf(np.zeros((2, 1)), 1))
    del node["fields"]["added_later"]
    assert TreeReader(arrays).read(Leaf, node).added_later == 7


@pytest.mark.parametrize(
    "change", [{"dtype": "|O"}, {"shape": [2, 10**12]}, {"shape": [2, -1]}, {"shape": [4]}, {"offset": 8}]
)
def test_an_array_cannot_hold_objects_or_claim_memory(change):
    node, arrays = stored(Leaf(np.zeros((2, 2))))
    node["fields"]["weights"] |= change
    with pytest.raises(ValueError):
        TreeReader(arrays).read(Leaf, node)


def test_the_same_bytes_cannot_be_claimed_twice():
    node, arrays = stored(Root((Leaf(np.zeros((2, 100))),), ("", 0.0), None))
    node["fields"]["leaves"] *= 2
    with pytest.raises(ValueError, match="more bytes"):
        TreeReader(arrays).read(Root, node)


def test_a_file_cannot_choose_a_class():
    node, arrays = stored(Root((Other("a"),), ("", 0.0), None))
    node["fields"]["leaves"][0]["class"] = "Root"
    with pytest.raises(LookupError):
        TreeReader(arrays).read(Root, node)
