"""A model as the ML back end of a Label Studio project."""

import asyncio
import logging
from functools import partial
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from app.api.dependencies import ModelsDep, SettingsDep
from app.api.label_studio.config import Config, config_for
from runtime.errors import Invalid, Overloaded, Refusal
from store.jobs.requests import SearchOptions
from store.media.images import decode_image
from store.models.store import ModelFile
from store.replies import CONFIDENCE_DIGITS

router = APIRouter(prefix="/v1/models/{ref}/label-studio", tags=["Label Studio"])

logger = logging.getLogger(__name__)


class BackEnd(BaseModel):
    status: str = "UP"
    model_version: str


class Project(BaseModel):
    """Label Studio also sends its address and a token. Neither is used."""

    config: str | None = Field(default=None, alias="schema")


class Task(BaseModel):
    id: int = Field(default=0, ge=0)
    data: dict[str, Any]


class Tasks(BaseModel):
    tasks: list[Task]
    label_config: str | None = Field(default=None, description="Left out: the one that `GET` gives.")


class Prediction(BaseModel):
    model_version: str
    score: float = Field(description="The confidence of the least sure object; 0 if there is none.")
    result: list[dict[str, Any]]


class Predictions(BaseModel):
    results: list[Prediction | list[Prediction]] = Field(
        description="For each task. One whose image cannot be had gets [], so that it is asked for again."
    )


@router.get("", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def labelling_config(ref: str, models: ModelsDep) -> Response:
    """A labelling configuration with the model's landmarks, to paste into a project."""
    return Response(config_for(models.resolve(ref).describe().landmarks), media_type="text/plain")


@router.get("/health")
def health(ref: str, models: ModelsDep) -> BackEnd:
    return BackEnd(model_version=_version(models.resolve(ref)))


@router.post("/setup")
def setup(ref: str, project: Project, models: ModelsDep) -> BackEnd:
    """Refuses a project that has none of the model's landmarks."""
    _config(project.config, file := models.resolve(ref))
    return BackEnd(model_version=_version(file))


@router.post("/predict")
async def predict(
    ref: str, asked: Tasks, request: Request, models: ModelsDep, settings: SettingsDep
) -> Predictions:
    """Keypoints for each task's image. If no task has an answer, the first one's refusal is the reply."""
    from app.api.label_studio.images import task_images

    file = await asyncio.to_thread(models.resolve, ref)
    config = await asyncio.to_thread(_config, asked.label_config, file)
    work = partial(_predict, request.app.state, file, config)
    results: list[Prediction | list[Prediction]] = []
    refusals = []
    async with task_images(settings) as images:
        for task in asked.tasks:
            try:
                image = images.read(_address(task, config), task.id)
                results.append(await request.app.state.inference.run_on(image, work))
            except Overloaded:
                raise
            except Refusal as refusal:
                logger.warning("Label Studio's task %d has no prediction. %s", task.id, refusal.detail)
                results.append([])
                refusals.append(refusal)
    if refusals and len(refusals) == len(results):
        raise refusals[0]
    return Predictions(results=results)


def _predict(state: Any, file: ModelFile, config: Config, content: bytes) -> Prediction:
    model = state.model_cache.load(file)
    image = decode_image(content, state.settings.max_pixels, colour=model.uses_colour)
    detections = model.detect(image, SearchOptions().for_model(model, state.settings.max_objects))
    return Prediction(
        model_version=_version(file),
        score=round(min((float(found.confidence) for found in detections), default=0), CONFIDENCE_DIGITS),
        result=config.regions(detections, (image.shape[1], image.shape[0])),
    )


def _config(text: str | None, file: ModelFile) -> Config:
    landmarks = file.describe().landmarks
    try:
        return Config.read(text or config_for(landmarks), landmarks)
    except Invalid as refusal:
        logger.warning(refusal.detail)  # Label Studio shows its user only the status
        raise


def _address(task: Task, config: Config) -> str:
    """A field such as `photo.url` reaches into the data."""
    address: Any = task.data
    for key in [config.field] if config.field in task.data else config.field.split("."):
        address = address.get(key) if isinstance(address, dict) else None
    if not isinstance(address, str):
        raise Invalid(f"The task's data has no address in {config.field!r}.", code="image_needed")
    return address


def _version(file: ModelFile) -> str:
    """Label Studio asks again only when this changes. Files are all version 1, so their checksum is in it."""
    with file.open() as content:
        content.seek(-64, 2)
        return f"{file.name}@{file.version} ({content.read(8).decode(errors='replace')})"
