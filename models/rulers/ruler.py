"""A ruler, learned from the scales that a person has set by clicking two of its marks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from models.arrays import Floats, Image, Mask, require_shape
from models.rulers.registration import Stretch, straightened
from models.rulers.report import RulerReport

LEAST_SCALES = 3
_SHAPE = (112, 320)  # of the stretch that is learned
_ENDS = np.array([[47.5, 55.5], [271.5, 55.5]])  # where the clicked marks lie in it
_SAME_SCALE = 0.05  # by which a fit may differ from the clicks, and still be of the right ticks
_LEAST_LIKENESS = 0.75


class ClickedScale(NamedTuple):
    load: Callable[[], Image]  # in grey
    ends: Floats  # (2, 2)
    per_pixel: float


@dataclass(frozen=True)
class Ruler:
    picture: Image
    mask: Mask
    per_pixel: float  # of that picture
    unit: str

    def __post_init__(self) -> None:
        require_shape("the ruler's picture", self.picture, *_SHAPE)
        require_shape("the ruler's mask", self.mask, *_SHAPE)

    def read(self, grey: Image) -> tuple[float, Floats] | None:
        """A photo's length of a pixel and the two marks that it was read between, if it shows this ruler."""
        fit = self._stretch.find(grey)
        if fit is None or fit.likeness < _LEAST_LIKENESS:
            return None
        return self.per_pixel / fit.zoom, _ENDS @ fit.warp[:, :2].T + fit.warp[:, 2]

    @cached_property
    def _stretch(self) -> Stretch:
        return Stretch(self.picture, self.mask)


