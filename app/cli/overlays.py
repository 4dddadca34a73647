"""A batch's results drawn on its images, in a folder to leaf through."""

import io
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path, PurePosixPath

import numpy as np

from app.api.overlays import LONGEST_SIDE, detections_png
from landmarkd import Batch, Dataset, FoundObject, ImageResult, Model
from landmarkd.outputs import check_replaceable, saving
from models.detection import Box, Detection
from runtime.settings import usable_cores
from store.image_names import shared_folder, uploaded_name
from store.media.images import decode_image

_AT_A_TIME = 64


class Overlays:
    def __init__(self, images: Dataset, folder: Path, force: bool) -> None:
        """Refuses now, before the batch runs, if a drawing would replace a file of the user's."""
        self._images, self._force = images, force
        self._paths = {image: folder / name for image, name in _file_names(list(images.images())).items()}
        for path in self._paths.values():
            check_replaceable(path, "overlay", force)

    def draw(self, batch: Batch, model: Model) -> None:
        def draw_one(result: ImageResult) -> None:
            query = {"image": result.image, "size": LONGEST_SIDE}
            self._images.api.download(file := io.BytesIO(), "datasets", self._images.name, "image", **query)
            image = decode_image(file.getvalue(), LONGEST_SIDE**2)
            scale = max(image.shape[:2]) / max(result.width, result.height)
            detections = [_detection(found, scale) for found in result.objects]
            names = result.objects[0].names if detections else ()
            with saving(self._paths[result.image], "overlay", self._force) as drawing:
                drawing.write(detections_png(image, detections, names, model.description.get("skeleton", ())))

        drawn, readable = 0, (each for each in batch if not each.error and each.image in self._paths)
        progress = self._images.api.feedback.progress("drawing")
        with progress as report, ThreadPoolExecutor(min(usable_cores(), 8)) as pool:
            while some := list(islice(readable, _AT_A_TIME)):
                drawn += len(list(pool.map(draw_one, some)))
                report(drawn / len(batch), "")


def _file_names(images: list[str]) -> dict[str, str]:
    """Subfolders are kept, and a.jpg beside a.tif gets a drawing of its own."""
    top = shared_folder(min(images), max(images))
    names: dict[str, str] = {}
    taken: set[str] = set()
    for image in images:
        name = PurePosixPath(uploaded_name(image.removeprefix(top)))  # so never outside the folder
        short = str(name.with_suffix(".png"))
        names[image] = f"{name}.png" if short.casefold() in taken else short
        taken.add(names[image].casefold())
    return names


def _detection(found: FoundObject, scale: float) -> Detection:
    """In the pixels of a copy of the image that is `scale` times its size."""
    box = found.box
    (cx, cy), *points = (np.vstack([(box.cx, box.cy), found.points]) + 0.5) * scale - 0.5
    shrunk = Box(cx, cy, box.width * scale, box.height * scale, box.rotation)
    return Detection(
        found.confidence, found.mirrored, shrunk, np.array(points), found.confidences, found.visible
    )
