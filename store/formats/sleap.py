"""Reads the labels of a SLEAP project or package. Predicted instances are not labels."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from store.formats.limits import Limits
from store.formats.records import Annotations, Record, Specimen, names_in_order_of_appearance
from store.formats.sleap_file import Footage, Skeleton, SleapFile


class Packed(NamedTuple):
    """A picture inside a package."""

    image: str  # as its records have it
    frame: int | None
    path: str
    row: int
    has_swapped_colours: bool


def read(file: SleapFile, limits: Limits, most_frames: int) -> tuple[Annotations, list[Packed]]:
    """Of each video, at most `most_frames` are read, evenly spread over those that are marked."""
    marked = dict.fromkeys(file.empty_frames(), range(0)) | file.frames()
    kinds = _kinds(file.skeletons)
    records, packed, notes = [], [], []
    for video, frames in _by_video(marked).items():
        footage = file.videos[video]
        if not footage.stills and len(frames) > most_frames:
            notes.append(
                f"{most_frames:,} of the {len(frames):,} marked frames of {footage.path[-200:]} were read. "
                "For another number, give frames=N or --frames N"
            )
            frames = [frames[n] for n in np.linspace(0, len(frames) - 1, most_frames).round().astype(int)]
        rows = file.packed_rows(footage)
        is_swapped = bool(rows) and file.has_swapped_colours(footage)
        for frame in frames:
            mention = _mention(footage, frame)
            by_hand = [number for number in marked[video, frame] if not file.is_predicted(number)]
            limits.count(f"{mention.image} {mention.where}", len(by_hand))
            records.append(replace(mention, negative=not by_hand))
            for each in map(file.instance, by_hand):
                specimen = Specimen(individual=each.track) if each.track else None
                points, kind = each.points + footage.origin, kinds[each.skeleton]
                records.append(
                    replace(mention, names=each.skeleton.nodes, points=points, specimen=specimen, kind=kind)
                )
            if frame in rows:
                packed.append(Packed(mention.image, mention.frame, footage.packed, rows[frame], is_swapped))
    if count := file.prediction_count():
        notes.append(f"{count:,} predicted instances are not labels. Those that you accept in SLEAP are")
    return _annotations(records, kinds, file.tracks, notes), packed


def _annotations(
    records: list[Record], kinds: dict[Skeleton, str], tracks: list[str], notes: list[str]
) -> Annotations:
    used = {record.specimen.individual for record in records if record.specimen}
    return Annotations(
        names_in_order_of_appearance(records),
        records,
        "listed",
        notes=notes,
        skeleton=tuple(line for each in kinds for line in each.lines),
        twins=tuple(pair for each in kinds for pair in each.symmetries),
        individuals=tuple(name for name in tracks if name in used),  # a tracker leaves thousands unused
        kinds={kind: each.nodes for each, kind in kinds.items()},
    )


def _by_video(frames: Iterable[tuple[int, int]]) -> dict[int, list[int]]:
    by_video = defaultdict(list)
    for video, frame in sorted(frames):
        by_video[video].append(frame)
    return by_video


def _mention(footage: Footage, frame: int) -> Record:
    if footage.stills:
        return Record(footage.stills[frame], f"image {frame + 1}")
    return Record(footage.path, f"frame {frame}", size=footage.size, frame=frame)


def _kinds(skeletons: list[Skeleton]) -> dict[Skeleton, str]:
    """A name for each that no skeleton with other nodes has."""
    nodes: dict[str, tuple[str, ...]] = {}
    kinds = {}
    for number, each in enumerate(skeletons):
        is_free = each.name and nodes.setdefault(each.name, each.nodes) == each.nodes
        kinds[each] = each.name if is_free else f"{each.name or 'Skeleton'}-{number}"
    return kinds
