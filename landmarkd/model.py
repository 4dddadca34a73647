"""One version of a model, and all that it can be asked."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np

from landmarkd.api import Api
from landmarkd.batch import Batch
from landmarkd.dataset import Dataset
from landmarkd.images import Picture, file_bytes
from landmarkd.job import Job
from landmarkd.objects import Floats, FoundObject
from landmarkd.outputs import Location, saving
from landmarkd.uploads import Reading, find_files
from landmarkd.video import Frame, Tracks, follow, track_video
from landmarkd.working_sets import batch_set, marked_set

Search = Literal["auto", "whole", "parts"]


class Model:
    """It stays the same version, whatever is trained or promoted later.

    `description` has the fields of GET /v1/models/{ref}.
    """

    def __init__(self, api: Api, description: dict[str, Any]) -> None:
        self.api, self.description = api, description
        self.name: str = description["name"]
        self.version: int = description["version"]
        self.landmarks: tuple[str, ...] = tuple(description["landmarks"])
        self.report: dict[str, Any] = description["report"] or {}

    @classmethod
    def open(cls, api: Api, ref: str) -> Self:
        return cls(api, api.call("GET", "models", ref))

    def __repr__(self) -> str:
        return f"<Model {self.ref}: {len(self.landmarks)} landmarks, {self.description['features']}>"

    @property
    def ref(self) -> str:
        return f"{self.name}@{self.version}"

    def detect(
        self,
        image: Picture,
        *,
        max_objects: int | None = None,
        min_confidence: float | None = None,
        search: Search | None = None,
        **query: Any,
    ) -> list[FoundObject]:
        """The objects in a path, a file's bytes, or a grey or RGB array: most confident first.

        `min_confidence=0` always answers. `query` takes the route's other options, such as `scale`.
        """
        query |= {"max_objects": max_objects, "min_confidence": min_confidence, "search": search}
        return [FoundObject.from_reply(found) for found in self._ask("detect", image, query)["objects"]]

    def draw(self, image: Picture, **query: Any) -> bytes:
        """A PNG of what `detect` finds, drawn on the image."""
        request = {"content": file_bytes(image), "params": query | {"format": "png"}}
        with self.api.open("POST", "models", self.ref, "detect", **request) as response:
            return response.read()

    def candidates(self, image: Picture, count: int = 10) -> dict[str, Floats]:
        """Each landmark's best places on its own, best first: (places, 3) of x, y and log-likelihood."""
        return {
            landmark["name"]: np.reshape(
                [(place["x"], place["y"], place["log_likelihood"]) for place in landmark["candidates"]],
                (-1, 3),
            )
            for landmark in self._ask("candidates", image, {"count": count})["landmarks"]
        }

    def batch(
        self,
        *paths: Location,
        dataset: Dataset | str | None = None,
        measurements: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> Batch:
        """Detect in every image of some folders, files or ZIPs, or of a stored set, which keeps those given.

        `options` are those of `detect`. `measurements` stands in for the model's own plan.
        """

        def prepare(images: Dataset) -> None:
            if measurements:
                images.set_measurements(measurements)

        with batch_set(self.api, find_files(paths), dataset, prepare) as images:
            return Batch(Job.submit(self.api, "detect", images.name, self.ref, options, videos=[]).finish())

    def track(
        self,
        video: Location,
        *,
        dataset: Dataset | str | None = None,
        overlay: Location | None = None,
        **options: Any,
    ) -> Tracks:
        """Follow the objects through a video file, which a stored `dataset` keeps.

        `overlay` is where to save an MP4 with the tracks drawn on it. `options` are those of `detect`.
        """
        return track_video(self.api, self.ref, video, dataset, overlay, options)

    def follow(self, frames: Iterable[Picture], **options: Any) -> Iterator[Frame]:
        """Follow the objects through frames that come one by one, as from a camera."""
        return follow(self.api, self.ref, frames, options)

    def evaluate(
        self, *paths: Location, dataset: Dataset | str | None = None, **reading: Any
    ) -> dict[str, Any]:
        """The report of the model's error on marked images. They should not be those that trained it."""
        with marked_set(self.api, paths, dataset, Reading(**reading)) as marked:
            self.api.feedback.warn(*marked.warnings)
            return Job.submit(self.api, "evaluate", marked.name, self.ref, {}).finish().result["report"]

    def promote(self, alias: str = "production") -> None:
        """Point an alias at this version. A model's bare name means its production alias."""
        self.description = self.api.call(
            "PUT", "models", self.name, "aliases", alias, json={"version": self.version}
        )

    def demote(self, alias: str = "production") -> None:
        """Take an alias off the model. Without `production`, its bare name means its newest version."""
        self.api.call("DELETE", "models", self.name, "aliases", alias)
        self.description = self.api.call("GET", "models", self.ref)

    def export(self, path: Location | None = None, *, force: bool = False) -> Path:
        """Save the model's file, by default as NAME-VERSION.landmarkd."""
        path = Path(path or Path(f"{self.name}-{self.version}.landmarkd").name)
        with saving(path, "model", force) as file:
            self.api.download(file, "models", self.ref, "file")
        return path

    def delete(self) -> None:
        """Delete this version."""
        self.api.call("DELETE", "models", self.ref)

    def _ask(self, route: str, image: Picture, query: dict[str, Any]) -> dict[str, Any]:
        return self.api.call("POST", "models", self.ref, route, content=file_bytes(image), params=query)
