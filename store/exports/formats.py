"""The names of the formats that we export. The command line imports this, so it stays light."""

from typing import Literal

ExportFormat = Literal[
    "csv",
    "tps",
    "geomorph",
    "coco",
    "coco-results",
    "dlib",
    "yolo",
    "deeplabcut",
    "deeplabcut-h5",
    "deeplabcut-project",
    "sleap",
    "nwb",
    "labelstudio",
    "cvat",
    "measurements",
]

# Those that can hold tracks.
OF_ALL_VIDEOS = ("csv", "measurements")
OF_ONE_VIDEO = ("deeplabcut", "deeplabcut-h5", "sleap", "nwb")
OF_TRACKS = OF_ALL_VIDEOS + OF_ONE_VIDEO
