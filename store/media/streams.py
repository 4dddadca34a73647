"""A video file opened with FFmpeg, within our limits. PyAV is imported on first use."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from runtime.errors import Invalid, TooLarge
from runtime.settings import Settings
from store.media.video_kinds import DEMUXERS, VIDEO_KINDS, demuxer_for

if TYPE_CHECKING:
    from av import Packet, VideoFrame, VideoStream

Size = tuple[int, int]  # width, height


class Decoded(NamedTuple):
    packet: int  # the one just given to the decoder. Past the last, it gives what it has held back.
    frame: "VideoFrame | None"  # None if the packet is damaged


@contextmanager
def open_stream(path: Path, name: str, max_pixels: int, **decoding: str) -> Iterator["VideoStream"]:
    """FFmpeg gets the open file, demuxers of our choice and no protocol, so it can open nothing else."""
    import av

    with path.open("rb") as file:
        demuxer = demuxer_for(file.read(16))
        file.seek(0)
        options = {"protocol_whitelist": "none", "format_whitelist": DEMUXERS, "max_pixels": str(max_pixels)}
        try:
            container = av.open(file, "r", demuxer, options, metadata_errors="replace")
        except (av.FFmpegError, OSError) as error:
            raise Invalid(
                f"{name} is damaged, or was cut short before its index was written, so no frame can be read."
                if demuxer
                else f"{name} is not a video of a kind that is read, such as {VIDEO_KINDS}. Playlists, and "
                "other files that point to a video elsewhere, are not opened.",
                code="bad_video",
            ) from error
        with container:
            streams = [s for s in container.streams.video if not s.disposition & s.disposition.attached_pic]
            if not streams or streams[0].codec_context is None:
                raise no_frames(name)
            streams[0].codec_context.options = {"max_pixels": str(max_pixels)} | decoding
            streams[0].codec_context.thread_count = 1  # stretches run side by side
            yield streams[0]


def container_of(stream: "VideoStream") -> str:
    return stream.container.format.name.partition(",")[0]


def is_bare(stream: "VideoStream") -> bool:
    """Whether the file is the codec's own output, with no container to give times."""
    from av.format import Flags

    timeless = Flags.no_timestamps in Flags(stream.container.format.flags)
    return timeless or container_of(stream) == "jpeg_pipe"


def packets_of(stream: "VideoStream", *, sound_too: bool = False) -> Iterator["Packet"]:
    """Up to the end of the file, or to where it stops making sense."""
    import av

    # PyAV ends with an IndexError if a stream began late, as damage can make one seem to.
    with suppress(av.FFmpegError, OSError, IndexError):
        packets = stream.container.demux() if sound_too else stream.container.demux(stream)  # type: ignore[attr-defined]
        yield from (each for each in packets if each.size)


def decoded(
    stream: "VideoStream", packets: Iterable["Packet"], first: int = 0, *, tagged: bool = True
) -> Iterator[Decoded]:
    """Packets count from `first`. If they are `tagged`, a frame's `pts` is the packet that held it."""
    import av

    stream.codec_context.flush_buffers()
    for index, packet in enumerate(chain(packets, [None]), first):
        if tagged and packet is not None:
            packet.pts = packet.dts = index
        try:
            frames = stream.codec_context.decode(packet)
        except av.FFmpegError:
            yield Decoded(index, None)
            continue
        for frame in frames:
            if tagged and frame.pts is None:
                frame.pts = index - (packet is None)
            yield Decoded(index, frame)


def no_frames(name: str) -> Invalid:
    return Invalid(
        f"{name} holds no frames that can be decoded. It is damaged, is sound alone, or points to a video "
        "elsewhere, which is not opened.",
        code="bad_video",
    )


def check_limits(size: Size, frames: int, name: str, settings: Settings) -> None:
    width, height = size
    if width * height > settings.max_video_pixels:
        raise TooLarge(
            f"{name} has frames of {width} x {height} pixels, over the limit of "
            f"{settings.max_video_pixels:,}. Shrink it, or raise LANDMARKD_MAX_VIDEO_PIXELS.",
            code="too_many_pixels",
        )
    if frames > settings.max_video_frames:
        raise TooLarge(
            f"{name} has over {settings.max_video_frames:,} frames, the limit. "
            "Cut it in parts, or raise LANDMARKD_MAX_VIDEO_FRAMES.",
            code="too_many_frames",
        )
