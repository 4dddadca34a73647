"""Which files are videos, told without loading a decoder."""

import re

VIDEO_KINDS = "MP4, MOV, AVI, MKV or WebM"
_EXTENSIONS = (".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".3gp")
_OTHER_VIDEOS = (".mts", ".m2ts", ".mpg", ".mpeg", ".wmv", ".flv")  # refused as videos, not as unknown files
_SIGNATURES = re.compile(  # each group is named after FFmpeg's demuxer
    rb"(?P<mov>....(ftyp(?!hei|hev|mif|msf|avi|crx|jp2|M4A|M4B)|moov|mdat)|\0...(wide|free|skip))"
    rb"|(?P<avi>RIFF....AVI )|(?P<matroska>\x1aE\xdf\xa3)",
    re.DOTALL,
)


def demuxer_for(head: bytes) -> str | None:
    """The container that a file's first bytes announce, if it is one that we read."""
    match = _SIGNATURES.match(head)
    return match.lastgroup if match else None


def has_video_extension(name: str) -> bool:
    return name.lower().endswith(_EXTENSIONS + _OTHER_VIDEOS)


def is_video(name: str, head: bytes) -> bool:
    """Whether a file is a video that we read, or is named as one and so counts as damaged."""
    return has_video_extension(name) or demuxer_for(head) is not None
