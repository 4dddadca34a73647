"""A rule rewrites one stored object, `{"class": name, "fields": {...}}`. It is listed under the old name."""

from collections.abc import Callable
from typing import Any

Node = dict[str, Any]
Rule = Callable[[Node], Any]
Rules = dict[str, Rule]


def renamed(class_name: str | None = None, /, **fields: str | None) -> Rule:
    """Gives the class a new name, and each of `fields` a new name or, with None, drops it."""

    def rule(node: Node) -> Node:
        pairs = ((fields.get(name, name), value) for name, value in node["fields"].items())
        return {
            "class": class_name or node["class"],
            "fields": {name: value for name, value in pairs if name},
        }

    return rule
