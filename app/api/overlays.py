"""Results drawn over their image, as PNG."""

import zlib
from collections.abc import Sequence

import cv2
import numpy as np

from models.arrays import Floats, Image
from models.detection import Box, Detection
from models.geometry.transforms import apply, similarity

Colour = tuple[int, int, int]  # blue, green, red

LONGEST_SIDE = 1600
_MARK = b"tEXtSoftware\0landmarkd overlay"  # a PNG chunk, by which uploads and outputs know our drawings
_PNG_HEADER_BYTES = 33
_MOST_LABELS = 30  # more names than this hide the object
_FRACTION_BITS = 4  # OpenCV takes sub-pixel positions as fixed-point integers
_INK, _WHITE, _FRAGMENT, _VOTE = (25, 25, 25), (255, 255, 255), (255, 200, 60), (255, 90, 230)
_RED_AMBER_GREEN = np.array([(60, 60, 240), (40, 190, 255), (100, 220, 50)])


def detections_png(
    image: Image,
    detections: Sequence[Detection],
    names: Sequence[str],
    skeleton: Sequence[Sequence[str]] = (),
) -> bytes:
    """Each object's box and visible landmarks, from red (unsure) to green (sure), with any explanation.

    `skeleton` holds the pairs of names to join.
    """
    sheet = Sheet(image)
    for detection in reversed(detections):
        if detection.explanation:
            for fragment in detection.explanation.fragments:
                sheet.outline(fragment, _FRAGMENT, 0.5)
            for vote in detection.explanation.votes:
                sheet.dot(vote, _VOTE, 1)
        sheet.outline(detection.box, colour_of(detection.confidence), 1)
        seen = {names[index]: index for index in np.flatnonzero(detection.visible).tolist()}
        for ends in skeleton:
            if all(name in seen for name in ends):
                sheet.line(detection.points[[seen[name] for name in ends]], _WHITE, 0.7)
        for name, index in seen.items():
            colour = colour_of(detection.point_confidences[index])
            sheet.marker(detection.points[index], colour, name if len(names) <= _MOST_LABELS else "")
    found = ", ".join(f"{each.confidence:.0%}{' mirrored' * each.mirrored}" for each in detections)
    sheet.caption(f"confidence {found}" if found else "not found")
    return sheet.png()


def likelihood_png(image: Image, likelihood_map: Floats, places: Floats) -> bytes:
    """A map of any resolution that covers the image, and the (n, 2) best places, numbered."""
    sheet = Sheet(image)
    sheet.heat(likelihood_map)
    for rank, place in reversed(list(enumerate(places, start=1))):
        sheet.marker(place, colour_of(1) if rank == 1 else _WHITE, str(rank) if rank <= _MOST_LABELS else "")
    return sheet.png()


def colour_of(confidence: float) -> Colour:
    blue, green, red = (int(np.interp(confidence, (0, 0.5, 1), channel)) for channel in _RED_AMBER_GREEN.T)
    return blue, green, red


class Sheet:
    """A copy of the image at a size for viewing, drawn on in the image's own coordinates."""

    def __init__(self, image: Image) -> None:
        shape = np.array(image.shape[1::-1])
        size = np.maximum(1, np.rint(shape * min(1, LONGEST_SIDE / shape.max()))).astype(int)
        shrunk = cv2.resize(image, size.tolist(), interpolation=cv2.INTER_AREA)
        self.picture = shrunk if shrunk.ndim == 3 else cv2.cvtColor(shrunk, cv2.COLOR_GRAY2BGR)
        self._scale = size / shape
        self._pen = max(1.0, size.max() / 640)
        self._font = cv2.FontFace("sans")

    def heat(self, values: Floats) -> None:
        """Colour the upper half of the values: log-likelihoods have a long, dull lower tail."""
        finite = values[np.isfinite(values)]
        low, high = np.percentile(finite, (50, 100)) if finite.size else (0, 0)
        levels = np.nan_to_num((values - low) / (high - low or 1)).clip(0, 1).astype(np.float32)
        levels = cv2.resize(levels**2, self.picture.shape[1::-1])
        colours = cv2.applyColorMap(cv2.convertScaleAbs(levels, alpha=255), cv2.COLORMAP_INFERNO)
        grey = cv2.cvtColor(cv2.cvtColor(self.picture, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
        self.picture = cv2.addWeighted(grey, 0.35, colours, 0.75, 0)

    def outline(self, box: Box, colour: Colour, weight: float) -> None:
        """A tick on the top edge shows which way is up."""
        path = np.array([(0, -0.88), (0, -1), (1, -1), (1, 1), (-1, 1), (-1, -1), (0, -1)])
        corners = apply(similarity(0.5, box.rotation, (box.cx, box.cy)), path * (box.width, box.height))
        self.line(corners, colour, weight)

    def line(self, points: Floats, colour: Colour, weight: float) -> None:
        thickness = max(1, round(1.4 * weight * self._pen))
        cv2.polylines(
            self.picture, [self._fixed(points)], False, colour, thickness, cv2.LINE_AA, _FRACTION_BITS
        )

    def dot(self, point: Floats, colour: Colour, radius: float) -> None:
        size = round(radius * self._pen * 2**_FRACTION_BITS)
        cv2.circle(self.picture, self._fixed(point).tolist(), size, colour, -1, cv2.LINE_AA, _FRACTION_BITS)

    def marker(self, point: Floats, colour: Colour, label: str) -> None:
        self.dot(point, _INK, 4.2)
        self.dot(point, colour, 3)
        self._write(label, self._fixed(point) / 2**_FRACTION_BITS + self._pen * np.array([6, -5]), 11)

    def caption(self, text: str) -> None:
        self._write(text, self._pen * np.array([8, 20]), 14)

    def png(self) -> bytes:
        png = cv2.imencode(".png", self.picture)[1].tobytes()
        chunk = (len(_MARK) - len("tEXt")).to_bytes(4) + _MARK + zlib.crc32(_MARK).to_bytes(4)
        return png[:_PNG_HEADER_BYTES] + chunk + png[_PNG_HEADER_BYTES:]

    def _write(self, text: str, place: Floats, size: int) -> None:
        """White on a dark rim, which reads on any background."""
        if not text:
            return
        for offset, colour in (*((rim, _INK) for rim in ((-1, 0), (1, 0), (0, -1), (0, 1))), (0, _WHITE)):
            origin = (place + offset).astype(int).tolist()
            cv2.putText(self.picture, text, origin, colour, self._font, round(size * self._pen), 500)

    def _fixed(self, points: Floats) -> Floats:
        on_sheet = ((points + 0.5) * self._scale - 0.5).clip(-1e5, 1e5)  # a stray vote may lie anywhere
        return np.rint(on_sheet * 2**_FRACTION_BITS).astype(np.int32)
