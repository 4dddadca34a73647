"""What a video's packets say about it, and about damage to it, with hardly any decoding."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from store.media.streams import Size, container_of, decoded, is_bare, packets_of

if TYPE_CHECKING:
    from av import Packet, VideoStream

UNKNOWN = np.iinfo(np.int64).min  # in place of a time
_COLUMNS = np.dtype(
    [(number, int) for number in ("pts", "dts", "position", "size", "duration", "skipped")]
    + [(flag, bool) for flag in ("key", "trimmed", "corrupt", "after_hole")]
)
_TIGHTLY_PACKED = ("matroska", "flv", "asf")  # only headers lie between their packets, unless some are erased
_LONGEST_HEADER = 64  # bytes
_AVI_HEADER = 8  # bytes
_SLACK_SECONDS = 0.2  # by which a whole file may fall short of its stated length
_SAMPLE_SPACING = 16  # keyframes are decoded this many packets apart, and later this share of those so far


@dataclass(frozen=True)
class Packets:
    table: NDArray[Any]  # a row for each, in the file's order. See _COLUMNS.
    sizes: set[Size]  # of a sample of the keyframes
    origin: int | None  # the first stamp, if damage has erased its packet
    cut: bool  # the file holds less than its header states


def list_packets(stream: "VideoStream", most: int) -> Packets:
    sizes: set[Size] = set()
    table = np.fromiter(islice(_rows(stream, sizes), most), _COLUMNS)
    container = container_of(stream)
    if broken_off := bool(len(table) > 1 and table["corrupt"][-1]):
        table = table[:-1]
    if not len(table):
        return Packets(table, sizes, None, True)
    # ASF gives a packet the position of the block in which it begins.
    block = np.gcd.reduce(np.diff(table["position"])) if container == "asf" else 0
    table["after_hole"] = table["skipped"] > _LONGEST_HEADER + 2 * block
    if is_bare(stream):
        table["dts"] = np.arange(len(table))
    if container == "avi" and len(stream.index_entries) > len(table):
        _follow_index(table, stream)
    if is_bare(stream) or container in ("avi", "asf"):  # they do not say when a packet is shown
        table["pts"] = table["dts"]
    cut = broken_off or _falls_short(stream, table)
    return Packets(table, sizes, _erased_start(stream, int(table["pts"][0])), cut)


def _rows(stream: "VideoStream", sizes: set[Size]) -> Iterator[tuple[int, ...]]:
    """Fills `sizes` on the way."""
    tight = container_of(stream) in _TIGHTLY_PACKED
    count = due = start = end = skipped = 0
    waiting: list[Packet] = []
    for packet in packets_of(stream, sound_too=tight):
        position = packet.pos or 0
        if tight:
            skipped = max(skipped, position - end if end else 0)
            end = (end if position == start else position) + packet.size  # laced sound shares a position
            start, end = position, end + sum(extra.data_size for extra in packet.iter_sidedata())
        if packet.stream_index != stream.index:
            continue
        yield (
            UNKNOWN if packet.pts is None else packet.pts,
            UNKNOWN if packet.dts is None else packet.dts,
            position,
            packet.size,
            packet.duration or 1,
            skipped,
            packet.is_keyframe,
            packet.is_discard,
            packet.is_corrupt,
            False,
        )
        if packet.is_keyframe:
            waiting = [packet]
            if count >= due:
                sizes.update(_sizes_in(stream, waiting))
                waiting, due = [], count + max(_SAMPLE_SPACING, count // _SAMPLE_SPACING)
        count, skipped = count + 1, 0
    sizes.update(_sizes_in(stream, waiting))


def _sizes_in(stream: "VideoStream", packets: list["Packet"]) -> list[Size]:
    return [(frame.width, frame.height) for _, frame in decoded(stream, packets) if frame]


def _follow_index(table: NDArray[Any], stream: "VideoStream") -> None:
    """FFmpeg times an AVI's packets by counting them. Only the index knows of those that were erased."""
    positions, stamps = np.array([(each.pos, each.timestamp) for each in stream.index_entries]).T
    # It takes the first packet that it finds for the index's first, so damage there shifts the index.
    for shift in (_AVI_HEADER, table["position"][-1] - positions[-1]):
        entries = (np.searchsorted(positions + shift, table["position"], "right") - 1).clip(0)
        if (positions[entries] + shift == table["position"]).mean() > 0.9:
            table["dts"] = stamps[entries]
            table["after_hole"][1:] = np.diff(entries) > 1
            return


def _erased_start(stream: "VideoStream", first: int) -> int | None:
    import av

    if container_of(stream) in ("avi", "matroska"):
        with suppress(av.FFmpegError, OSError):
            stream.container.seek(0, stream=stream)  # type: ignore[attr-defined]  # this loads an MKV's index
        if len(stream.index_entries) and (start := stream.index_entries[0].timestamp) < first:
            return start
    return None


def _falls_short(stream: "VideoStream", table: NDArray[Any]) -> bool:
    end, tick = int((table["pts"] + table["duration"]).max()), float(stream.time_base or 1)
    match container_of(stream):
        case "matroska":
            return end * tick + _SLACK_SECONDS < _stated_seconds(stream)
        case "avi":
            unread = len(stream.index_entries) and stream.index_entries[-1].timestamp > table["dts"][-1]
            unlisted = len(stream.index_entries) <= len(table)  # as when its index was cut off
            return bool(unread or (unlisted and end < stream.frames - _SLACK_SECONDS / tick))
        case "mov":
            return len(table) < len(stream.index_entries)
    return False


def _stated_seconds(stream: "VideoStream") -> float:
    """Of the pictures, since the sound may go on for longer."""
    with suppress(KeyError, ValueError):
        hours, minutes, seconds = map(float, stream.metadata["DURATION"].split(":"))
        return 3600 * hours + 60 * minutes + seconds
    alone = len(stream.container.streams) == 1
    return (getattr(stream.container, "duration", 0) or 0) / 1e6 * alone
