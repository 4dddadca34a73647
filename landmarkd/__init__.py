"""The Python client of landmarkd.

    with landmarkd.connect() as service:
        model = service.train("wings/", model="wing")
        points = model.detect("new.jpg")[0].points

It speaks HTTP and imports none of the server's packages.
"""

from landmarkd.batch import Batch
from landmarkd.behaviour import Behaviour
from landmarkd.cameras import Points, Rig
from landmarkd.dataset import Dataset
from landmarkd.errors import Error, JobFailed, NotFound, Unreachable
from landmarkd.job import Job
from landmarkd.model import Model
from landmarkd.objects import Box, FoundObject, ImageResult
from landmarkd.service import Service, connect
from landmarkd.video import Frame, Tracks

__all__ = [
    "Batch",
    "Behaviour",
    "Box",
    "Dataset",
    "Error",
    "FoundObject",
    "Frame",
    "ImageResult",
    "Job",
    "JobFailed",
    "Model",
    "NotFound",
    "Points",
    "Rig",
    "Service",
    "Tracks",
    "Unreachable",
    "connect",
]
