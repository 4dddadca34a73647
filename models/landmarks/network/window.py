"""The window through which the landmark network sees an object."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from models.arrays import Floats, Indices, Mask, require_range, require_shape
from models.geometry.frame import Frame
from models.geometry.transforms import apply, is_marked, is_mirroring, scale_of, similarity, span_of

LANDMARK_STRIDE = 4
PIXELS = 26_000  # in a window, whatever its proportions, unless the object has fewer
LEAST_SPAN = 110  # pixels; a window that does not turn grows, up to four times, to show objects this large
MARGIN = 0.2  # spans seen beyond the landmarks
RIM = 0.3  # spans seen beyond that, in looking for a landmark that is not in the window
LONGEST = 1024  # pixels along a side
RIGID = 0.1  # spans by which a similarity may miss the labels of most objects
STEADY = 0.9  # mean length of the unit directions between two landmarks, from which they keep their direction
MOST_PAIRED = 32  # landmarks whose directions are compared


@dataclass(frozen=True)
class Window:
    """It turns and scales with the object's landmarks, unless those say little about the object's pose.

    A paw that reaches for a lever, or a gauge's needle, would swing the window about. There it stays as
    the camera stood in training, and only its place comes from the landmarks.
    """

    size: tuple[int, int]  # width and height in pixels
    to_frame: Floats  # 3x3, from those pixels
    frame: Frame
    scatter: Floats  # (landmarks,) spans by which each strays from its place in the frame
    turns: bool
    seen: Floats | None = None  # (n, landmarks, 2) places in the frame at which training saw the landmarks
    twins: Indices | None = None  # (landmarks,) the map that stands for each in a mirrored window

    def __post_init__(self) -> None:
        require_range("size of the window", np.array(self.size), 16, LONGEST)
        require_shape("to_frame", self.to_frame, 3, 3)
        require_range("spacing of the pixels", self.to_frame[0, 0], 1e-4, 1)
        require_shape("scatter", self.scatter, len(self.frame.shape))
        if self.seen is not None:
            require_shape("the places seen", self.seen, None, *self.frame.shape.shape)
            require_range("number of places seen", len(self.seen), 1, 1000)
        if self.twins is not None and not np.array_equal(self.twins[self.twins], range(len(self.scatter))):
            raise ValueError("its twins are not pairs")

    @property
    def span(self) -> float:
        """An object's size in the window's pixels."""
        return float(1 / self.to_frame[0, 0])

    @property
    def training_size(self) -> tuple[int, int]:
        """A window that has grown is learned a part at a time."""
        shrink = min(1, np.sqrt(PIXELS / np.prod(self.size)))
        width, height = (16 * round(side * shrink / 16) for side in self.size)
        return self.size if self.turns else (width, height)

    @property
    def loose(self) -> Mask:
        """(landmarks,): those that move so far that they may leave the window."""
        return 3 * self.scatter > MARGIN

    @cached_property
    def cells(self) -> Floats:
        """Float32 (cells, 2): where in the frame each cell of the landmark network's maps lies."""
        columns, rows = np.array(self.size) // LANDMARK_STRIDE
        pixels = LANDMARK_STRIDE * np.mgrid[:rows, :columns][::-1].reshape(2, -1).T
        return apply(self.to_frame, pixels).astype(np.float32, order="C")

    @cached_property
    def strangeness(self) -> Floats:
        """Float32 (maps, cells): squared spans to the nearest place at which each landmark was seen."""
        seen = self.frame.shape[None] if self.seen is None else self.seen
        return np.array([KDTree(own).query(self.cells)[0] ** 2 for own in seen.swapaxes(0, 1)], np.float32)

    def order(self, pose: Floats) -> Indices:
        """(landmarks,): which map shows each landmark, and which landmark each map, in a 3x3 pose."""
        return self.twins if self.twins is not None and is_mirroring(pose) else np.arange(len(self.scatter))

    @cached_property
    def widened(self) -> "Window":
        """With a further rim on every side, at the same resolution."""
        rim = 16 * round(RIM * self.span / 16)
        width, height = (min(side + 2 * rim, LONGEST) for side in self.size)
        return replace(self, size=(width, height), to_frame=self.to_frame @ similarity(1, 0, (-rim, -rim)))

    def pose_of(self, points: Floats, evidences: Floats, near: Floats) -> Floats:
        """The 3x3 pose of (landmarks, 2) image points, read in pose `near`. Faint points count less."""
        weights = self.frame.steadiness * (evidences + 1e-3) ** 2
        if not self.turns:
            return (
                similarity(1, 0, np.average(points - apply(near, self.frame.shape), axis=0, weights=weights))
                @ near
            )
        # Where few points are seen, the others keep the window from swinging about them.
        shares = np.minimum(evidences / 0.3, 1)[:, None]
        pose = self.frame.align(
            shares * points + (1 - shares) * apply(near, self.frame.shape), is_mirroring(near)
        )[0]
        return pose if 0.5 < scale_of(pose) / scale_of(near) < 2 else near

    def distance(self, first: Floats, second: Floats) -> float:
        """Spans between the landmarks' places in two poses, on average."""
        gaps = self.frame.shape @ (first - second)[:2, :2].T + (first - second)[:2, 2]
        return float(np.hypot(*gaps.T).sum()) / len(gaps) / scale_of(first)


