"""Objects through successive frames: follow each from where it was, and search only when needed."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from models.arrays import Floats, Image
from models.detection import Detection, DetectOptions, Detector, Placement
from models.geometry.frame import Frame
from models.geometry.transforms import apply, similarity
from models.landmarks.model import LandmarkModel
from models.landmarks.proposal import overlap
from models.tracking.identities import Identities, Track
from models.tracking.motion import COASTING

# In log odds of confidence
FAINT = 4.0  # below `min_confidence`, down to which an object is followed
FALL = 1.0  # since the last search, which calls for another
CONTINUITY = 2.0  # by which a find that continues no track must beat one that does
SUDDEN = 2.5  # below `min_confidence`: an object that sinks so far in one frame has gone
PATIENCE = 10_000  # summed squares of the odds missed by: 4 frames at 2% confidence, 120 at 10%, 1,800 at 30%
# In spans
NEAR = 0.3  # from where a track was expected, past which a find does not continue it
SAME = 0.12  # between the centres of two finds of one object
DRIFT = 1.35  # times its usual size that following alone may make an object, or the inverse
# Frames from one search to the next
WHILE_IN_DOUBT, WHILE_SURE = 6, 125

_CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])


@dataclass
class Tracker:
    """Besides its model and options, it holds only numbers, so a client can keep it between frames."""

    model: Detector
    options: DetectOptions
    tracks: list[Track] = field(default_factory=list)
    unsearched: int = 0  # frames since the last search
    level: float = 0.0  # the least log odds that it left, or more if they have risen since
    spare: int = 0  # objects to search for beyond `max_objects`, to tell whether there are more
    lookout: int = WHILE_IN_DOUBT  # frames between searches for a newcomer, while all is well
    until_full_search: int = 0  # frames
    passed_over: list[Detection] = field(default_factory=list)  # those of the last frame

    def step(self, image: Image) -> list[tuple[Track, Detection]]:
        """The objects of the next frame, by track number.

        They include faint ones, below `min_confidence`, which count only if their run has a sure frame.
        """
        recent = [track for track in self.tracks if track.unseen < (COASTING if self._counts(track) else 1)]
        expected = [track.expected() for track in recent]
        followed = self.model.follow(image, expected) if isinstance(self.model, LandmarkModel) else []
        steady = [each for each, track in zip(followed, recent, strict=False) if _keeps_its_size(each, track)]
        found = self._best(steady, expected)
        self.unsearched, self.passed_over = self.unsearched + 1, []
        self.until_full_search -= 1
        if self._must_search(found):
            finds = self._search(image, found)
            found = self._best(found + finds, expected)
            self.passed_over = [each for each in finds if not is_among(each, found, 2 * NEAR)]
            self.unsearched, self.level = 0, -np.inf
        self.level = max(self.level, min(map(_log_odds, found), default=-FAINT))
        tracks = Identities(self.options.max_objects, self.tracks).assign([placement_of(d) for d in found])
        for track, each in zip(tracks, found, strict=True):
            self._weigh(track, each)
        return sorted(zip(tracks, found, strict=True), key=lambda pair: pair[0].number)

    def _search(self, image: Image, found: list[Detection]) -> list[Detection]:
        """Between full searches, objects of one size that are followed well are not found over again."""
        # Following already holds on to a half-hidden object, which is what a search by parts is for.
        search = "whole" if found and self.options.search == "auto" else self.options.search
        options = DetectOptions(self.options.max_objects, self._faintest, search)
        if self.until_full_search <= 0:
            self.until_full_search = WHILE_SURE
            spare = self.spare * (len(found) == options.max_objects or not self.tracks)
            return self.model.detect(image, replace(options, max_objects=options.max_objects + spare))
        known = [each for each in found if each.confidence >= self._sure]
        if known and search == "whole" and isinstance(self.model, LandmarkModel):
            sizes = [_size(track.build) for track in self.tracks if track.best >= self._sure]
            if sizes and max(sizes) < DRIFT**2 * min(sizes):
                others = self.model.detect_others(image, [placement_of(each) for each in known], options)
                return [each for each in others if not _is_outdone(each, known)]
        return self.model.detect(image, options)

    def _counts(self, track: Track) -> bool:
        """Faint shapes come and go in every frame of a crowd, and are not worth a search."""
        return track.best >= self.options.min_confidence

    @property
    def _sure(self) -> float:
        return max(self.options.min_confidence, DetectOptions.min_confidence)

    @cached_property
    def _faintest(self) -> float:
        return float(expit(logit(self.options.min_confidence) - FAINT))

    @cached_property
    def _steepening(self) -> float:
        """A model that was often wrong in validation gives fair odds to no likeness at all: the faintest."""
        if not isinstance(self.model, LandmarkModel) or self.model.features != "gradient":
            return 1.0
        return FAINT / float(np.clip(-self.model.detector.calibration.object_weights[1], 1, FAINT))

    def _weigh(self, track: Track, found: Detection) -> None:
        """End a run that is faint for too long, or all at once: it may have slid onto the scenery."""
        asked = logit(self.options.min_confidence)
        shortfall = min(max(float(asked - _log_odds(found)) * self._steepening, 0), FAINT)
        least, most = sorted((shortfall, track.shortfall))
        doubt = math.exp(2 * shortfall)
        if track.run == 1 or (least == 0 and most > SUDDEN) or (shortfall and track.doubt + doubt > PATIENCE):
            track.run, track.best, track.doubt = 1, 0, 0
        track.best, track.shortfall = max(track.best, found.confidence), shortfall
        track.doubt = track.doubt + doubt if shortfall else 0

    def _must_search(self, found: list[Detection]) -> bool:
        if len(found) < max(1, sum(self._counts(track) and not track.unseen for track in self.tracks)):
            return True
        weakest = min(found, key=_log_odds)
        unsure = weakest.confidence < self._sure
        if unsure and _log_odds(weakest) < self.level - FALL:
            return True
        if unsure or len(found) < len(self.tracks):
            return self.unsearched >= WHILE_IN_DOUBT
        return self.unsearched >= (self.lookout if len(found) < self.options.max_objects else WHILE_SURE)

    def _best(self, finds: list[Detection], expected: list[Placement]) -> list[Detection]:
        """Up to `max_objects` different objects."""

        def merit(found: Detection) -> float:
            miss = np.linalg.norm(found.points - places, axis=2).mean(axis=1).min() if expected else 0
            return _log_odds(found) - CONTINUITY * min(miss / (NEAR * _span(found)), 1)

        places = np.array([each.points for each in expected])
        kept: list[Detection] = []
        finds = [found for found in finds if found.confidence >= self._faintest]
        for found in sorted(finds, key=merit, reverse=True) if len(finds) > 1 else finds:
            if not is_among(found, kept, SAME):
                kept.append(found)
        return kept[: self.options.max_objects]


def points_to_follow(model: Detector) -> int:
    """How many points the model's tracks have."""
    return len(model.names) if len(model.names) > 1 else len(_CORNERS)


