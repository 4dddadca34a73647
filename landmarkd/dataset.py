"""A stored set of images and their labels."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, zip_longest
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import ArrayLike

from landmarkd.api import Api, without_none
from landmarkd.behaviour import Behaviour
from landmarkd.errors import Error
from landmarkd.images import Picture, file_bytes
from landmarkd.objects import Floats
from landmarkd.outputs import Location, choose_format, saving
from landmarkd.uploads import Files, Reading, find_files, given_singly, kinds_in, upload

_PAGE = 1000


class Dataset:
    """The first images that are added create it."""

    def __init__(self, api: Api, name: str) -> None:
        self.api, self.name = api, name
        self.warnings: list[str] = []  # of the last upload or summary
        self._sent: Files = {}
        self._label_tags: dict[str, str] = {}

    def __repr__(self) -> str:
        return f"<Dataset {self.name}>"

    def summary(self) -> dict[str, Any]:
        """`name`, the counts `images` and `annotated`, `landmarks` in order, and `warnings`."""
        return self._noting_warnings(self.api.call("GET", "datasets", self.name))

    def add(self, *paths: Location, **reading: Any) -> dict[str, Any]:
        """Add folders, images, label files or ZIPs. `reading` holds fields of `Reading`: `overwrite=True`."""
        files = find_files(paths)
        summary = self.send(files, take=given_singly(files, paths), **vars(Reading(**reading)))
        self.api.feedback.warn(*self.warnings)
        return summary

    def split(self, *paths: Location, **reading: Any) -> list["Dataset"]:
        """Add each kind of object in the files to a set of its own, such as `NAME-mouse`."""
        files, options = find_files(paths), vars(Reading(**reading))
        kinds = [options["kind"]] if isinstance(options["kind"], str) else options["kind"]
        kinds = kinds or kinds_in(
            self.api, self.name, files, **options | {"take": given_singly(files, paths)}
        )
        names = [re.sub(r"[^\w.-]+", "-", f"{self.name}-{kind}")[:63] for kind in kinds]
        if len(set(names)) < len(names):
            raise Error(
                f"The kinds {', '.join(kinds)} give sets of one name. Add them one by one.", "invalid_name"
            )
        sets = [Dataset(self.api, name) for name in names] or [self]
        for dataset, kind in zip_longest(sets, kinds):
            dataset.add(*paths, **reading | {"kind": kind})
        return sets

    def send(self, files: Files, **query: Any) -> dict[str, Any]:
        """Upload files under the given names."""
        self._sent |= files
        return self._noting_warnings(upload(self.api, self.name, files, **query))

    def add_image(
        self,
        name: str,
        image: Picture,
        points: ArrayLike | None = None,
        landmarks: Sequence[str] | None = None,
        individuals: Sequence[str | None] | None = None,
    ) -> None:
        """Add one image, such as an array, and perhaps its labels, as `set_labels` takes them."""
        files = {"files": (name, file_bytes(image))}
        self.api.call("POST", "datasets", self.name, "files", files=files, params={"summary": False})
        if points is not None:
            self.set_labels(name, points, landmarks, individuals)

    def images(self, annotated: bool | None = None) -> Iterator[str]:
        """The images' names, in order."""
        for offset in count(0, _PAGE):
            query = {"annotated": annotated, "offset": offset, "limit": _PAGE}
            page = self.api.call("GET", "datasets", self.name, "images", params=query)
            yield from (item["name"] for item in page["items"])
            if offset + _PAGE >= page["total"]:
                return

    def name_of(self, image: Location) -> str:
        """The name that a file was added under. Anything else is taken to be a name already."""
        if Path(image).is_file():
            return next((name for name, path in self._sent.items() if path.samefile(image)), str(image))
        return str(image)

    def labels(self, image: str) -> Floats:
        """(objects, landmarks, 2), with NaN for a missing point."""
        objects = self._call_labels("GET", image)["objects"]
        if not objects:
            return np.empty((0, len(self.summary()["landmarks"]), 2))
        return np.array([[point or (np.nan, np.nan) for point in points] for points in objects], float)

    def individuals(self, image: str) -> list[str | None]:
        """The name of each of the image's objects, such as `female`, or None."""
        return self.api.call("GET", "datasets", self.name, "labels", params={"image": image})["individuals"]

    def set_labels(
        self,
        image: str,
        points: ArrayLike,
        landmarks: Sequence[str] | None = None,
        individuals: Sequence[str | None] | None = None,
    ) -> None:
        """`points` is (landmarks, 2) or (objects, landmarks, 2), with NaN for a missing point.

        `landmarks` names them, if they are not in the set's order. `individuals` names the objects; without
        it, each keeps its name. After `labels(image)`, this is refused if someone has changed them meanwhile.
        """
        array = np.asarray(points, float)
        if array.size and (array.ndim not in (2, 3) or array.shape[-1] != 2):
            detail = (
                f"The points have the shape {array.shape}, not (landmarks, 2) or (objects, landmarks, 2)."
            )
            raise Error(detail, "bad_points")
        objects = [
            [point.tolist() if np.isfinite(point).all() else None for point in each]
            for each in (array.reshape(-1, *array.shape[-2:]) if array.size else [])
        ]
        body: dict[str, Any] = {
            "objects": objects,
            "landmarks": None if landmarks is None else list(landmarks),
        }
        body |= {} if individuals is None else {"individuals": list(individuals)}
        headers = without_none({"If-Match": self._label_tags.get(image)})
        self._call_labels("PUT", image, json=body, headers=headers)

    def set_landmarks(
        self, landmarks: Sequence[str], renames: Mapping[str, str] | None = None, discard: bool = False
    ) -> None:
        """Name or reorder the landmarks. `renames` maps old names to new; `discard` lets marked ones go."""
        body = {"landmarks": list(landmarks), "renames": renames and dict(renames), "discard": discard}
        self.api.call("PUT", "datasets", self.name, "landmarks", json=without_none(body))

    def set_measurements(self, plan: Mapping[str, Any]) -> None:
        """Define the set's unit, scale and named measurements. They travel with models trained on it."""
        self.api.call("PUT", "datasets", self.name, "measurements", json=plan)

    def set_scale(
        self,
        per_pixel: float | None,
        unit: str | None = None,
        *,
        image: str | None = None,
        video: str | None = None,
    ) -> None:
        """Give one image or video a scale, in `unit` or else the set's. None removes it."""
        method, body = (
            ("DELETE", None) if per_pixel is None else ("PUT", {"per_pixel": per_pixel, "unit": unit})
        )
        self.api.call(
            method, "datasets", self.name, "scale", params={"image": image, "video": video}, json=body
        )

    def changes(self, limit: int = 100) -> list[dict[str, Any]]:
        """Whatever has set, replaced or deleted labels, newest first."""
        return self.api.call("GET", "datasets", self.name, "changes", params={"limit": limit})["items"]

    def undo(self, change: int, overwrite: bool = False) -> dict[str, Any]:
        """Gives the images `restored`, and those `kept` since they changed again, unless `overwrite`."""
        query = {"overwrite": overwrite}
        return self.api.call("POST", "datasets", self.name, "changes", str(change), "undo", params=query)

    def export(self, path: Location, format: str | None = None, *, force: bool = False, **query: Any) -> None:
        """Save the labels in `format`, or the one that the extension tells."""
        format = choose_format(path, format)
        with saving(path, "labels", force) as file:
            self.write(file, format, **query)

    def write(self, file: IO[bytes], format: str = "csv", **query: Any) -> None:
        self.api.download(file, "datasets", self.name, "annotations", format=format, **query)

    def behaviour(self, **query: Any) -> Behaviour:
        """Of each video, from its last tracking. `query` takes `video`, `smooth` and `corrected=True`."""
        return Behaviour(self.api, "datasets", self.name, **query)

    def behaviour_plan(self) -> dict[str, Any]:
        """Its `centre`, `heading`, `zones` and `bouts`."""
        return self.api.call("GET", "datasets", self.name, "behaviour", "plan")

    def set_behaviour_plan(self, plan: Mapping[str, Any]) -> None:
        self.api.call("PUT", "datasets", self.name, "behaviour", "plan", json=dict(plan))

    def delete(self, forever: bool = False) -> None:
        """Its models stay. Unless `forever`, a set with hand-made labels can be restored for a time."""
        self.api.call("DELETE", "datasets", self.name, params={"forever": forever or None})

    def _noting_warnings(self, summary: dict[str, Any]) -> dict[str, Any]:
        self.warnings = summary["warnings"]
        return summary

    def _call_labels(self, method: str, image: str, **request: Any) -> dict[str, Any]:
        with self.api.open(
            method, "datasets", self.name, "labels", params={"image": image}, **request
        ) as reply:
            reply.read()
            if "etag" in reply.headers and (method == "GET" or image in self._label_tags):
                self._label_tags[image] = reply.headers["etag"]
            return reply.json()