def fit_window(frame: Frame, objects: Floats, poses: Floats, several: bool) -> tuple[Window, Floats]:
    """For (n, landmarks, 2) image points that `frame` fits in (n, 3, 3) poses: the window, and its poses."""
    aligned = np.array(
        [apply(np.linalg.inv(pose), points) for pose, points in zip(poses, objects, strict=True)]
    )
    misfits = [np.sqrt(2 * np.nanmean((points - frame.shape) ** 2)) / span_of(points) for points in aligned]
    turns = several or np.percentile(misfits, 75) < RIGID or not _keep_a_direction(objects)
    if not turns:
        frame, poses = _unturned(objects)
        aligned = (objects - poses[:, None, :2, 2]) / poses[0, 0, 0]
    low = np.percentile(np.nanmin(aligned, axis=1), 3, axis=0) - MARGIN
    high = np.percentile(np.nanmax(aligned, axis=1), 97, axis=0) + MARGIN
    span = np.sqrt(PIXELS / np.prod(high - low))
    if turns:  # enlarging an object shows nothing new
        span = min(span, max(LEAST_SPAN, np.median([scale_of(pose) for pose in poses])))
    else:
        span = np.clip(LEAST_SPAN, span, 2 * span)
    size = 16 * np.clip(np.round((high - low) * span / 16), 3, LONGEST // 16)
    step = np.sqrt(np.prod((high - low) / size))
    to_frame = similarity(step, 0, (low + high - step * (size - 1)) / 2)
    scatter = np.sqrt(np.nanmean((aligned - frame.shape) ** 2, axis=(0, 2)))
    return Window((int(size[0]), int(size[1])), to_frame, frame, scatter, bool(turns)), poses


def _keep_a_direction(objects: Floats) -> bool:
    """Whether some two landmarks point the same way in all the images."""
    often = is_marked(objects).mean(axis=0) >= 0.5
    places = objects[:, often][:, :: 1 + often.sum() // MOST_PAIRED] @ np.array([1, 1j])
    gaps = np.ma.masked_invalid(places[:, :, None] - places[:, None])
    return bool((np.abs((gaps / np.abs(gaps)).mean(axis=0).filled(0)) > STEADY).any())


def _unturned(objects: Floats) -> tuple[Frame, Floats]:
    """A frame that is only ever shifted, and each object's pose."""
    span = float(np.median([span_of(points) for points in objects]))
    marked, centres = is_marked(objects), np.nanmean(objects, axis=1)
    for _ in range(5):
        offsets = (objects - centres[:, None]) / span
        shape = np.nanmean(offsets, axis=0)
        scatter = np.nanmean(((offsets - shape) ** 2).sum(axis=-1), axis=0)
        steadiness = 1 / (scatter + np.median(scatter) + 1e-5)
        weights = (marked * steadiness)[..., None]
        centres = np.nansum(weights * (objects - span * shape), axis=1) / weights.sum(axis=1)
    frame = Frame(shape.clip(-1.5, 1.5), steadiness / steadiness.sum())
    return frame, np.array([similarity(span, 0, centre) for centre in centres])
