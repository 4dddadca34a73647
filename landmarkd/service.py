"""The way in: `connect`, and the service that it gives."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from landmarkd.api import Api
from landmarkd.batch import Batch
from landmarkd.cameras import Points, Rig, View, calibrate, triangulate
from landmarkd.dataset import Dataset
from landmarkd.feedback import Feedback
from landmarkd.job import Job
from landmarkd.model import Model
from landmarkd.outputs import Location
from landmarkd.private import PrivateService
from landmarkd.training import Root, submit_training
from landmarkd.uploads import Reading
from landmarkd.working_sets import marked_set


def connect(
    url: str | None = None, key: str | None = None, data_dir: Location | None = None, *, progress: bool = True
) -> "Service":
    """The service at `url`, or without one a private service that ends with the `with` block or this process.

    A private service keeps its models in `data_dir`, by default the folder that the command line uses.
    """
    feedback = Feedback(progress)
    if url:
        return Service(Api(url, key, feedback))
    private = PrivateService(data_dir)
    return Service(Api(private.url, private.key, feedback, private))


class Service:
    """Safe to share between threads and processes. `api.call` reaches any route that has no method here."""

    def __init__(self, api: Api) -> None:
        self.api = api

    def __repr__(self) -> str:
        return f"<Service at {self.api.url}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """A private service ends, and cancels the jobs that it has not finished."""
        self.api.close()

    def train(
        self,
        *paths: Location,
        model: str,
        dataset: Dataset | str | None = None,
        roots: Sequence[Root] = (),
        measurements: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> Model:
        """Learn a new version of `model` from folders, files or ZIPs of images and their labels.

        `dataset` names a stored set to learn from, which keeps the files given. With `roots`, each an
        (image, left, top, width, height), it learns a context instead. `options` are the job's, such
        as `seed=1`, and the fields of `Reading`.
        """
        reading = Reading(**{name: options.pop(name) for name in vars(Reading()) if name in options})
        with marked_set(self.api, paths, dataset, reading) as marked:
            if measurements:
                marked.set_measurements(measurements)
            job = submit_training(marked, model, roots, options).finish()
        trained = self.model(f"{model}@{job.result['version']}")
        if problem := trained.report.get("problem"):
            self.api.feedback.warn(problem)
        return trained

    def model(self, ref: str) -> Model:
        """`wing@3`, `wing@staging`, or `wing`: the production version, or else the newest."""
        return Model.open(self.api, ref)

    def models(self) -> list[Model]:
        return [Model(self.api, description) for description in self.api.call("GET", "models")]

    def import_model(self, path: Location, model: str) -> Model:
        """Add an exported file as a new version of `model`."""
        with Path(path).expanduser().open("rb") as file:
            return Model(self.api, self.api.call("POST", "models", model, "versions", files={"file": file}))

    def calibrate(
        self, folder: Location, board: Location, *, rig: str | None = None, unit: str | None = None
    ) -> Rig:
        """`folder` has a subfolder of pictures, or a video, for each camera. `rig` keeps it by name."""
        return calibrate(self.api, folder, board, rig, unit)

    def triangulate(
        self,
        rig: Rig | Location,
        views: Mapping[str, View],
        *,
        model: str | None = None,
        lags: Mapping[str, int] | None = None,
        **options: Any,
    ) -> Points:
        """`rig` may be a calibration.toml or a stored rig's name. `model` tracks the views that are videos.

        `options` are `rate` and `min_confidence`.
        """
        return triangulate(self.api, rig, views, model, lags or {}, options)

    def rig(self, ref: str) -> Rig:
        """`arena@3`, `arena@staging`, or `arena`: the production version, or else the newest."""
        found = self.api.call("GET", "rigs", ref)
        return Rig(self.api, f"{found['name']}@{found['version']}", found["report"])

    def import_rig(self, path: Location, rig: str) -> Rig:
        """Add a calibration.toml as a new version of `rig`."""
        with Path(path).expanduser().open("rb") as file:
            added = self.api.call("POST", "rigs", rig, "versions", files={"file": file})
        return self.rig(f"{rig}@{added['version']}")

    def dataset(self, name: str) -> Dataset:
        """It need not exist yet."""
        return Dataset(self.api, name)

    def datasets(self) -> list[Dataset]:
        return [self.dataset(summary["name"]) for summary in self.api.call("GET", "datasets")]

    def submit(self, kind: str, dataset: str, model: str, **fields: Any) -> Job:
        """Start a job without waiting for it. `fields` are the rest of POST /v1/jobs, such as `options`."""
        return Job.submit(self.api, kind, dataset, model, fields.pop("options", {}), **fields)

    def job(self, job_id: str) -> Job:
        return Job(self.api, self.api.call("GET", "jobs", job_id))

    def jobs(self, **filters: Any) -> list[Job]:
        """Newest first. The filters are `kind`, `status`, `dataset`, `model`, `offset` and `limit`."""
        return [Job(self.api, record) for record in self.api.call("GET", "jobs", params=filters)]

    def batch(self, job_id: str) -> Batch:
        """The results of a detect job, once it has ended."""
        return Batch(self.job(job_id).wait())
