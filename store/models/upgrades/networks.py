"""Upgrades of networks."""

import math

import numpy as np

from models.landmarks.network.architecture import kernel_shapes
from store.models.upgrades.rules import Node, Rules

_ORDER = ("stem", "stage", "lateral", "context", "merge", "output")  # of the layers in format 2


def _network(node: Node) -> Node:
    """One array of every parameter becomes tensors by name. They stay in floating point."""
    fields = dict(node["fields"])
    whole, shapes = fields.pop("weights"), kernel_shapes(fields["outputs"], fields["stride"])
    if whole["shape"] != [sum(math.prod(shape) + shape[0] for shape in shapes.values())]:
        raise ValueError("its weights are not those of the network")
    layers, offset = [], whole["offset"]
    for name in (name for start in _ORDER for name in shapes if name.startswith(start)):
        tensors = {}
        for tensor, shape in (("weights", shapes[name]), ("biases", shapes[name][:1])):
            tensors[tensor] = whole | {"shape": shape, "offset": offset}
            offset += math.prod(shape) * np.dtype(whole["dtype"]).itemsize
        layers.append({"class": "Layer", "fields": {"name": name, **tensors}})
    return {"class": "Network", "fields": fields | {"layers": layers}}


FROM_2: Rules = {"Network": _network}
