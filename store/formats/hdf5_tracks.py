"""Tracks in an HDF5 file, SLEAP's or DeepLabCut's. This runs in a `Sandbox`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from models.arrays import Floats
from store.formats.deeplabcut import SCENERY
from store.formats.hdf5 import open_hdf5
from store.formats.pandas_tables import PandasTable
from store.formats.records import Unreadable
from store.formats.sleap_file import Instance, SleapFile
from store.wording import in_brief

_AXES = ("x", "y", "likelihood")


class HeldTracks(NamedTuple):
    landmarks: tuple[str, ...]
    moments: Sequence[int] | Sequence[str]  # of each object: its frame, or its photo
    tracks: Sequence[str]
    points: Floats  # (objects, landmarks, 3)
    is_deeplabcut: bool
    size: tuple[int, int] | None = None
    skeleton: tuple[tuple[str, str], ...] = ()


def read_tracks(path: Path, most_bytes: int) -> HeldTracks:
    with open_hdf5(path, most_bytes) as file:
        if project := SleapFile.of(file):
            return _sleap(project)
        table = PandasTable.first_in(file)
        axes = {title[-1] for title in table.columns if len(title) > 2} if table else set()
        if not table or not {"x", "y"} <= axes or "z" in axes:
            raise Unreadable("it is neither SLEAP's .slp file nor DeepLabCut's table of points in one view.")
        return _deeplabcut(table)


def _sleap(project: SleapFile) -> HeldTracks:
    frames = project.frames(predicted=True)
    videos = [project.videos[video] for video in sorted({video for video, _ in frames})]
    if len(films := [video.path for video in videos if not video.stills]) > 1 or (films and len(videos) > 1):
        raise Unreadable(
            f"it holds several videos ({in_brief(films)}). Give each camera a file of one video."
        )
    moments: list[Any] = []
    tracks, points, skeletons = [], [], set()
    for (video, frame), numbers in sorted(frames.items()):
        footage = project.videos[video]
        for each in _final([project.instance(number) for number in numbers]):
            sure = np.ones(len(each.points)) if each.scores is None else each.scores
            moments.append(footage.stills[frame] if footage.stills else frame)
            tracks.append(each.track)
            points.append(np.column_stack([each.points + footage.origin, sure]).astype(np.float32))
            skeletons.add(each.skeleton)
    if len({each.nodes for each in skeletons}) != 1:
        raise Unreadable("its animals have several skeletons." if skeletons else "it holds no point.")
    skeleton = skeletons.pop()
    return HeldTracks(
        skeleton.nodes, moments, tracks, np.array(points), False, videos[0].size, skeleton.lines
    )


def _final(instances: list[Instance]) -> list[Instance]:
    """A person's instance replaces the prediction of its track or, where there are no tracks, the nearest."""
    by_hand = [each for each in instances if each.scores is None]
    predicted = [each for each in instances if each.scores is not None]
    for own in by_hand:
        rivals = [
            n for n, each in enumerate(predicted) if each.track == own.track or not (own.track and each.track)
        ]
        if rivals:
            gaps = [
                np.fmin.reduce(np.linalg.norm(predicted[n].points - own.points, axis=1), initial=np.inf)
                for n in rivals
            ]
            del predicted[rivals[int(np.argmin(gaps))]]
    return by_hand + predicted


def _deeplabcut(table: PandasTable) -> HeldTracks:
    titles = [(title[1] if len(title) > 3 else "", *title[-2:]) for title in table.columns]
    animals = list(dict.fromkeys(title[0] for title in titles))
    animals = [each for each in animals if each != SCENERY] or animals
    names = tuple(dict.fromkeys(part for animal, part, _ in titles if animal in animals))
    places = {title: column for column, title in enumerate(titles)}
    columns = [places.get((animal, name, axis), -1) for animal in animals for name in names for axis in _AXES]
    index = ["/".join(title) for title in table.index()]
    if not index:
        raise Unreadable("it holds no point.")
    values = np.pad(table.values(), ((0, 0), (0, 1)), constant_values=np.nan)[:, columns]
    moments = np.repeat(
        list(map(int, index)) if all(map(str.isdecimal, index)) else index, len(animals)
    ).tolist()
    return HeldTracks(names, moments, animals * len(index), values.reshape(-1, len(names), 3), True)
