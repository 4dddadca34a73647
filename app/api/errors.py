"""Every error leaves the API as an RFC 9457 problem document."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from app.api.faults import describe_faults
from runtime.errors import Refusal, as_refusal

MEDIA_TYPE = "application/problem+json"
RETRY_AFTER_SECONDS = 1


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    code: str
    detail: str
    file: str | None = Field(default=None, description="The file of an upload that is at fault.")
    kinds: list[str] | None = Field(default=None, description="Send the upload again with one as `kind`.")


def problem(
    status: int, code: str, detail: str, headers: Mapping[str, str] | None = None, **more: Any
) -> Response:
    # A detail may quote a lone surrogate from the request, which UTF-8 cannot carry.
    detail = detail.encode(errors="replace").decode()
    document = Problem(title=HTTPStatus(status).phrase, status=status, code=code, detail=detail, **more)
    response = Response(document.model_dump_json(exclude_none=True), status, headers, MEDIA_TYPE)
    if status == HTTPStatus.SERVICE_UNAVAILABLE:
        response.headers["Retry-After"] = str(RETRY_AFTER_SECONDS)
    return response


def documented_problems() -> dict[int | str, dict[str, Any]]:
    """The error replies, for the OpenAPI description of every route."""
    content = {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}
    return {
        "4XX": {"description": "The request is refused, and nothing has changed", "content": content},
        "5XX": {"description": "The service is overloaded or its disk is full", "content": content},
    }


def add_error_handlers(app: FastAPI) -> None:
    for kind in (Refusal, OSError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _explain)


async def _explain(request: Request, error: Exception) -> Response:
    # FastAPI wraps whatever goes wrong while it reads a body, a full disk included.
    if refusal := as_refusal(error) or as_refusal(error.__cause__ or error):
        return problem(refusal.status, refusal.code, refusal.detail, file=refusal.file, kinds=refusal.kinds)
    if isinstance(error, RequestValidationError) and isinstance(error.body, bytes):
        detail = "Send the body as JSON, with `Content-Type: application/json` (in curl, --json)."
        return problem(422, "invalid_request", detail)
    if isinstance(error, RequestValidationError):
        body = request.scope["route"].body_field
        return problem(
            422, "invalid_request", describe_faults(error.errors(), body and body.field_info.annotation)
        )
    if isinstance(error.__cause__, RecursionError):
        return problem(422, "invalid_request", "The JSON body is nested too deeply.")
    if isinstance(error, HTTPException):
        code = "too_large" if error.status_code == 413 else HTTPStatus(error.status_code).name.lower()
        detail = f"{request.method} {request.url.path}: {error.detail}"
        return problem(error.status_code, code, detail, error.headers)
    raise error
