"""Whether the cameras agree on what they see, and if not, which one is wrong and why."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from models.arrays import Floats
from models.cameras.camera import Camera, RigError
from models.cameras.reports import Fault
from models.cameras.triangulation import triangulate

GROSS = 0.016  # of the picture's long side: more noise than any tracker's
_MENDED = 2.5  # times less noise, for a change to a camera to be the explanation
_MEDIAN_MISFIT = np.array([np.nan, np.nan, 0.455, 2.366])  # by views: that of chi-squared, for a noise of 1
_SHRINKINGS = (
    1 / 4,
    1 / 3,
    3 / 8,
    2 / 5,
    1 / 2,
    5 / 8,
    2 / 3,
    3 / 4,
    4 / 5,
    5 / 6,
)  # that videos commonly undergo
_POINTS_TO_REFIT = 300
_ADVICE = (
    "Check that each file belongs to its camera, that the videos start together, and that no camera has "
    "moved since the calibration."
)


@dataclass(frozen=True)
class Jury:
    """Some cameras, and (cameras, points, 3) sightings to judge them by."""

    cameras: Sequence[Camera]
    sightings: Floats

    @classmethod
    def of(cls, cameras: Sequence[Camera], sightings: Floats, *, most: int = 3000) -> "Jury":
        flat = sightings.reshape(len(cameras), -1, 3)
        shared = np.flatnonzero(np.isfinite(flat[..., 0]).sum(axis=0) > 1)
        return cls(cameras, flat[:, np.random.default_rng(0).permutation(shared)[:most]].astype(float))

    @property
    def long_side(self) -> int:
        return max(max(camera.size) for camera in self.cameras)

    def among(self, views: Sequence[int]) -> "Jury":
        return Jury([self.cameras[view] for view in views], self.sightings[list(views)])

    def overflowing(
        self,
        *,
        margin: float = 0.05,  # of the picture
        most_outside: float = 0.2,  # of the points
    ) -> list[int]:
        """The views whose points lie well outside the picture that was calibrated."""
        sizes = np.array([camera.size for camera in self.cameras])[:, None]
        outside = (self.sightings[..., :2] > (1 + margin) * sizes).any(axis=2).sum(axis=1)
        return np.flatnonzero(
            outside > most_outside * np.isfinite(self.sightings[..., 0]).sum(axis=1)
        ).tolist()

    def noise(self, including: int | None = None) -> float:
        """The error in pixels, along each axis, that would leave the rays as far apart as they typically are.

        Each point is judged by three views, so that with many cameras most judgements have no stray in them.
        """
        few = self._threes(including)
        _, used, misfit = triangulate(self.cameras, few)
        counts = np.where(used.any(axis=0), used.sum(axis=0), np.isfinite(few[..., 0]).sum(axis=0))
        variances = (misfit / _MEDIAN_MISFIT[counts])[~np.isnan(misfit)]
        return float(np.sqrt(np.quantile(variances, 0.5, method="lower"))) if len(variances) else np.nan

    def with_moved(self, view: int) -> "Jury":
        """With that camera turned and shifted to where it agrees best with the others."""
        from scipy.optimize import least_squares

        camera, few = self.cameras[view], self._threes(view)[:, :_POINTS_TO_REFIT]
        reach = max(float(np.linalg.norm(camera.centre - other.centre)) for other in self.cameras)

        def rig(change: Floats) -> list[Camera]:
            moved = replace(
                camera,
                rotation=camera.rotation + change[:3],
                translation=camera.translation + reach * change[3:],
            )
            return [moved if each is camera else each for each in self.cameras]

        def errors(change: Floats) -> Floats:
            points = triangulate(cameras := rig(change), few).points
            off = np.stack([each.project(points) for each in cameras]) - few[..., :2]
            return np.nan_to_num(off).ravel()

        fit = least_squares(errors, np.zeros(6), loss="soft_l1", bounds=(-0.2, 0.2), max_nfev=20)
        return replace(self, cameras=rig(fit.x))

    def _threes(self, including: int | None) -> Floats:
        seen = np.isfinite(self.sightings[..., 0])
        draws = np.where(seen, np.random.default_rng(0).random(seen.shape), 2)
        wanted = slice(None) if including is None else seen[including]
        if including is not None:
            draws[including] = -1
        chosen = draws.argsort(axis=0).argsort(axis=0) < 3
        few = np.where(chosen[..., None], self.sightings, np.nan)[:, wanted]
        few[..., 2] = 1
        return few


def agreeing_views(jury: Jury) -> tuple[list[int], list[Fault]]:
    """The views to trust, and what is wrong with the others. They must be most, or nothing can be trusted."""
    views, faults = list(range(len(jury.cameras))), list[Fault]()
    while (suspect := _suspect(jury.among(views))) is not None:
        rest = [view for view in views if view != views[suspect]]
        if 2 * len(rest) <= len(jury.cameras) or not _is_clear(jury.among(views), suspect):
            return views, [*faults, _undecided(jury, views, suspect)]
        faults.append(_left_out(jury, views[suspect], rest))
        views = rest
    return views, faults


def _suspect(
    jury: Jury,
    *,
    slight: float = 0.002,  # noise that is too little to matter, as a share of the picture's long side
) -> int | None:
    """The view that spoils the agreement most, if it is far off, or off in a way that a bump explains."""
    views = range(len(jury.cameras))
    noises = np.array([jury.noise(view) for view in views])
    others = np.array([_without(jury, view).noise() if len(views) > 2 else 1 for view in views])
    worst = int(np.nan_to_num(noises.clip(max=jury.long_side) / (others + 1e-3)).argmax())
    if noises[worst] > GROSS * jury.long_side:
        return worst
    mended = _MENDED if len(views) > 2 else 2 * _MENDED  # a pair can be moved to fit much of a tracker's bias
    if noises[worst] > slight * jury.long_side and noises[worst] > mended * jury.with_moved(worst).noise(
        worst
    ):
        return worst
    return None


def _without(jury: Jury, view: int) -> Jury:
    return jury.among([each for each in range(len(jury.cameras)) if each != view])


def _is_clear(jury: Jury, suspect: int) -> bool:
    """Of three cameras, two pairs may agree, and then either third may be the wrong one."""
    if len(jury.cameras) > 3:
        return True
    noises = [_without(jury, view).noise() for view in range(3)]
    return all(noise > 2 * noises[suspect] for view, noise in enumerate(noises) if view != suspect)


def _left_out(jury: Jury, view: int, rest: list[int]) -> Fault:
    camera, court = jury.cameras[view], jury.among([*rest, view])
    points = triangulate(court.cameras[:-1], court.sightings[:-1]).points
    off = np.linalg.norm(camera.project(points) - court.sightings[-1, :, :2], axis=1)
    typical = f", typically by {np.nanmedian(off):.0f} px" if np.isfinite(off).any() else ""
    start = (
        f"The camera {camera.name} disagrees with {_listed(court.cameras[:-1])}{typical}, and was left out."
    )
    twins = [
        other for other in jury.cameras if other is not camera and np.allclose(other.centre, camera.centre)
    ]
    if twins:
        cause = f"The calibration puts it in the same place as {twins[0].name}. Calibrate again."
        return Fault(code="wrong_camera", camera=camera.name, detail=f"{start} {cause}")
    if resized := _other_size(court, [[len(rest)]]):
        return Fault(code="wrong_size", camera=camera.name, detail=f"{start} {resized}")
    return Fault(code="wrong_camera", camera=camera.name, detail=f"{start} {_swapped(jury) or _ADVICE}")


def _undecided(jury: Jury, views: list[int], suspect: int) -> Fault:
    """A slight disagreement is told, and a gross one is refused."""
    court = jury.among(views)
    if (noise := court.noise(suspect)) <= GROSS * jury.long_side:
        detail = (
            f"{_listed(court.cameras)} disagree by about {noise:.1f} px, more than the tracks' own noise "
            "explains. A camera has probably moved since the calibration, and lengths may be off. "
            "Calibrate again."
        )
        return Fault(code="poor_fit", camera=None, detail=detail)
    everyone = list(range(len(jury.cameras)))
    pairs = {pair: jury.among(pair).noise() for pair in combinations(everyone, 2)}
    apart = [_listed(jury.among(pair).cameras) for pair, gap in pairs.items() if gap > GROSS * jury.long_side]
    raise RigError(
        f"The cameras do not agree on where the points are, and too few do to tell which is right. "
        f"These are at odds: {'; '.join(apart[:10]) or _listed(court.cameras)}. "
        + (_swapped(jury) or _other_size(jury, [everyone, *([view] for view in everyone)]) or _ADVICE)
    )


def _worst(jury: Jury) -> float:
    return float(np.fmax.reduce([jury.noise(view) for view in range(len(jury.cameras))]))


def _explains(changed: Jury, jury: Jury) -> bool:
    return (noise := _worst(changed)) < GROSS * jury.long_side and noise < _worst(jury) / _MENDED


def _swapped(jury: Jury) -> str | None:
    for a, b in combinations(range(len(jury.cameras)), 2):
        cameras = list(jury.cameras)
        cameras[a], cameras[b] = cameras[b], cameras[a]
        if _explains(replace(jury, cameras=cameras), jury):
            return f"They agree if the files of {cameras[b].name} and {cameras[a].name} change places."
    return None


def _other_size(jury: Jury, choices: list[list[int]]) -> str | None:
    """`choices` are the sets of views that may have been resized together."""

    def restored(views: list[int], factor: float) -> Jury:
        sightings = jury.sightings[:, :_POINTS_TO_REFIT].copy()
        sightings[views, :, :2] /= factor
        return replace(jury, sightings=sightings)

    trials = [(views, each**power) for views in choices for each in _SHRINKINGS for power in (1, -1)]
    trials = [
        trial for trial in trials if not restored(*trial).overflowing() and _explains(restored(*trial), jury)
    ]
    if not trials:
        return None
    views, factor = min(trials, key=lambda trial: _worst(restored(*trial)))
    width, height = jury.cameras[views[0]].size
    return (
        f"The points of {_listed(jury.among(views).cameras)} fit pictures of about {factor * width:.0f} by "
        f"{factor * height:.0f}, and the calibration's picture size is {width} by {height}. Track videos of "
        "the size that was calibrated."
    )


def _listed(cameras: Sequence[Camera]) -> str:
    *most, last = (camera.name for camera in cameras)
    return f"{', '.join(most)} and {last}" if most else last
