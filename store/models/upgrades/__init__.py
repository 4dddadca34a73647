"""Brings the tree of an older model file up to today's format, before any class is built from it."""

from typing import Any

from store.models.upgrades import contexts, detectors, locators, networks
from store.models.upgrades.rules import Rules

# The rules at index n lead from format n + 1 to the next.
_STEPS: tuple[Rules, ...] = (detectors.FROM_1 | locators.FROM_1 | contexts.FROM_1, networks.FROM_2)
FORMAT = len(_STEPS) + 1


def upgraded(tree: Any, stored_format: int) -> Any:
    for rules in _STEPS[stored_format - 1 :]:
        tree = _rewritten(tree, rules)
    return tree


def _rewritten(node: Any, rules: Rules) -> Any:
    """Children first, so a rule sees its fields in their new form."""
    if isinstance(node, list):
        return [_rewritten(item, rules) for item in node]
    if not (isinstance(node, dict) and "class" in node):
        return node
    node = {**node, "fields": {name: _rewritten(value, rules) for name, value in node["fields"].items()}}
    return rules[node["class"]](node) if node["class"] in rules else node
