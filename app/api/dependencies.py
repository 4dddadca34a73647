"""What routes are handed. Each is `async`, which spares a request the trip to a thread."""

from typing import Annotated

from fastapi import Depends, Request

from runtime.settings import Settings
from store.datasets.store import DatasetStore
from store.jobs.store import JobStore
from store.models.store import ModelStore
from worker.queue import Dispatcher


async def _settings(request: Request) -> Settings:
    return request.app.state.settings


async def _datasets(request: Request) -> DatasetStore:
    return DatasetStore(request.app.state.settings)


async def _jobs(request: Request) -> JobStore:
    return JobStore(request.app.state.settings)


async def _models(request: Request) -> ModelStore:
    return request.app.state.models


async def _dispatcher(request: Request) -> Dispatcher:
    return request.app.state.dispatcher


SettingsDep = Annotated[Settings, Depends(_settings)]
DatasetsDep = Annotated[DatasetStore, Depends(_datasets)]
JobsDep = Annotated[JobStore, Depends(_jobs)]
ModelsDep = Annotated[ModelStore, Depends(_models)]
DispatcherDep = Annotated[Dispatcher, Depends(_dispatcher)]
