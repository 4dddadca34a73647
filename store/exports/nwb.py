"""A video's tracks in Neurodata Without Borders, with the ndx-pose extension: an estimate for each animal."""

import re
import uuid
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any, TextIO

import numpy as np

from models.arrays import Floats
from runtime.errors import Invalid
from store.exports.individuals import names_of_tracks
from store.exports.packing import through_a_path
from store.results.table import Table

_MODULE = "behavior"


def write(table: Table, file: TextIO) -> None:
    if not table.videos:
        raise Invalid(
            "NWB holds the tracks of a video, and not the points of single images.", code="bad_format"
        )
    from pynwb import NWBHDF5IO

    names = names_of_tracks(table)
    names = ["PoseEstimation"] if names == ["individual1"] else _as_hdf5_names(names, taken=["Skeletons"])
    document = _document(table, names)  # first: a writer opened before ndx-pose is loaded drops its data
    with through_a_path(file.buffer, ".nwb") as path, NWBHDF5IO(path, "w") as output:
        output.write(document)


def _document(table: Table, individuals: Sequence[str]) -> Any:
    from ndx_pose import PoseEstimation, PoseEstimationSeries, Skeleton, Skeletons
    from pynwb import NWBFile

    (video,) = table.videos
    record, nodes = video.record, _as_hdf5_names(table.landmarks)
    times, values = _arrays(table, len(individuals))
    document = NWBFile(
        session_description=f"Landmarks tracked in {record.name}. Times count from its first frame.",
        identifier=str(uuid.uuid4()),
        session_start_time=datetime.fromtimestamp(0, UTC),  # a video does not say when it was filmed
    )
    edges = np.array([list(map(table.landmarks.index, line)) for line in table.skeleton], np.uint32).reshape(
        -1, 2
    )
    skeleton = Skeleton(name=_as_hdf5_names([table.kind or "skeleton"])[0], nodes=nodes, edges=edges)
    module = document.create_processing_module(_MODULE, "The places of landmarks")
    module.add(Skeletons(skeletons=[skeleton]))
    # sleap-io takes the estimates for tracks only under its own names, in alphabetical order.
    links = document.create_processing_module("SLEAP_VIDEO_000", f"Links to the estimates in {_MODULE}")
    camera = document.create_device(name="camera")
    for place, name in enumerate(individuals):
        series = [
            PoseEstimationSeries(
                name=node,
                data=values[:, place, column, :2],
                unit="pixels",
                reference_frame="(0, 0) is the centre of the top-left pixel. x runs right, and y down.",
                timestamps=times,
                confidence=values[:, place, column, 2],
                confidence_definition="The probability of lying within 5% of the animal's span.",
            )
            for column, node in enumerate(nodes)
        ]
        track = f"track{place:0{len(str(len(individuals) - 1))}}"
        for owner, title in ((module, name), (links, track)):
            owner.add(
                PoseEstimation(
                    name=title,
                    description=name,
                    pose_estimation_series=series,
                    original_videos=[record.name],
                    dimensions=np.array([[record.width, record.height]], np.uint32),
                    devices=[camera],
                    source_software="landmarkd",
                    source_software_version=version("landmarkd"),
                    skeleton=skeleton,
                )
            )
    return document


def _arrays(table: Table, individuals: int) -> tuple[Floats, Floats]:
    """The frames' times, and (frames, individuals, landmarks, 3) of x, y and confidence."""
    (video,) = table.videos
    times = np.zeros(video.record.frames)
    values = np.full((len(times), individuals, len(table.landmarks), 3), (np.nan, np.nan, 0))
    for frames in video:
        part = slice(frames.start, frames.start + len(frames.times))
        times[part], values[part, : video.count] = (
            frames.times,
            np.concatenate([video.points(frames), video.likelihoods(frames)[..., None]], axis=3),
        )
    return times, values


def _as_hdf5_names(
    names: Sequence[str], taken: Sequence[str] = ("nodes", "edges", "description")
) -> list[str]:
    """Distinct, and without the characters that make a path."""
    safe: list[str] = []
    for name in (re.sub(r"[/:]|^\.$", "_", each) for each in names):
        while name in safe or name in taken:
            name += "_"
        safe.append(name)
    return safe
