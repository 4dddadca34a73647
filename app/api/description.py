"""The API's description of itself, at /docs and /openapi.json."""

from typing import Any

from fastapi import FastAPI

DESCRIPTION = """\
Learns an object's landmarks from about twenty images, and finds them at any rotation and scale.

Upload images and labels to a **data set**, submit a **job** that trains a **model**, then call its
**detect**. Coordinates are pixels of the image as displayed: x right, y down, (0, 0) at the centre of the
top-left pixel. Angles are degrees, counter-clockwise. Errors are RFC 9457 problem documents.
"""


def describe_keys(app: FastAPI) -> None:
    """Give /docs its Authorize button. Middleware checks the keys, so FastAPI cannot see them."""
    describe_routes = app.openapi

    def describe() -> dict[str, Any]:
        schema = describe_routes()
        schema["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        schema["security"] = [{"key": []}, {}]
        return schema

    app.openapi = describe  # type: ignore[method-assign]
