"""Every sighting in a stretch of video, with what only hindsight can add to the tracker's answers."""

from collections import defaultdict, deque
from itertools import count
from typing import NamedTuple

from models.arrays import Floats, Image
from models.detection import Detection, DetectOptions, Detector
from models.landmarks.model import LandmarkModel
from models.tracking.following import NEAR, WHILE_IN_DOUBT, Tracker, frame_of, is_among, placement_of
from models.tracking.looks import Portraitist

_MOST_FRAMES_KEPT, _MOST_BYTES_KEPT = 24, 100 * 2**20  # to follow a newcomer back through


class Sighting(NamedTuple):
    frame: int
    run: int  # shared while one object is followed; -1 for an object beyond `max_objects`
    found: Detection
    look: Floats


class Recording:
    def __init__(self, model: Detector, options: DetectOptions) -> None:
        self._model, self._options = model, options
        self._tracker = Tracker(model, options, spare=1)
        self._portraitist = Portraitist.of(frame_of(model), model.uses_colour)
        self._recent: deque[tuple[int, Image]] = deque()
        self._calm = 0  # frames since an object last came
        self._frames: dict[int, list[Sighting]] = defaultdict(list)
        self._runs: dict[int, int] = {}  # by track
        self._numbers = count()

    def add(self, frame: int, image: Image, last: bool = False) -> None:
        """Take in the next frame."""
        kept = max(WHILE_IN_DOUBT, min(_MOST_FRAMES_KEPT, _MOST_BYTES_KEPT // image.nbytes))
        self._calm += 1
        self._tracker.lookout = min(max(WHILE_IN_DOUBT, self._calm // 2), kept)
        if last:  # whatever has come since the last search would otherwise be missed
            self._tracker.unsearched = max(self._tracker.unsearched, self._tracker.lookout)
        for track, found in self._tracker.step(image):
            if track.run == 1:
                self._runs[track.number], self._calm = next(self._numbers), 0
                self._retrace(frame, self._runs[track.number], found)
            self._note(frame, image, self._runs[track.number], found)
        for found in self._tracker.passed_over:
            self._note(frame, image, -1, found)
        self._recent.append((frame, image))
        if len(self._recent) > kept:
            self._recent.popleft()

    def sightings(self) -> list[Sighting]:
        """In the order of their frames."""
        return [each for frame in sorted(self._frames) for each in self._frames[frame]]

    def _note(self, frame: int, image: Image, run: int, found: Detection) -> None:
        placed = placement_of(found)
        look = self._portraitist.look(image, placed.points, placed.mirrored)
        self._frames[frame].append(Sighting(frame, run, found, look))

    def _retrace(self, now: int, run: int, found: Detection) -> None:
        """A search finds a newcomer some frames late, so follow it back to where it came in."""
        least = max(self._options.min_confidence, DetectOptions.min_confidence)
        if not isinstance(self._model, LandmarkModel) or found.confidence < least:
            return
        for ago, (frame, image) in enumerate(reversed(self._recent), 1):
            there = [each.found for each in self._frames[frame] if each.run >= 0]
            if frame != now - ago or len(there) == self._options.max_objects or is_among(found, there, NEAR):
                return
            (found,) = self._model.follow(image, [placement_of(found)])
            if found.confidence < least or is_among(found, there, NEAR):
                return
            self._note(frame, image, run, found)
