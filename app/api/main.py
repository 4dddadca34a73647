"""Assembles the API."""

import sys
from importlib.metadata import version

from anyio import CapacityLimiter
from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from app.api.access import AccessMiddleware
from app.api.browsers import BrowserMiddleware
from app.api.description import DESCRIPTION, complete_description
from app.api.errors import add_error_handlers, documented_problems
from app.api.inference import InferencePool
from app.api.limits import LimitsMiddleware
from app.api.metrics import Metrics
from app.api.routers import (
    access,
    behaviour,
    cameras,
    datasets,
    datasets_images,
    detection,
    health,
    identities,
    jobs,
    label_studio,
    live,
    measurements,
    metrics,
    models,
    page,
    results,
    rigs,
    shapes,
    steps,
    tracks,
    videos,
)
from app.api.tracing import TracingMiddleware
from app.api.warm_up import lifespan
from runtime.settings import Settings
from store.bucket.contents import use_bucket
from store.models.cache import ModelCache
from store.models.given import GivenModels
from store.models.store import ModelStore
from worker.desk import Desk
from worker.queue import Dispatcher

# Routes are tried in order, so those that must be quick come first.
_RESOURCES = (
    *(detection, live, label_studio, models, steps, jobs, results, tracks, identities, behaviour),
    *(datasets, datasets_images, videos, measurements, shapes),
    *(cameras, rigs),
    *(health, access, metrics, page),
)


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
    use_bucket(settings)
    app.state.models = GivenModels(settings.models) if settings.models else ModelStore(settings)
    app.state.dispatcher = Dispatcher(settings)
    app.state.desk = Desk(settings)
    app.state.inference = InferencePool(settings)
    app.state.upload_slots = CapacityLimiter(settings.max_uploads_at_once)
    app.state.picture_slots = CapacityLimiter(settings.inference_threads)
    app.state.model_cache = ModelCache(sys.maxsize if settings.models else settings.model_cache_bytes)
    app.state.metrics = Metrics(settings, app.state.dispatcher)
    add_error_handlers(app)
    complete_description(app)
    for resource in _RESOURCES:
        app.include_router(resource.router)

    # A request passes these from the last to the first.
    app.add_middleware(LimitsMiddleware, settings)
    app.add_middleware(AccessMiddleware, settings)
    app.add_middleware(TracingMiddleware, app.state.metrics.latency)
    app.add_middleware(BrowserMiddleware, settings)
    return app
