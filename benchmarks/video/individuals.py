"""Who is who, and spread wings, on a clip with known tracks.

Its folder holds clip.mp4, tracks.csv, images/ and train.csv, whose rows name no animal but keep one order.
"""

import csv
import tempfile
import warnings
from functools import partial
from pathlib import Path

import av
import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks.run import Figures, Run
from models.detection import DetectOptions
from models.examples import Example
from models.geometry.transforms import span_of
from models.landmarks.model import LandmarkModel
from models.tracking.naming import with_individuals
from runtime.settings import Settings
from store.datasets.store import DatasetStore
from store.ingest.upload_commit import add_files
from store.ingest.uploads import UploadOptions
from store.jobs.tracks import Tracks
from store.media.video_encoding import encode_mp4
from worker.video import plan_tracking, run_stretch
from worker.video_joining import finish_tracking

RIGHT = 0.12  # spans of mean error
SPREAD = 45  # degrees between a wing and the line of head and thorax


def _points_by(path: Path, key: str, names: tuple[str, ...]) -> dict[str, np.ndarray]:
    """(rows, landmarks, 2) for each value in the column `key`."""
    groups: dict[str, list[list[list[str]]]] = {}
    for row in csv.DictReader(path.read_text().splitlines()):
        groups.setdefault(row[key], []).append(
            [[row[f"{n}_{axis}"] or "nan" for axis in "xy"] for n in names]
        )
    return {name: np.array(rows, float) for name, rows in groups.items()}


def _after_a_gap(clip: Path, truth: np.ndarray, target: Path) -> tuple[Path, np.ndarray]:
    """The clip and its points, with the second half turned by 180 degrees."""
    half, turned = len(truth) // 2, truth.copy()
    with av.open(str(clip)) as container:
        stream = container.streams.video[0]
        size, rate = (stream.width, stream.height), float(stream.average_rate or 25)
        pictures = enumerate(frame.to_ndarray(format="bgr24") for frame in container.decode(stream))
        timed = ((n / rate, each if n < half else cv2.rotate(each, cv2.ROTATE_180)) for n, each in pictures)
        target.write_bytes(b"".join(encode_mp4(timed, size, rate)))
    turned[half:] = np.subtract(size, 1) - truth[half:]
    return target, turned


def _is_spread(points: np.ndarray, names: tuple[str, ...]) -> np.ndarray:
    head, thorax, *wings = (
        points[..., names.index(n), :] @ [1, 1j] for n in ("head", "thorax", "wingL", "wingR")
    )
    return np.any(
        [np.abs(np.angle((wing - thorax) * (thorax - head).conj(), deg=True)) > SPREAD for wing in wings], 0
    )


def _scores(job: Path, model: LandmarkModel, truth: np.ndarray, animals: list[str]) -> dict[str, float]:
    """`truth` is (frames, animals, landmarks, 2). With names, an animal's track is the one of its name."""
    (outcome,) = finish_tracking(job, model, DetectOptions(model.most_objects))["videos"]
    frames = Tracks.of_job(job)["clip.mp4"].frames(0, len(truth), outcome["tracks"] + 1)  # the last is empty
    points = np.where(frames.sightings["visible"][..., None], frames.sightings["points"], np.nan)
    with warnings.catch_warnings(action="ignore"):  # an absent track has no mean
        errors = np.nanmean(np.linalg.norm(points[:, None] - truth[:, :, None], axis=4), axis=3)
    right = errors < RIGHT * np.array([[span_of(each) for each in frame] for frame in truth])[..., None]
    tracks = linear_sum_assignment(right.sum(axis=0), maximize=True)[1]
    if model.individuals:
        tracks = np.array([[*outcome["individuals"], name].index(name) for name in animals])
    scores = {"tracks": outcome["tracks"], "right": float(right[:, range(len(tracks)), tracks].mean())}
    if "wingL" in model.names:
        true, given = (_is_spread(each, model.names) for each in (truth, points[:, tracks]))
        scores |= {"spread_found": float(given[true].mean()), "spread_false": float(given[~true].mean())}
    return scores


def individuals(run: Run, name: str) -> Figures:
    with tempfile.TemporaryDirectory() as scratch:
        return _measure(run.folders[name], run.model(name), Path(scratch))


def _measure(folder: Path, model: LandmarkModel, scratch: Path) -> Figures:
    """Each clip is followed once, by the steps of a job, and then joined with and without names."""
    figures = {}
    known, marked = (
        _points_by(folder / f"{a}.csv", b, model.names) for a, b in (("tracks", "track"), ("train", "image"))
    )
    animals, plain = list(known), np.stack(list(known.values()), axis=1)
    examples = [
        Example(image, image, objects, partial(cv2.imread, str(folder / "images" / image)))  # type: ignore[arg-type]
        for image, objects in marked.items()
    ]
    named, datasets = (
        with_individuals(model, examples, [animals] * len(examples)),
        DatasetStore(Settings(data_dir=scratch)),
    )
    clips = {
        "plain": (folder / "clip.mp4", plain),
        "gap": _after_a_gap(folder / "clip.mp4", plain, scratch / "gap.mp4"),
    }
    for name, (clip, truth) in clips.items():
        with clip.open("rb") as content:
            add_files(datasets, name, [("clip.mp4", content)], UploadOptions(frames=0))
        for stretch in range(plan_tracking(datasets.open(name), None, scratch / name)[1]):
            run_stretch(scratch / name, stretch, model, DetectOptions(model.most_objects))
        figures[name] = _scores(scratch / name, model, truth, animals)
        figures[f"{name}, named"] = _scores(scratch / name, named, truth, animals)
    return figures
