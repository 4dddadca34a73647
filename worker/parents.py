"""The version that a training goes on from. It is fixed when the job is accepted, like the job's data."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from runtime.errors import Refusal
from runtime.settings import Settings
from store.bucket.contents import read_content
from store.datasets.dataset import Dataset
from store.files import link_or_copy
from store.jobs.requests import LandmarksRequest
from store.jobs.store import MODEL
from store.models.file import Description, decode_model, verify
from store.models.store import ModelStore

if TYPE_CHECKING:
    from models.landmarks.training.retraining import Parent


def fix_parent(settings: Settings, request: LandmarksRequest, dataset: Dataset, inputs: Path) -> None:
    """Put the name's last usable version among a job's inputs, if it learned the same from this data."""
    with suppress(Refusal):  # there is none, or it is damaged, which must not stand in a new one's way
        store = ModelStore(settings)
        versions = store.index(request.model).versions
        last = max((version for version, origin in versions.items() if not origin.problem), default=0)
        file = store.resolve(f"{request.model}@{last}")
        if _suits(file.describe(), request, dataset):
            with file.present():
                link_or_copy(file.path, inputs / MODEL)


def read_parent(folder: Path, dataset: Dataset) -> tuple["Parent | None", set[str]]:
    """A job's parent, and the fingerprints of the images that it has seen."""
    from models.landmarks.model import LandmarkModel
    from models.landmarks.training.retraining import Parent

    with suppress(FileNotFoundError, Refusal):
        content, name = read_content(folder / MODEL, None), "the last version"
        model, seen = decode_model(content, name), set(verify(content, name).seen)
        if isinstance(model, LandmarkModel):
            names = {image for image, key in fingerprints(dataset).items() if key in seen}
            return Parent(name, model.detector.locator, names), seen
    return None, set()


def fingerprints(dataset: Dataset) -> dict[str, str]:
    """Of the marked images, by name. They follow the content, so a renamed image is still known."""
    return {record.name: record.digest[:12] for record in dataset.records(annotated=True)}


def _suits(last: Description, request: LandmarksRequest, dataset: Dataset) -> bool:
    """Gradients train in seconds, and then have to win the choice of locator again."""
    options = request.options.model_dump(mode="json", exclude={"afresh", "features"})
    return (
        not request.options.afresh
        and last.data_digest != dataset.digest()  # the same data and seed give the same model
        and last.features != "gradient"
        and request.options.features in (last.features, None)
        and options.items() <= last.options.items()
        and last.landmark_ids == list(dataset.landmark_ids())
        and len(set(last.seen) & set(fingerprints(dataset).values())) > len(last.seen) / 2
    )
