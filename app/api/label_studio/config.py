"""A Label Studio project's labelling configuration, and detections as regions of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element, ParseError
from xml.sax.saxutils import quoteattr

import numpy as np
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from models.detection import Detection
from runtime.errors import Invalid
from store.replies import CONFIDENCE_DIGITS

Region = dict[str, Any]

_POINT_WIDTH = 0.5  # percent of the image, which is how large a point is drawn
_BOX_MARGIN = 0.05  # of the points' extent, so that none lies on the edge


@dataclass(frozen=True)
class Config:
    field: str  # of a task's data, which holds the image's address
    image: str  # the names of the tags
    points: str
    labels: Mapping[int, str]  # by the index of their landmark
    box: tuple[str, str] | None  # the tag and the label of the box around each object

    @classmethod
    def read(cls, text: str, landmarks: Sequence[str]) -> "Config":
        try:
            view = fromstring(text)
        except (ParseError, DefusedXmlException) as error:
            raise _unfit(f"cannot be read ({error})") from error
        images = {tag.get("name", ""): tag.get("value", "") for tag in view.iter("Image")}
        tools = [tag for tag in view.iter("KeyPointLabels") if images.get(tag.get("toName", ""))]
        if not tools:
            raise _unfit("has no <KeyPointLabels> whose toName is an <Image> with a value")
        tool = max(tools, key=lambda tag: len(_labels_of(tag, landmarks)))
        if not (labels := _labels_of(tool, landmarks)):
            raise _unfit(f"has no <Label> for any of the model's landmarks: {', '.join(landmarks[:100])}")
        image = tool.get("toName", "")
        boxes = [
            (tag.get("name", ""), _stored_as(label))
            for tag in view.iter("RectangleLabels")
            for label in tag.iter("Label")
            if tag.get("toName") == image
        ]
        box = boxes[0] if len(boxes) == 1 else None  # among several classes, we cannot tell which is ours
        return cls(images[image].removeprefix("$"), image, tool.get("name", ""), labels, box)

    def regions(self, detections: Sequence[Detection], size: tuple[int, int]) -> list[Region]:
        """Hidden points are left out. An object's points hang under its box, or else under its first."""
        regions = []
        for number, found in enumerate(detections, 1):
            places = 100 * np.clip((found.points + 0.5) / size, 0, 1)
            shown = [index for index in self.labels if found.visible[index]]
            own = [self._box(self.box, places[shown], found.confidence)] if self.box and shown else []
            own += [self._point(index, places[index], found.point_confidences[index]) for index in shown]
            for place, region in enumerate(own):
                region["id"] = f"object{number}-{place}"
                if place and (self.box or len(detections) > 1):
                    region["parentID"] = own[0]["id"]
            regions += own
        shared = {"to_name": self.image, "original_width": size[0], "original_height": size[1]}
        return [region | shared | {"image_rotation": 0} for region in regions]

    def _point(self, index: int, place: np.ndarray, score: float) -> Region:
        x, y = place.tolist()
        return _region(self.points, "keypointlabels", self.labels[index], score, x=x, y=y, width=_POINT_WIDTH)

    @staticmethod
    def _box(box: tuple[str, str], places: np.ndarray, score: float) -> Region:
        margin = _BOX_MARGIN * np.ptp(places, axis=0) + _POINT_WIDTH
        (x, y), (right, bottom) = np.clip([places.min(0) - margin, places.max(0) + margin], 0, 100).tolist()
        sides = {"width": right - x, "height": bottom - y, "rotation": 0}
        return _region(box[0], "rectanglelabels", box[1], score, x=x, y=y, **sides)


def config_for(landmarks: Sequence[str]) -> str:
    """To paste into a new project."""
    labels = "".join(f"    <Label value={quoteattr(name)}/>\n" for name in landmarks)
    points = f'  <KeyPointLabels name="points" toName="image">\n{labels}  </KeyPointLabels>\n'
    return f'<View>\n{points}  <Image name="image" value="$image" zoomControl="true"/>\n</View>\n'


def _labels_of(tool: Element, landmarks: Sequence[str]) -> dict[int, str]:
    """A label means the landmark that its value, alias or `predicted_values` names, in any case."""
    known = {
        name: _stored_as(label)
        for label in tool.iter("Label")
        for name in (
            label.get("value", ""),
            label.get("alias", ""),
            *map(str.strip, label.get("predicted_values", "").split(",")),
        )
    }
    spare = {name.casefold(): label for name, label in known.items() if name not in landmarks}
    labels = (known.get(name) or spare.get(name.casefold()) for name in landmarks)
    return {index: label for index, label in enumerate(labels) if label}


def _stored_as(label: Element) -> str:
    return label.get("alias") or label.get("value", "")


def _region(tag: str, kind: str, label: str, score: float, **value: float) -> Region:
    rounded = round(float(score), CONFIDENCE_DIGITS)
    return {"from_name": tag, "type": kind, "score": rounded, "value": {**value, kind: [label]}}


def _unfit(fault: str) -> Invalid:
    return Invalid(f"The project's labelling configuration {fault}.", code="bad_label_config")
