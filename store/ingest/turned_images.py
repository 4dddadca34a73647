"""Settles whether a file's labels follow the EXIF orientation of their images.

dlib and some TPS digitisers ignore it, and their files do not say. Points that fit only one way do.
"""

import json
from collections import defaultdict
from collections.abc import Mapping
from sqlite3 import Row

import numpy as np

from models.arrays import Floats, Mask
from store.datasets.index import Index, displayed_points, image_row
from store.formats.frames import Frame

_OTHER_WAY = {
    Frame.Y_UP: Frame.UNTURNED_Y_UP,
    Frame.UNTURNED_Y_UP: Frame.Y_UP,
    Frame.UNTURNED: Frame.DISPLAYED,
}
_DOUBTS = {
    Frame.Y_UP: "as displayed. If they lie askew, upload them with ignore_exif=true (--ignore-exif)",
    Frame.UNTURNED_Y_UP: "as stored, as geomorph's digitiser shows them. Look at one",
}
_SLACK = 1.5  # pixels beyond the centre of the outermost ones, where programs differ on the origin


def settle_orientation(index: Index, slots: int, placed: Mapping[int, list[str]]) -> dict[str, list[str]]:
    """For the labels that are about to be `placed` on images. Returns the doubtful ones, by warning."""
    by_file: dict[tuple[int, str, Frame], list[tuple[Row, Row]]] = defaultdict(list)
    for number, names in placed.items():
        if (
            len(names) == 1
            and (image := image_row(index, names[0]))
            and "orientation" in json.loads(image["facts"])
        ):
            label = index.execute("SELECT * FROM labels WHERE id = ?", (number,)).fetchone()
            if label["objects"] and label["frame"] in _OTHER_WAY:
                by_file[label["upload"], label["source"], Frame(label["frame"])].append((label, image))

    doubtful = defaultdict(list)
    for (upload, source, frame), pairs in by_file.items():
        verdicts = [_frame_that_fits(label, image, slots) for label, image in pairs]
        if len(shown := set(verdicts) - {None}) == 1:  # one program wrote the whole file
            whole_file = "UPDATE labels SET frame = ? WHERE image IS NULL AND upload = ? AND source = ?"
            index.execute(whole_file, (shown.pop(), upload, source))
            continue
        for (label, image), verdict in zip(pairs, verdicts, strict=True):
            if verdict is not None:
                index.execute("UPDATE labels SET frame = ? WHERE id = ?", (verdict, label["id"]))
            elif frame in _DOUBTS:
                doubtful[frame].append(image["name"])
    title = "Images with an EXIF orientation, which some digitisers ignore. Labels were put on them"
    return {f"{title} {_DOUBTS[frame]}": sorted(names) for frame, names in doubtful.items()}


def outside(points: Floats, image: Row) -> Mask:
    """(objects, slots): the placed points that are not on the picture."""
    farthest = np.array([image["width"], image["height"]]) - 1 + _SLACK
    return ((points < -_SLACK) | (points > farthest)).any(axis=2)


def _frame_that_fits(label: Row, image: Row, slots: int) -> Frame | None:
    """None unless just one does."""
    frames = Frame(label["frame"]), _OTHER_WAY[label["frame"]]
    stated = label["stated_width"], label["stated_height"]
    if (
        None not in stated
        and image["width"] != image["height"]
        and json.loads(image["facts"])["orientation"] > 4
    ):
        return Frame.DISPLAYED if stated == (image["width"], image["height"]) else Frame.UNTURNED
    fitting = [
        frame
        for frame in frames
        if not outside(displayed_points(dict(label) | {"frame": frame}, slots, image), image).any()
    ]
    return fitting[0] if len(fitting) == 1 else None
