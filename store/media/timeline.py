"""A video's frames and their times, listed from its packets without decoding them."""

from array import array
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from models.arrays import Floats, Indices
from runtime.errors import Invalid, TooLarge
from runtime.settings import Settings
from store.media.video_kinds import VIDEO_KINDS, demuxer_for

if TYPE_CHECKING:
    from av import Packet, VideoStream

_MOST_REORDERED = 16  # frames that may be shown before a keyframe and stored after it
_SLACK_SECONDS = 0.2  # by which a whole file may fall short of its stated length
_JITTER = 0.25  # of a period, by which a frame may miss its slot
_MOST_SLOTS_TO_A_FRAME = 20  # a recording with longer pauses has no steady rate


class Keyframe(NamedTuple):
    frame: int  # the first that is sure to be decoded from here
    packet: int
    position: int  # in the file
    stamp: int


@dataclass(frozen=True)
class Timeline:
    stamps: Indices  # (frames,) rising, in ticks
    tick: float  # seconds
    keyframes: Indices  # (keyframes, 4), see Keyframe
    # Where packets do not say when they are shown, as in AVI: how many the decoder lags by. Otherwise -1.
    lag: int

    def __len__(self) -> int:
        return len(self.stamps)

    def times(self, frames: slice | Indices = slice(None)) -> Floats:
        """Seconds from the first frame."""
        return (self.stamps[frames] - self.stamps[0]) * self.tick

    def slots(self) -> Indices:
        """Each frame's row in a table without times: its number, plus the frames dropped before it.

        Frames count as dropped only where the rate is otherwise steady.
        """
        steps = np.diff(self.stamps) / period_of(self.stamps)
        whole = np.rint(steps)
        steady = (whole >= 1).all() and (abs(steps - whole) <= _JITTER).all()
        if not steady or whole.sum() > _MOST_SLOTS_TO_A_FRAME * len(self):
            return np.arange(len(self))
        return np.append(0, whole.cumsum()).astype(int)

    def keyframe_before(self, frame: int) -> Keyframe:
        index = max(0, int(np.searchsorted(self.keyframes[:, 0], frame, "right")) - 1)
        return Keyframe(*self.keyframes[index].tolist())

    def save(self, path: Path) -> None:
        np.savez(path, **vars(self))

    @classmethod
    def load(cls, path: Path) -> "Timeline":
        with np.load(path) as stored:
            return cls(stored["stamps"], float(stored["tick"]), stored["keyframes"], int(stored["lag"]))


def period_of(stamps: Indices) -> float:
    """The usual ticks from one frame to the next. It is a mean, since each stamp is rounded to a tick."""
    steps = np.diff(stamps)
    if not len(steps := steps[steps > 0]):
        return 1
    return float(steps[steps < 1.5 * np.quantile(steps, 0.25, method="lower")].mean())


@contextmanager
def open_stream(path: Path, name: str, max_pixels: int) -> Iterator["VideoStream"]:
    """FFmpeg gets the open file, a demuxer of our choice and no protocol, so it can open nothing else."""
    import av

    with path.open("rb") as file:
        if (demuxer := demuxer_for(file.read(16))) is None:
            raise Invalid(
                f"{name} is not an {VIDEO_KINDS} video. Playlists, and other files that point to a video "
                "elsewhere, are not opened.",
                code="bad_video",
            )
        file.seek(0)
        options = {"protocol_whitelist": "none", "max_pixels": str(max_pixels)}
        try:
            container = av.open(file, "r", demuxer, options, metadata_errors="replace")
        except (av.FFmpegError, OSError) as error:
            raise Invalid(
                f"{name} is damaged, or was cut short before its index was written, so no frame can be read.",
                code="bad_video",
            ) from error
        with container:
            streams = [s for s in container.streams.video if not s.disposition & s.disposition.attached_pic]
            if not streams or streams[0].codec_context is None:
                raise no_frames(name)
            streams[0].codec_context.options = {"max_pixels": str(max_pixels)}
            streams[0].codec_context.thread_count = 1  # stretches run side by side
            yield streams[0]


