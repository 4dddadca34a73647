"""The API's description of itself, at /docs and /openapi.json."""

from typing import Any

from fastapi import FastAPI

DESCRIPTION = """\
Learns an object's landmarks from about twenty images, and finds them at any rotation and scale.

Upload images and labels to a **data set**, submit a **job** that trains a **model**, then call its
**detect**. Coordinates are pixels of the image as displayed: x right, y down, (0, 0) at the centre of the
top-left pixel. Angles are degrees, counter-clockwise. Errors are RFC 9457 problem documents.
"""


def complete_description(app: FastAPI) -> None:
    """Middleware checks the keys, so FastAPI cannot see that /docs needs an Authorize button."""
    describe_routes = app.openapi

    def describe() -> dict[str, Any]:
        schema = describe_routes()
        schema["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        schema["security"] = [{"key": []}, {}]
        _tuples_as_arrays(schema["components"])
        return schema

    app.openapi = describe  # type: ignore[method-assign]


def _tuples_as_arrays(node: Any) -> None:
    """Not every tool reads `prefixItems`. An array of a fixed length says the same of a pair of one type."""
    if isinstance(node, dict):
        members = node.get("prefixItems")
        if members and all(member == members[0] for member in members):
            node["items"] = node.pop("prefixItems")[0]
        node = list(node.values())
    for child in node if isinstance(node, list) else ():
        _tuples_as_arrays(child)