def train_ruler(
    scales: Sequence[ClickedScale], unit: str, *, most_scales: int = 12, folds: int = 3
) -> tuple[Ruler | None, RulerReport]:
    """There is no ruler unless most held-out images show it, and it gives each the scale that was clicked.

    >>> photo = np.full((300, 500), 230, np.uint8)
    >>> for n, x in enumerate(range(60, 450, 20)):
    ...     _ = cv2.line(photo, (x, 120), (x, 150), 0, 2)
    ...     _ = cv2.putText(photo, str(n), (x - 6, 168), cv2.FONT_HERSHEY_PLAIN, 0.8, 0)
    >>> clicked = ClickedScale(lambda: photo, np.array([[140.0, 145], [340, 145]]), per_pixel=0.05)
    >>> ruler, report = train_ruler([clicked] * 3, "mm")
    >>> per_pixel, ends = ruler.read(cv2.resize(photo, None, fx=2, fy=2))
    >>> round(per_pixel, 3)
    0.025
    """
    scales = scales[:: -(-len(scales) // most_scales)]
    views = [_View.of(each) for each in scales]
    errors = []
    for fold in range(folds):
        ruler = _learn([each for place, each in enumerate(views) if place % folds != fold], unit)
        for scale, view in zip(scales[fold::folds], views[fold::folds], strict=True):
            if reading := ruler and ruler.read(scale.load()):
                per_pixel, (start, stop) = reading
                errors.append(100 * abs(per_pixel * view.clicked_pixels(stop - start) / view.length - 1))
    median, worst = (
        (round(float(each), 3) for each in np.percentile(errors, [50, 100])) if errors else (None, None)
    )
    report = RulerReport(images=len(scales), found=len(errors), median_error=median, worst_error=worst)
    is_sound = 2 * sum(error < 100 * _SAME_SCALE for error in errors) > len(scales)
    return _learn(views, unit) if is_sound else None, report


class _View(NamedTuple):
    """The surroundings of a clicked scale."""

    grey: Image
    ends: Floats
    per_pixel: float

    @classmethod
    def of(cls, scale: ClickedScale) -> "_View":
        reach = 1.5 * np.linalg.norm(scale.ends[1] - scale.ends[0])
        (left, top), (right, bottom) = (
            (scale.ends.mean(axis=0) + np.array([[-reach], [reach]])).clip(0).astype(int)
        )
        return cls(scale.load()[top:bottom, left:right].copy(), scale.ends - (left, top), scale.per_pixel)

    @property
    def length(self) -> float:
        return float(np.linalg.norm(self.ends[1] - self.ends[0])) * self.per_pixel

    def clicked_pixels(self, direction: Floats) -> float:
        """From click to click along a ruler that runs in `direction`, each moved to its tick's middle."""
        along, reach = direction / np.hypot(*direction), max(3.0, 0.012 * self.length / self.per_pixel)
        start, stop = (end @ along + _tick_offset(self.grey, end, along, reach) for end in self.ends)
        return float(abs(stop - start))

    def warps(self, length: float) -> list[Floats]:
        """Of a stretch of that length which starts at either click, and runs towards the other."""
        warps = []
        for start, stop in (self.ends, self.ends[::-1]):
            x, y = (stop - start) * length / self.length / (_ENDS[1, 0] - _ENDS[0, 0])
            turn = np.array([[x, -y], [y, x]])
            warps.append(np.column_stack([turn, start - turn @ _ENDS[0]]))
        return warps


def _learn(views: Sequence[_View], unit: str) -> Ruler | None:
    """People click other marks in each photo, so all are laid over the one with the commonest length."""
    lengths = np.array([each.length for each in views])
    first = views[int(np.isclose(lengths, lengths[:, None], rtol=0.01).sum(axis=1).argmax())]
    picture = straightened(first.grey, first.warps(first.length)[0], _SHAPE).clip(0, 255).astype(np.uint8)
    (mask := np.zeros(_SHAPE, bool))[24:-24, 24:-24] = True
    per_pixel = first.length / (_ENDS[1, 0] - _ENDS[0, 0])
    for _ in range(2):  # the second time without the background
        fits = [(view, Stretch(picture, mask).find(view.grey, view.warps(first.length))) for view in views]
        laid = [
            (view, fit.warp)
            for view, fit in fits
            if fit and abs(view.per_pixel * fit.zoom / per_pixel - 1) < _SAME_SCALE
        ]
        if len(laid) < 2:
            return None
        picture, mask = _in_common([straightened(view.grey, warp, _SHAPE) for view, warp in laid], mask)
    sizes = [view.length / view.clicked_pixels(warp[:, 0]) * np.hypot(*warp[:, 0]) for view, warp in laid]
    return Ruler(picture, mask, float(np.median(sizes)), unit) if mask.any() else None


def _in_common(pictures: Sequence[Floats], mask: Mask) -> tuple[Image, Mask]:
    """Their median in an even light, and the marks on which they agree."""
    even = np.array([(each - each[mask].mean()) / (each[mask].std() + 1e-6) for each in pictures])
    median = np.median(even, axis=0)
    spread = cv2.GaussianBlur(np.abs(even - median).mean(axis=0), (0, 0), 4)
    marks = cv2.GaussianBlur(np.abs(np.gradient(median, axis=1)), (0, 0), 6, sigmaY=1)
    agreed = (spread <= max(0.25, np.median(spread[mask]))) & (marks > 0.25 * marks.max())
    return (128 + 45 * median).clip(0, 255).astype(np.uint8), agreed


def _tick_offset(grey: Image, click: Floats, along: Floats, reach: float) -> float:
    """Pixels to the middle of the nearest line across the ruler. 0 at an edge, such as a scale bar's end."""
    from scipy.ndimage import gaussian_filter1d
    from scipy.signal import find_peaks

    step, side = reach / 20, 40
    turn = step * np.array([[along[0], -along[1]], [along[1], along[0]]])
    patch = straightened(grey, np.column_stack([turn, click - turn @ (side, side)]), (2 * side + 1,) * 2)
    profile = gaussian_filter1d(patch.mean(axis=0), 3)
    for sign in (-1, 1):  # dark ticks before light ones
        peaks, found = find_peaks(sign * profile, prominence=0.5 * np.ptp(profile), width=0)
        offsets = ((found["left_ips"] + found["right_ips"]) / 2 - side) * step
        if len(peaks) and np.abs(offsets).min() < reach:
            return float(offsets[np.abs(offsets).argmin()])
    return 0.0
