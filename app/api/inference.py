"""Inference runs on a fixed number of threads, behind a queue that is bounded in requests and in bytes."""

import asyncio
import contextvars
import time
from collections.abc import AsyncGenerator, Callable, Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, contextmanager
from typing import Any, TypeVar, get_type_hints

from fastapi import Request, Response
from fastapi.routing import APIRoute
from pydantic import ValidationError

from app.api.faults import describe_faults
from app.api.sent_images import IMAGE_BODY, receive, unwrap
from runtime.errors import Invalid, Overloaded
from runtime.settings import Settings

__all__ = ["IMAGE_BODY", "DirectRoute", "InferencePool"]

Result = TypeVar("Result")

_SECONDS_BETWEEN_SHEDS = 0.1


class DirectRoute(APIRoute):
    """For endpoints of `ref`, `query` and `request`. Their signature documents them as usual, but one
    pydantic call stands in for FastAPI's dependency solver, which is a third of its time on a request."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        query_model = get_type_hints(self.endpoint)["query"]

        async def handle(request: Request) -> Response:
            try:
                query = query_model.model_validate(dict(request.query_params), extra="forbid")
            except ValidationError as error:
                raise Invalid(describe_faults(error.errors(), query_model), code="invalid_request") from error
            response = await self.endpoint(request.path_params["ref"], query, request)
            request.app.state.inference.share_the_load(response)
            return response

        return handle


class InferencePool:
    """Its counts are touched by the event loop alone."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._threads = ThreadPoolExecutor(settings.inference_threads, "inference")
        self._requests = 0
        self._bytes = 0
        self._shed_at = 0.0

    async def run(self, request: Request, work: Callable[[bytes], Result]) -> Result:
        """Give `work` the request's image. It finds the body's other fields in `request.state.fields`."""

        def unwrap_and_work(content: bytes) -> Result:
            image, more_fields = unwrap(content)
            request.state.fields |= more_fields
            return work(image)

        with self._holding(request.stream()) as body:
            content, request.state.fields = await receive(request, body)
            return await self._in_turn(unwrap_and_work, content)

    async def run_on(self, image: AsyncGenerator[bytes], work: Callable[[bytes], Result]) -> Result:
        """Give `work` an image that comes from elsewhere."""
        async with aclosing(image):
            with self._holding(image) as chunks:
                return await self._in_turn(work, b"".join([chunk async for chunk in chunks]))

    def prepare(self, work: Callable[[], None]) -> None:
        """Run `work` on a thread that will serve, since only that thread reuses the memory that it frees."""
        self._threads.submit(work).result()

    @contextmanager
    def _holding(self, chunks: AsyncGenerator[bytes]) -> Iterator[AsyncGenerator[bytes]]:
        """Counts the bytes that pass as waiting, until the block ends."""
        self._check_room()
        held = 0

        async def counted() -> AsyncGenerator[bytes]:
            nonlocal held
            async for chunk in chunks:
                held += len(chunk)
                self._bytes += len(chunk)
                if held < self._bytes > self._settings.max_waiting_bytes:  # one alone is always let in
                    raise _overloaded()
                yield chunk

        try:
            yield counted()
        finally:
            self._bytes -= held

    async def _in_turn(self, work: Callable[[bytes], Result], image: bytes) -> Result:
        """A request takes a place only once it has arrived, so slow senders keep nobody out."""
        self._check_room()
        self._requests += 1
        try:
            logged_as_this_request = contextvars.copy_context().run
            loop = asyncio.get_running_loop()
            return await loop.run_in_executor(self._threads, logged_as_this_request, work, image)
        finally:
            self._requests -= 1

    def _check_room(self) -> None:
        if self._requests >= self._settings.max_waiting_requests:
            raise _overloaded()

    def share_the_load(self, response: Response) -> None:
        """Connections stay with the process that accepted them, which may have taken them all.

        So a process with other work now and then asks a client to connect again, perhaps to an idle one.
        """
        due = time.monotonic() - self._shed_at > _SECONDS_BETWEEN_SHEDS
        if self._requests and due and self._settings.api_processes > 1:
            self._shed_at = time.monotonic()
            response.headers["Connection"] = "close"


def _overloaded() -> Overloaded:
    return Overloaded("Too many images are waiting. Try again after the time in Retry-After.")
