"""Submitting the job that trains a model."""

from collections.abc import Sequence
from typing import Any

from landmarkd.dataset import Dataset
from landmarkd.job import Job
from landmarkd.outputs import Location

Root = tuple[Location, float, float, float, float]  # an image, and a box's left, top, width and height


def submit_training(dataset: Dataset, model: str, roots: Sequence[Root], options: dict[str, Any]) -> Job:
    """Of a context if there are `roots`, and otherwise of the set's landmarks."""
    if not roots:
        dataset.api.feedback.warn(*dataset.warnings)
        return Job.submit(dataset.api, "landmarks", dataset.name, model, options)
    first, *others = (
        {"image": dataset.name_of(image)}
        | dict(zip(("x", "y", "width", "height"), map(float, box), strict=True))
        for image, *box in roots
    )
    return Job.submit(dataset.api, "context", dataset.name, model, options, root=first, roots=others)
