"""A video's sightings in pieces of a few frames, each of which is plainly of one object."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from models.arrays import Floats, Indices, Mask

LENGTH = 8  # frames of a piece, at most
CONTACT = 0.5  # spans between the centres of objects that may be taken for each other

Records = NDArray[np.void]

# A sighting. Places are x + iy, the heading is in radians, and the velocity in pixels a frame.
MOMENT = np.dtype([("frame", "i4"), ("centre", "c8"), ("span", "f4"), ("heading", "f4"), ("velocity", "c8")])
_PIECE = np.dtype([("first", MOMENT), ("last", MOMENT), ("touching", "?"), ("fragment", "i4")])


@dataclass
class Pieces:
    """Takes a video a stretch at a time. Pieces that follow each other clear of all others are a fragment."""

    _tables: list[Records] = field(default_factory=list)
    _looks: list[Floats] = field(default_factory=list)
    _edge: Records = field(default_factory=lambda: np.zeros(0, MOMENT))  # the last frame so far
    _edge_fragments: Indices = field(default_factory=lambda: np.zeros(0, int))  # -1 where touching
    _pieces: int = 0
    _fragments: int = 0

    def add(self, moments: Records, looks: Floats) -> Indices:
        """The piece of each of the next sightings, which are in the order of their frames."""
        if not len(moments):
            return np.zeros(0, int)
        known, every = len(self._edge), np.concatenate([self._edge, moments])
        before, touching = _links(every)
        steps = np.where(before >= 0, every["centre"] - every["centre"][before], 0)[known:]
        cells = every["frame"] // LENGTH
        pieces, fragments = [-1] * known, self._edge_fragments.tolist()
        for index, earlier in enumerate(before[known:].tolist(), known):
            alike = earlier >= 0 and touching[earlier] == touching[index]
            if alike and earlier >= known and cells[earlier] == cells[index]:
                pieces.append(pieces[earlier])
                fragments.append(fragments[earlier])
                continue
            goes_on = alike and not touching[index] and fragments[earlier] >= 0
            pieces.append(self._pieces)
            fragments.append(fragments[earlier] if goes_on else self._fragments)
            self._pieces, self._fragments = self._pieces + 1, self._fragments + (not goes_on)

        numbers, owners = np.array(pieces[known:]), np.array(fragments[known:])
        _, firsts, local = np.unique(numbers, return_index=True, return_inverse=True)
        lasts = len(numbers) - 1 - np.unique(numbers[::-1], return_index=True)[1]
        table = np.zeros(len(firsts), _PIECE)
        table["first"], table["last"] = moments[firsts], moments[lasts]
        table["touching"], table["fragment"] = touching[known:][firsts], owners[firsts]
        velocities = group_sums(steps, local) / np.bincount(local, before[known:] >= 0).clip(1)
        table["first"]["velocity"] = table["last"]["velocity"] = velocities
        self._tables.append(table)
        sums = group_sums(looks.astype(np.float32), local)
        self._looks.append((sums / np.bincount(local)[:, None]).astype(np.float16))
        edge = moments["frame"] == moments["frame"][-1]
        self._edge, self._edge_fragments = moments[edge], np.where(touching[known:], -1, owners)[edge]
        return numbers

    def table(self) -> Records:
        """A row for each piece, in the order of their first frames. Fragments are numbered likewise."""
        return np.concatenate([np.zeros(0, _PIECE), *self._tables])

    def looks(self) -> Floats:
        """(pieces, numbers) mean looks; no numbers unless every stretch had them."""
        width = min(each.shape[1] for each in self._looks)
        return np.concatenate([each[:, :width] for each in self._looks])


def frames_of(table: Records) -> Indices:
    """How many frames each piece has."""
    return table["last"]["frame"] - table["first"]["frame"] + 1


def group_sums(values: Floats, groups: Indices) -> Floats:
    """(groups, ...) from (n, ...) values and their (n,) groups, which are numbered from 0."""
    sums = np.zeros((groups.max(initial=-1) + 1, *values.shape[1:]), values.dtype)
    np.add.at(sums, groups, values)
    return sums


def _links(moments: Records) -> tuple[Indices, Mask]:
    """Each sighting's plain predecessor in the frame before, or -1; and whether another object is close."""
    from scipy.spatial import KDTree

    centres, spans, own = moments["centre"], moments["span"], np.arange(len(moments))
    apart = 10.0 * spans.max()  # frames lie so far apart on a third axis that one tree serves them all
    places = np.column_stack([centres.real, centres.imag, apart * moments["frame"].astype(float)])
    tree = KDTree(places)
    (back, earlier), (beside, _), (ahead, later) = (
        tree.query(places + np.array([0, 0, apart * step]), 2, distance_upper_bound=apart / 2)
        for step in (-1, 0, 1)
    )
    before = np.minimum(earlier[:, 0], len(moments) - 1)
    rival = np.minimum(back[:, 1], ahead[before, 1])
    turns = np.cos(moments["heading"] - moments["heading"][before])
    plain = (back[:, 0] < CONTACT * spans) & (later[before, 0] == own) & (turns > 0.5)
    plain &= rival > 2 * back[:, 0] + 0.1 * spans
    return np.where(plain, before, -1), beside[:, 1] < CONTACT * spans
