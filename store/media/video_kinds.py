"""Which files are videos, told without loading a decoder."""

import re

from store.media.kinds import image_kind

VIDEO_KINDS = "MP4, MOV, AVI, MKV, WebM, MTS, MPG, WMV or raw H.264"
# FFmpeg's names. None of them follows a reference to another file.
DEMUXERS = (
    "mov,avi,matroska,mpegts,mpeg,asf,flv,ogg,mxf,nut,ivf,dv,rm,wtv,dhav,cine,ser,yuv4mpegpipe,gif,"
    "h264,hevc,vvc,h263,m4v,mpegvideo,vc1,obu,mjpeg,jpeg_pipe"
)
_EXTENSION = re.compile(
    r"\.(mp4|m4v|mov|qt|3gp|3g2|mj2|avi|divx|mkv|webm|m2?ts|m2t|ts|mpe?g|m[12p]v|vob|wmv|asf|flv|f4v|ogv|mxf"
    r"|nut|ivf|dv|rm|rmvb|wtv|dav|cine|y4m|h?26[456]|h263|avc|hevc|vvc|obu|mjpe?g"
    r"|seq|u?fmf|sbfmf|r3d|braw|mlv|m3u8?|mpd|ffconcat)$",  # refused as videos, not as unknown files
    re.IGNORECASE,
)
_SIGNATURES = re.compile(  # each group is named after FFmpeg's demuxer
    rb"(?P<mov>....(ftyp(?!hei|hev|mif|msf|avi|crx|jp2|M4A|M4B)|moov|mdat)|\0...(wide|free|skip))"
    rb"|(?P<avi>RIFF....AVI )|(?P<matroska>\x1aE\xdf\xa3)|(?P<mpeg>\0\0\x01\xba)|(?P<flv>FLV\x01)"
    rb"|(?P<asf>0&\xb2u\x8ef\xcf\x11)|(?P<ser>LUCAM-RECORDER)|(?P<yuv4mpegpipe>YUV4MPEG2)"
    rb"|(?P<mpegts>(....)?G[@`][\0\x11][\x10-\x3f])|(?P<h264>\0?\0\0\x01[\x27\x47\x67][BMXdnz\xf4])"
    rb"|(?P<hevc>\0?\0\0\x01@\x01\x0c)",
    re.DOTALL,
)


def demuxer_for(head: bytes) -> str | None:
    """The container that a file's first bytes announce. Some that we read announce nothing."""
    match = _SIGNATURES.match(head)
    return match.lastgroup if match else None


def is_video(name: str, head: bytes) -> bool:
    """Whether a file is a video that we read, or is named as one and so counts as damaged."""
    if image_kind(head) == "dicom":  # its name may end in any number
        return False
    return _EXTENSION.search(name) is not None or demuxer_for(head) is not None
