"""A Label Studio project's labelling configuration, and detections as regions of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element, ParseError
from xml.sax.saxutils import quoteattr

import numpy as np
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from models.detection import Detection
from runtime.errors import Invalid
from store.exports.label_studio import IMAGE, POINTS, Region, Tags


@dataclass(frozen=True)
class Config:
    field: str  # of a task's data, which holds the image's address
    tags: Tags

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
        return cls(images[image].removeprefix("$"), Tags(image, tool.get("name", ""), labels, box))

    def regions(self, detections: Sequence[Detection], size: tuple[int, int]) -> list[Region]:
        """Hidden points are left out."""
        objects = np.array([np.where(found.visible[:, None], found.points, np.nan) for found in detections])
        scores = [[found.confidence, *found.point_confidences] for found in detections]
        return self.tags.regions(objects, scores, size)


def config_for(landmarks: Sequence[str]) -> str:
    """To paste into a new project."""
    labels = "".join(f"    <Label value={quoteattr(name)}/>\n" for name in landmarks)
    points = f'  <KeyPointLabels name="{POINTS}" toName="{IMAGE}">\n{labels}  </KeyPointLabels>\n'
    return f'<View>\n{points}  <Image name="{IMAGE}" value="${IMAGE}" zoomControl="true"/>\n</View>\n'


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


def _unfit(fault: str) -> Invalid:
    return Invalid(f"The project's labelling configuration {fault}.", code="bad_label_config")
