"""Names the label formats of other tools that we do not read."""

import re

_BY_EXTENSION = {
    ".slp": "SLEAP, but damaged",
    ".analysis.h5": "SLEAP's tracks for analysis (use the .slp)",
    ".nwb": "NWB",
    ".nts": "NTS",
    ".dta": "NTS",
    ".fcsv": "3D Slicer",
    ".mrk.json": "3D Slicer",
    ".morphoj": "MorphoJ",
    ".mat": "MATLAB",
    ".roi": "ImageJ",
    ".asf": "AAM shape files",
    ".ljson": "Menpo",
    ".xlsx": "Excel (save it as CSV)",
    ".xls": "Excel (save it as CSV)",
    ".ods": "OpenDocument (save it as CSV)",
}
_BY_CONTENT = {
    r"<annotation[\s>]": "Pascal VOC",
    r'"(_via_\w+|shape_attributes)"|region_shape_attributes': "VGG Image Annotator",
    r'"classTitle"': "Supervisely",
    r'"pose_keypoints_2d"': "OpenPose",
    r'"(rectangle|polygon|brush)labels"': "Label Studio without keypoints",
    r"(?i)\[individuals\]": "Morphologika",
}
YOLO_WITHOUT_POINTS = "YOLO boxes or polygons (YOLO-pose needs its YAML file with kpt_shape)"
_HEAD = 10_000  # characters


def unread_format(name: str, text: str) -> str | None:
    by_name = (kind for extension, kind in _BY_EXTENSION.items() if name.lower().endswith(extension))
    by_content = (kind for sign, kind in _BY_CONTENT.items() if re.search(sign, text[:_HEAD]))
    return next(by_name, None) or next(by_content, None)