def placement_of(found: Detection) -> Placement:
    """A context's one point has no size or pose, so the corners of its box stand in."""
    if len(found.points) > 1:
        return Placement(found.points, found.mirrored)
    box = found.box
    corners = _CORNERS * (box.width, box.height)
    return Placement(apply(similarity(0.5, box.rotation, (box.cx, box.cy)), corners), found.mirrored)


def is_among(found: Detection, others: list[Detection], spans: float) -> bool:
    """Whether its centre lies within so many spans of another's."""
    gaps = (math.hypot(found.box.cx - other.box.cx, found.box.cy - other.box.cy) for other in others)
    return any(gap <= spans * _span(found) for gap in gaps)


def frame_of(model: Detector) -> Frame:
    """That of the model's placements."""
    if isinstance(model, LandmarkModel):
        return model.detector.frame
    return Frame(_CORNERS / 8**0.5, np.full(len(_CORNERS), 1 / len(_CORNERS)))


def _is_outdone(found: Detection, others: list[Detection]) -> bool:
    """Whether it is a worse reading of one of them, such as end for end."""
    return any(
        other.confidence >= found.confidence and overlap(found.points, other.points) for other in others
    )


def _keeps_its_size(found: Detection, track: Track) -> bool:
    """Each frame starts from the last, so a bad fit can swell or shrink without end. A search settles it."""
    size, usual = (_size(each) for each in (found.points, track.build))
    return bool(usual / DRIFT < size < usual * DRIFT)


def _size(points: Floats) -> float:
    offsets = points - points.sum(axis=0) / len(points)
    return math.sqrt(np.vdot(offsets, offsets))


def _span(found: Detection) -> float:
    return max(found.box.width, found.box.height, 1.0)


def _log_odds(found: Detection) -> float:
    return float(logit(min(max(found.confidence, 1e-6), 0.999)))
