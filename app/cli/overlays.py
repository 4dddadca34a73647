"""A batch's results drawn on its images, in a folder to leaf through."""

import io
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from app.cli.batches import Batch, Result
from app.cli.session import Session
from app.overlays import detections_png
from models.detection import Box, Detection
from store.image_names import shared_folder, uploaded_name
from store.images import decode_image
from store.settings import usable_cores

_AT_A_TIME = 64


def draw_overlays(session: Session, dataset: str, batch: Batch, folder: Path) -> None:
    """Subfolders are kept."""
    count = batch.outcome["images"]
    top = shared_folder(*(batch.page("name", offset, 1)[0]["image"] for offset in (0, count - 1)))
    taken: set[str] = set()

    def target(result: Result) -> Path:
        name = PurePosixPath(uploaded_name(result["image"].removeprefix(top)))  # so never outside the folder
        short = str(name.with_suffix(".png"))
        chosen = f"{name}.png" if short.casefold() in taken else short
        taken.add(chosen.casefold())
        return folder / chosen

    def draw(result: Result, path: Path) -> None:
        session.api.download(
            file := io.BytesIO(), "datasets", dataset, "image", image=result["image"], original=True
        )
        image = decode_image(file.getvalue(), sys.maxsize)  # the service has held it to its own limit
        names = [point["name"] for found in result["objects"][:1] for point in found["landmarks"]]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(detections_png(image, [_detection(found) for found in result["objects"]], names))

    drawn, readable = 0, (result for result in batch.by_name() if not result["error"])
    with session.progress("drawing") as report, ThreadPoolExecutor(min(usable_cores(), 8)) as pool:
        while some := list(islice(readable, _AT_A_TIME)):
            drawn += len(list(pool.map(draw, some, map(target, some))))
            report(drawn / count, "")


def _detection(found: dict[str, Any]) -> Detection:
    points = np.array([(point["x"], point["y"], point["confidence"]) for point in found["landmarks"]])
    return Detection(found["confidence"], found["mirrored"], Box(**found["box"]), points[:, :2], points[:, 2])
