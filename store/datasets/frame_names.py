"""Frames that were taken from a video say so in their names, which gives them their group."""

import re
from collections import defaultdict
from collections.abc import Mapping

_OURS = re.compile(r"(?P<video>.+)-frames/frame(?P<frame>\d{6,9})\.png")
_DEEPLABCUT = re.compile(r"(.+/)?labeled-data/(?P<video>[^/]+)/img(?P<frame>\d{1,9})\.\w+")
_ENOUGH_GROUPS, _PARTS = 3, 5


def frames_folder(video: str) -> str:
    return f"{video}-frames/"


def frame_name(video: str, frame: int) -> str:
    return f"{frames_folder(video)}frame{frame:06}.png"


def video_of_frame(image: str) -> str:
    """Empty for any other image."""
    return match["video"] if (match := _OURS.fullmatch(image)) else ""


def is_frame(image: str) -> bool:
    """Whether the name is that of a video's frame, taken here or by DeepLabCut."""
    return bool(_OURS.fullmatch(image) or _DEEPLABCUT.fullmatch(image))


def frame_number(image: str) -> int:
    return int(image.rpartition("/frame")[2].removesuffix(".png"))


def parts_of_few_videos(groups: Mapping[str, str]) -> dict[str, str]:
    """New groups for frames, from the groups of all marked images, if those are too few to validate on."""
    return parts_of_videos(groups) if len(set(groups.values())) < _ENOUGH_GROUPS else {}


def parts_of_videos(groups: Mapping[str, str]) -> dict[str, str]:
    """Neighbours in time look alike, so each video is cut into parts that are held out whole."""
    frames = defaultdict(list)
    for image, group in groups.items():
        if match := _OURS.fullmatch(image) or _DEEPLABCUT.fullmatch(image):
            frames[group].append((match["video"], int(match["frame"]), image))
    return {
        image: f"{group}, part {rank * _PARTS // len(members) + 1}"
        for group, members in frames.items()
        for rank, (*_, image) in enumerate(sorted(members))
    }