def packets_of(stream: "VideoStream") -> Iterator["Packet"]:
    """Up to the end of the file, or to where it stops making sense."""
    import av

    with suppress(av.FFmpegError, OSError):
        yield from (each for each in stream.container.demux(stream) if each.size and not each.is_corrupt)  # type: ignore[attr-defined]


def read_timeline(path: Path, name: str, settings: Settings) -> tuple[Timeline, bool]:
    """Also whether the file holds less than its header states."""
    with open_stream(path, name, settings.max_video_pixels) as stream:
        _check_limits(stream, stream.frames, name, settings)
        in_order = stream.container.format.name == "avi"
        shown, keyframes, count, end, lag = array("q"), array("q"), 0, 0, None
        for count, packet in enumerate(packets_of(stream), 1):
            if count > settings.max_video_frames:
                _check_limits(stream, count, name, settings)
            stamp = (packet.dts if in_order or packet.pts is None else packet.pts) or 0
            end = max(end, stamp + (packet.duration or 1))
            if packet.is_keyframe:
                keyframes.extend((0, len(shown), packet.pos or 0, stamp))
            if keyframes and not packet.is_discard:
                shown.append(stamp)
                if lag is None and len(shown) <= _MOST_REORDERED and _gives_a_frame(packet):
                    lag = len(shown) - 1
        if not shown:
            raise no_frames(name)
        stamps, keys, tick = np.sort(shown), np.reshape(keyframes, (-1, 4)), float(stream.time_base or 0)
        cut = _falls_short(stream, count, end)
        if cut:  # frames between the last few may be missing, which would shift their numbers
            stamps = stamps[: max(1, len(stamps) - stream.codec_context.reorder_depth)]
    if in_order or (np.diff(stamps) == 0).any():
        lag = len(shown) if lag is None else lag
        keys[1:, 0] = keys[1:, 1] + (_MOST_REORDERED if lag else 0)
        return Timeline(stamps, tick, keys, lag), cut
    stamps = stamps[min(np.searchsorted(stamps, keys[0, 3]), len(stamps) - 1) :]
    keys[:, 0] = np.maximum.accumulate(np.searchsorted(stamps, keys[:, 3]))
    return Timeline(stamps, tick, keys, -1), cut


def no_frames(name: str) -> Invalid:
    return Invalid(
        f"{name} holds no frames that can be decoded. It is damaged, is sound alone, or points to a video "
        "elsewhere, which is not opened.",
        code="bad_video",
    )


def _gives_a_frame(packet: "Packet") -> bool:
    import av

    with suppress(av.FFmpegError):
        return bool(packet.decode())
    return False


def _falls_short(stream: "VideoStream", packets: int, end: int) -> bool:
    """`end` is that of the last frame, in ticks."""
    container = stream.container.format.name
    if container.startswith("matroska"):
        hours, minutes, seconds = _stated_length(stream)
        return end * float(stream.time_base or 0) + _SLACK_SECONDS < 3600 * hours + 60 * minutes + seconds
    if container == "avi" and len(stream.index_entries) <= packets:  # as when its index was cut off
        return end < stream.frames - _SLACK_SECONDS / float(stream.time_base or 1)
    return packets < len(stream.index_entries)


def _stated_length(stream: "VideoStream") -> tuple[float, float, float]:
    """Of the pictures, since the sound may go on for longer."""
    with suppress(KeyError, ValueError):
        hours, minutes, seconds = map(float, stream.metadata["DURATION"].split(":"))
        return hours, minutes, seconds
    alone = len(stream.container.streams) == 1
    return 0, 0, (getattr(stream.container, "duration", 0) or 0) / 1e6 * alone


def _check_limits(stream: "VideoStream", frames: int, name: str, settings: Settings) -> None:
    width, height = stream.codec_context.width, stream.codec_context.height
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
