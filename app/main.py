"""Assembles the API."""

from importlib.metadata import version

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from app.access import AccessMiddleware
from app.browsers import BrowserMiddleware
from app.description import DESCRIPTION, describe_keys
from app.errors import add_error_handlers, documented_problems
from app.limits import LimitsMiddleware
from app.routers import access
from store.settings import Settings


def create_app(settings: Settings) -> FastAPI:
    app = FastAPIOffline(
        title="landmarkd",
        description=DESCRIPTION,
        version=version("landmarkd"),
        responses=documented_problems(),
        redoc_url=None,
        static_url="/docs/static",
    )
    app.state.settings = settings
    add_error_handlers(app)
    describe_keys(app)
    app.include_router(access.router)

    # A request passes these from the last to the first.
    app.add_middleware(LimitsMiddleware, settings)
    app.add_middleware(AccessMiddleware, settings)
    app.add_middleware(BrowserMiddleware, settings)
    return app
