"""Whether the service is alive, and whether it can serve."""

import os

from fastapi import APIRouter
from pydantic import BaseModel, Field

from app.api.dependencies import DispatcherDep, SettingsDep
from runtime.errors import Overloaded

router = APIRouter(tags=["service"])


class Health(BaseModel):
    status: str = "ok"


class Readiness(Health):
    redis: bool = Field(description="Without it detection goes on, and jobs are accepted and wait.")
    workers: int


@router.get("/healthz")
async def alive() -> Health:
    return Health()


@router.get("/readyz")
def ready(settings: SettingsDep, dispatcher: DispatcherDep) -> Readiness:
    """200 whenever detection can be served, which takes the data folder alone.

    Model files have each answered once before anything is served.
    """
    if settings.models:
        return Readiness(redis=False, workers=0)
    if not os.access(settings.data_dir, os.R_OK | os.X_OK):
        raise Overloaded("The data folder cannot be read. Check its volume.", code="no_data_folder")
    workers = dispatcher.live_workers()
    return Readiness(redis=workers is not None, workers=workers or 0)
