"""A batch's results drawn on its images, in a folder to leaf through."""

import io
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from app.api.overlays import LONGEST_SIDE, detections_png
from app.cli.batches import Batch, Result
from app.cli.files import OVERLAYS_MARK
from app.cli.session import Session
from models.detection import Box, Detection
from runtime.settings import usable_cores
from store.datasets.image_names import shared_folder, uploaded_name
from store.media.images import decode_image

_AT_A_TIME = 64


def draw_overlays(session: Session, dataset: str, batch: Batch, folder: Path) -> None:
    """Subfolders are kept."""
    if not folder.exists():  # one of the user's own may hold photos
        folder.mkdir(parents=True)
        (folder / OVERLAYS_MARK).touch()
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
        query = {"image": result["image"], "size": LONGEST_SIDE}
        session.api.download(file := io.BytesIO(), "datasets", dataset, "image", **query)
        image = decode_image(file.getvalue(), LONGEST_SIDE**2)
        scale = max(image.shape[:2]) / max(result["width"], result["height"])
        names = [point["name"] for found in result["objects"][:1] for point in found["landmarks"]]
        path.parent.mkdir(parents=True, exist_ok=True)
        detections = [_detection(found, scale) for found in result["objects"]]
        path.write_bytes(detections_png(image, detections, names))

    drawn, readable = 0, (result for result in batch.by_name() if not result["error"])
    with session.progress("drawing") as report, ThreadPoolExecutor(min(usable_cores(), 8)) as pool:
        while some := list(islice(readable, _AT_A_TIME)):
            drawn += len(list(pool.map(draw, some, map(target, some))))
            report(drawn / count, "")


def _detection(found: dict[str, Any], scale: float) -> Detection:
    """In the pixels of a copy of the image that is `scale` times its size."""
    box, landmarks = found["box"], found["landmarks"]
    places = np.array([(box["cx"], box["cy"]), *((point["x"], point["y"]) for point in landmarks)])
    places = (places + 0.5) * scale - 0.5
    shrunk = Box(places[0, 0], places[0, 1], box["width"] * scale, box["height"] * scale, box["rotation"])
    confidences = np.array([point["confidence"] for point in landmarks])
    return Detection(
        found["confidence"],
        found["mirrored"],
        shrunk,
        places[1:],
        confidences,
        np.ones(len(confidences), bool),
    )
