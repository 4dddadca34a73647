"""One model as one self-describing file. The same model always gives the same bytes.

landmarkd model 3        the format's version
{"kind": ...}            one line of JSON: the description
{"class": ...}           one line of JSON: the model's tree, with each array's type, shape and offset
<bytes>                  the arrays
<64 hex digits>          SHA-256 of all that comes before
"""

import hashlib
import io
import json
import re
from typing import Any, BinaryIO, Literal, Self

from pydantic import BaseModel, model_validator
from pydantic_core import from_json

from models.detection import Detector
from models.features.backbones import DINOV2, RESNET, BackboneMissingError
from runtime.errors import Invalid
from runtime.settings import MEGABYTE
from store.models.tree import TreeReader, flatten
from store.models.upgrades import FORMAT, upgraded

SUFFIX = ".landmarkd"
_FIRST_LINE = re.compile(rb"landmarkd model ([1-9]\d{0,8})\n")
_CHECKSUM_LENGTH = 64
_LONGEST_JSON = 16 * MEGABYTE  # parsed JSON takes tens of times its size

ModelKind = Literal["landmarks", "context"]


class Description(BaseModel):
    kind: ModelKind
    features: str
    landmarks: list[str]
    data_digest: str
    options: dict[str, Any]
    report: dict[str, Any]
    landmark_ids: list[str] = []  # in the data set that trained it, where they outlive a rename
    skeleton: list[tuple[str, str]] = []
    settings: dict[str, Any] = {}  # that data set's, such as its measurements; they name landmarks by id
    seen: list[str] = []  # fingerprints of the images that trained it, or a version that it went on from
    conditions: list[list[float]] = []  # the light and sharpness of some of them, see `conditions_of`

    @property
    def problem(self) -> str | None:
        """Why the model is not usable, if its report says so."""
        return None if self.report.get("usable", True) else str(self.report.get("problem"))

    @model_validator(mode="after")
    def _give_ids(self) -> Self:
        """In format 1, a landmark's id is its name."""
        self.landmark_ids = self.landmark_ids or list(self.landmarks)
        if len(self.landmark_ids) != len(self.landmarks):
            raise ValueError("each landmark has one id")
        return self


def encode_model(model: Detector, description: Description) -> bytes:
    arrays = bytearray()
    tree = json.dumps(flatten(model, arrays), separators=(",", ":"), allow_nan=False)
    content = f"landmarkd model {FORMAT}\n{description.model_dump_json()}\n{tree}\n".encode() + arrays
    return content + hashlib.sha256(content).hexdigest().encode()


def decode_model(content: bytes, label: str) -> Detector:
    """`label` names the file in refusals."""
    description = verify(content, label)
    require_backbone(description.features, download=True)
    file = io.BytesIO(content)
    read_description(file, label)
    try:
        tree = upgraded(from_json(file.readline(_LONGEST_JSON)), int(content[:32].split()[2]))
        model = _read_tree(description.kind, tree, memoryview(content)[file.tell() : -_CHECKSUM_LENGTH])
    except Exception as error:  # the classes check themselves, and nonsense can trip them in any way
        raise damaged(label, f"{type(error).__name__}: {error}") from error
    if (list(model.names), model.features) != (description.landmarks, description.features):
        raise damaged(label, "its description is of another model")
    return model


def verify(content: bytes, label: str) -> Description:
    """The description of a file whose every byte is as it was written."""
    description = read_description(io.BytesIO(content), label)
    checksum = hashlib.sha256(memoryview(content)[:-_CHECKSUM_LENGTH]).hexdigest().encode()
    if checksum != content[-_CHECKSUM_LENGTH:]:
        raise damaged(label, "its checksum does not match")
    return description


def read_description(file: BinaryIO, label: str) -> Description:
    first_line = _FIRST_LINE.fullmatch(file.readline(32))
    if first_line is None:
        raise Invalid(f"{label} is damaged, or is not a landmarkd model file.", code="bad_model")
    if int(first_line[1]) > FORMAT:
        raise Invalid(
            f"{label} has the newer format {int(first_line[1])}, and this release reads up to {FORMAT}. "
            "Upgrade landmarkd.",
            code="newer_format",
        )
    try:
        return Description.model_validate_json(file.readline(_LONGEST_JSON))
    except ValueError as error:
        raise damaged(label, "its description cannot be read") from error


def require_backbone(features: str | None, *, training: bool = False, download: bool = False) -> None:
    """Refuse features whose pretrained weights cannot be had. A trained network holds its own."""
    if backbone := {"dinov2": DINOV2, "network": RESNET if training else None}.get(features or ""):
        try:
            backbone.weights() if download else backbone.at_hand()
        except BackboneMissingError as error:
            raise Invalid(str(error), code="backbone_missing") from error


def damaged(label: str, cause: str) -> Invalid:
    return Invalid(
        f"{label} is damaged ({cause[:200]}). Restore it from a backup, or train it again.", code="bad_model"
    )


def _read_tree(kind: ModelKind, tree: Any, arrays: memoryview) -> Any:
    # Imported on use, since listing and exporting models should not wait for Numba.
    if kind == "context":
        from models.context.model import ContextModel

        root: type = ContextModel
    else:
        from models.landmarks.model import LandmarkModel

        root = LandmarkModel
    from models.landmarks.locator import Locator
    from models.landmarks.locators import LOCATORS

    return TreeReader(arrays, {Locator: LOCATORS}).read(root, tree)
