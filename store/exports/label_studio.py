"""Label Studio's tasks. Labels are annotations, and results are predictions."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TextIO
from urllib.parse import quote

import numpy as np

from models.arrays import Floats
from store.formats.label_studio import INDIVIDUAL
from store.replies import CONFIDENCE_DIGITS
from store.results.table import Row, Table

Region = dict[str, Any]

IMAGE, POINTS = "image", "points"  # the names of the tags in the configuration that we suggest
_POINT_WIDTH = 0.5  # percent of the image, which is how large a point is drawn
_BOX_MARGIN = 0.05  # of the points' extent, so that none lies on the edge


@dataclass(frozen=True)
class Tags:
    """Those of a labelling configuration that regions belong to."""

    image: str
    points: str
    labels: Mapping[int, str]  # by the index of their landmark
    box: tuple[str, str] | None  # the tag and the label of the box around each object

    def regions(
        self,
        objects: Floats,
        scores: Sequence[Sequence[float]],
        size: tuple[int, int],
        names: Sequence[str] = (),
    ) -> list[Region]:
        """`scores` has each object's and then its points', NaN for none. Points off the image are left out.

        An object's points hang under its box, or else under its first. Its name is a note on that region.
        """
        regions = []
        for number, (points, (whole, *parts)) in enumerate(zip(objects, scores, strict=True), 1):
            places = 100 * (points + 0.5) / size
            shown = [index for index in self.labels if (np.abs(places[index] - 50) <= 50).all()]
            own = [self._box(self.box, places[shown], whole)] if self.box and shown else []
            own += [self._point(index, places[index], parts[index]) for index in shown]
            for place, region in enumerate(own):
                region["id"] = f"object{number}-{place}"
                if place and (self.box or len(objects) > 1):
                    region["parentID"] = own[0]["id"]
            if own and names and (name := names[number - 1]):
                own[0]["meta"] = {"text": [f"{INDIVIDUAL}: {name}"]}
            regions += own
        shared = {"to_name": self.image, "original_width": size[0], "original_height": size[1]}
        return [region | shared | {"image_rotation": 0} for region in regions]

    def _point(self, index: int, place: Floats, score: float) -> Region:
        x, y = place.tolist()
        return _region(self.points, "keypointlabels", self.labels[index], score, x=x, y=y, width=_POINT_WIDTH)

    @staticmethod
    def _box(box: tuple[str, str], places: Floats, score: float) -> Region:
        margin = _BOX_MARGIN * np.ptp(places, axis=0) + _POINT_WIDTH
        (x, y), (right, bottom) = np.clip([places.min(0) - margin, places.max(0) + margin], 0, 100).tolist()
        sides = {"width": right - x, "height": bottom - y, "rotation": 0}
        return _region(box[0], "rectanglelabels", box[1], score, x=x, y=y, **sides)


def write(table: Table, file: TextIO) -> None:
    tags = Tags(IMAGE, POINTS, dict(enumerate(table.landmarks)), None)
    tasks = (json.dumps(_task(row, tags)) for row in table.rows)
    file.write("[")
    file.writelines(f"{',' * bool(place)}\n{task}" for place, task in enumerate(tasks))
    file.write("]\n")


def _task(row: Row, tags: Tags) -> dict[str, Any]:
    task: dict[str, Any] = {"data": {IMAGE: f"/data/local-files/?d={quote(row.image)}"}}
    places = range(len(row.objects))
    scores, names = list(map(row.all_confidences, places)), list(map(row.individual, places))
    result = tags.regions(row.objects, scores, (row.width, row.height), names)
    if row.confidences:
        return task | {
            "predictions": [{"model_version": "landmarkd", "score": min(row.confidences), "result": result}]
        }
    return task | {"annotations": [{"result": result}] if result or row.negative else []}


def _region(tag: str, kind: str, label: str, score: float, **value: float) -> Region:
    scored = {"score": round(float(score), CONFIDENCE_DIGITS)} if score == score else {}
    return {"from_name": tag, "type": kind, **scored, "value": {**value, kind: [label]}}
