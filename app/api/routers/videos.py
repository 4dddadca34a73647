"""The videos of a data set. They arrive with its files, and their names travel in the query."""

import io
import secrets
from contextlib import suppress
from typing import Annotated

import anyio.to_thread
from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from app.api.dependencies import DatasetsDep, SettingsDep
from runtime.errors import Invalid, NotFound
from store.datasets.frame_names import frame_number, video_of_frame
from store.datasets.videos import FRAMES_TO_MARK, Video, VideoRecord, find_video, list_videos, picked_frames
from store.files import discard
from store.ingest.upload_commit import add_files
from store.ingest.upload_options import UploadOptions
from store.media.images import encode_image

router = APIRouter(prefix="/v1/datasets/{name}", tags=["videos"])

MOST_FRAMES_PICKED = 500


class FramesWanted(BaseModel):
    model_config = ConfigDict(extra="forbid")

    video: str
    count: int = Field(
        default=FRAMES_TO_MARK,
        ge=1,
        le=MOST_FRAMES_PICKED,
        description="Of varied frames, unlike those in the set.",
    )
    frames: list[int] | None = Field(
        default=None, min_length=1, max_length=MOST_FRAMES_PICKED, description="These frames instead."
    )


class AddedFrames(BaseModel):
    images: list[str] = Field(description="Their names in the data set.")


@router.get("/videos")
def get_videos(name: str, datasets: DatasetsDep) -> list[VideoRecord]:
    """In order of name."""
    return [video.record for video in list_videos(datasets.open(name).folder)]


@router.delete("/video", status_code=204)
def remove_video(name: str, video: str, datasets: DatasetsDep, settings: SettingsDep) -> None:
    """Frames that were taken from it stay, with their labels, and so do tracks."""
    with suppress(FileNotFoundError):
        discard(settings.data_dir, find_video(datasets.open(name).folder, video).folder)


@router.post("/frames")
async def add_frames(name: str, wanted: FramesWanted, request: Request, datasets: DatasetsDep) -> AddedFrames:
    """Add frames of a video to the data set's images, to be marked."""

    def add() -> AddedFrames:
        dataset = datasets.open(name)
        video = find_video(dataset.folder, wanted.video)
        if wanted.frames:
            _check_frames(video, *wanted.frames)
            frames = video.frames_as_images(set(wanted.frames))
        else:
            taken = [each.name for each in dataset.records() if video_of_frame(each.name) == wanted.video]
            frames = picked_frames(video, wanted.count, map(frame_number, taken))
        names: list[str] = []
        for image, png in frames:
            add_files(datasets, name, [(image, io.BytesIO(png))], UploadOptions(summary=False))
            names.append(image)
        if wanted.frames and not names:
            raise Invalid(f"{wanted.video} is damaged at frame {wanted.frames[0]}.", code="bad_video")
        return AddedFrames(images=names)

    return await anyio.to_thread.run_sync(add, limiter=request.app.state.upload_slots)


@router.get("/frames", response_class=Response, responses={200: {"content": {"multipart/form-data": {}}}})
async def get_frames(
    name: str,
    video: str,
    request: Request,
    datasets: DatasetsDep,
    offset: Annotated[int, Query(ge=0, le=10**9, description="The first frame.")] = 0,
    limit: Annotated[int, Query(ge=1, le=100)] = 1,
    size: Annotated[int, Query(ge=1, le=2048, description="Shrink to this long side.")] = 1280,
) -> Response:
    """Successive frames as JPEGs, each in a field named by its number. Damaged frames are left out."""

    def respond() -> Response:
        chosen, boundary = find_video(datasets.open(name).folder, video), secrets.token_hex()
        _check_frames(chosen, offset)
        parts = []
        for number, picture in chosen.file.frames(
            range(offset, offset + limit), size=chosen.size_within(size)
        ):
            head = f'Content-Disposition: form-data; name="{number}"; filename="{number}.jpg"'
            parts += [f"--{boundary}\r\n{head}\r\nContent-Type: image/jpeg\r\n\r\n".encode()]
            parts += [encode_image(picture, ".jpg"), b"\r\n"]
        body = b"".join([*parts, f"--{boundary}--\r\n".encode()])
        return Response(body, media_type=f"multipart/form-data; boundary={boundary}")

    return await anyio.to_thread.run_sync(respond, limiter=request.app.state.picture_slots)


def _check_frames(video: Video, *frames: int) -> None:
    if outside := [frame for frame in frames if not 0 <= frame < video.record.frames]:
        detail = (
            f"{video.record.name} has the frames 0 to {video.record.frames - 1}, and no frame {outside[0]}."
        )
        raise NotFound(detail, code="unknown_frame")
