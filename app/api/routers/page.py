"""Serves the web page in app/web. It is static, and uses only the public API."""

from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.staticfiles import StaticFiles

_FOLDER = Path(__file__).parents[2] / "web"
_HEADERS = {
    # Pictures are fetched with the key and shown as blobs.
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; object-src 'none'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    # Modules of two releases must never meet in a browser's cache.
    "Cache-Control": "no-cache",
}

router = APIRouter(include_in_schema=False)


@router.api_route("/", methods=["GET", "HEAD"])
async def page(request: Request) -> Response:
    return await page_file(request, "index.html")


@router.api_route("/web/{path:path}", methods=["GET", "HEAD"])
async def page_file(request: Request, path: str) -> Response:
    response = await StaticFiles(directory=_FOLDER).get_response(path, request.scope)
    response.headers.update(_HEADERS)
    return response
