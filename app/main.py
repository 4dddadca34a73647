"""Assembles the API."""

from importlib.metadata import version

from fastapi import FastAPI

from app.errors import add_error_handlers, documented_problems
from store.settings import Settings


def create_app(settings: Settings) -> FastAPI:
    app = FastAPI(title="landmarkd", version=version("landmarkd"), responses=documented_problems())
    app.state.settings = settings
    add_error_handlers(app)
    return app
