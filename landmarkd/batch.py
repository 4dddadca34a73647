"""The results of a detect job."""

from collections.abc import Iterator
from typing import IO, Any

import numpy as np

from landmarkd.errors import NotFound
from landmarkd.job import Job
from landmarkd.objects import Floats, ImageResult
from landmarkd.outputs import Location, choose_format, saving

_PAGE = 256


class Batch:
    """Iterating gives an `ImageResult` for each image, in order of name."""

    def __init__(self, job: Job) -> None:
        self.job = job

    def __repr__(self) -> str:
        return "<Batch of {model}@{version}: found in {found} of {images} images>".format(**self.outcome)

    def __len__(self) -> int:
        return self.outcome["images"]

    def __iter__(self) -> Iterator[ImageResult]:
        for offset in range(0, len(self), _PAGE):
            yield from self._results(order="name", offset=offset, limit=_PAGE)

    @property
    def outcome(self) -> dict[str, Any]:
        """`model`, `version`, the counts `images`, `found` and `failed`, and `failures`."""
        return self.job.result

    def least_confident(self, count: int = 20, offset: int = 0) -> list[ImageResult]:
        """The images to check first."""
        return self._results(order="confidence", offset=offset, limit=count)

    def points(self) -> Floats:
        """(images, landmarks, 2): each image's most confident object. NaN if hidden or not found."""
        points = np.full((len(self), len(self._page(limit=1)["landmarks"]), 2), np.nan)
        for row, result in zip(points, self, strict=True):
            for found in result.objects[:1]:
                row[found.visible] = found.points[found.visible]
        return points

    def export(self, path: Location, format: str | None = None, *, force: bool = False, **query: Any) -> None:
        """Save in `format`, or the one that the extension tells. `query` is as `corrected=True`."""
        format = choose_format(path, format)
        with saving(path, "results", force) as file:
            self.write(file, format, **query)

    def write(self, file: IO[bytes], format: str = "csv", **query: Any) -> None:
        if format == "yolo":
            self._warn_if_images_are_gone()
        self.job.api.download(file, "jobs", self.job.id, "results", format=format, **query)

    def _warn_if_images_are_gone(self) -> None:
        try:
            self.job.api.call("GET", "datasets", self.job.record["dataset"])
        except NotFound:
            self.job.api.feedback.warn(
                "The ZIP holds labels only, since the images were not kept. Run the batch with a data set."
            )

    def _results(self, **query: Any) -> list[ImageResult]:
        return [ImageResult.from_reply(item) for item in self._page(**query)["items"]]

    def _page(self, **query: Any) -> dict[str, Any]:
        return self.job.api.call("GET", "jobs", self.job.id, "results", params=query)
