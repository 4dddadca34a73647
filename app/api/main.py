"""Assembles the API."""

from importlib.metadata import version

from anyio import CapacityLimiter
from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from app.api.access import AccessMiddleware
from app.api.browsers import BrowserMiddleware
from app.api.description import DESCRIPTION, describe_keys
from app.api.errors import add_error_handlers, documented_problems
from app.api.inference import InferencePool
from app.api.limits import LimitsMiddleware
from app.api.metrics import Metrics
from app.api.routers import (
    access,
    datasets,
    datasets_images,
    detection,
    health,
    jobs,
    metrics,
    models,
    page,
    results,
)
from app.api.tracing import TracingMiddleware
from app.api.warm_up import lifespan
from runtime.settings import Settings
from store.models.cache import ModelCache
from worker.queue import Dispatcher


def create_app(settings: Settings) -> FastAPI:
    app = FastAPIOffline(
        title="landmarkd",
        description=DESCRIPTION,
        version=version("landmarkd"),
        responses=documented_problems(),
        lifespan=lifespan,
        redoc_url=None,
        static_url="/docs/static",
    )
    app.state.settings = settings
    app.state.dispatcher = Dispatcher(settings)
    app.state.inference = InferencePool(settings)
    app.state.upload_slots = CapacityLimiter(settings.max_uploads_at_once)
    app.state.picture_slots = CapacityLimiter(settings.inference_threads)
    app.state.model_cache = ModelCache(settings.model_cache_bytes)
    app.state.metrics = Metrics(settings)
    add_error_handlers(app)
    describe_keys(app)
    # Routes are tried in order, so the one that must be quick comes first.
    for resource in (detection, models, jobs, results, datasets, datasets_images, health, access, metrics):
        app.include_router(resource.router)
    app.include_router(page.router)

    # A request passes these from the last to the first.
    app.add_middleware(LimitsMiddleware, settings)
    app.add_middleware(AccessMiddleware, settings)
    app.add_middleware(TracingMiddleware, app.state.metrics.latency)
    app.add_middleware(BrowserMiddleware, settings)
    return app
