"""Numbers a video's frames as a plain decode does, and keeps the numbers of those that damage has erased.

Most videos have one frame in each packet, and say when it is shown. The others are decoded once, here.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from models.arrays import Indices
from runtime.errors import Invalid
from runtime.settings import Settings
from store.media.frame_pictures import evened_size
from store.media.losses import Listing, with_losses
from store.media.packets import UNKNOWN, Packets, list_packets
from store.media.streams import (
    Decoded,
    Size,
    check_limits,
    container_of,
    decoded,
    is_bare,
    no_frames,
    open_stream,
    packets_of,
)
from store.media.timeline import ASSUMED_RATE, Scan, Timeline, no_rate, period_of

if TYPE_CHECKING:
    from av import VideoStream

_NO_PLACEHOLDERS = ("h264", "hevc", "av1", "vp9")  # even their smallest packets are frames
_ONE_FRAME_A_PACKET = (*_NO_PLACEHOLDERS, "mpeg4", "msmpeg4v2", "msmpeg4v3", "ffv1", "png")
_LONGEST_PLACEHOLDER = 20  # bytes
_SHOW_THEIR_HOLES = ("mov", "avi", "matroska", "flv")
_MOST_REORDERED = 64  # packets between the places where a frame is stored and shown
_PACKETS_TRIED = 8
_HASTILY = {"skip_loop_filter": "all", "skip_idct": "all"}  # nobody looks at these pictures


@dataclass
class _Seen:
    """The frames that a decoder gave, in its order."""

    sources: list[int] = field(default_factory=list)  # the packet that held each
    triggers: list[int] = field(default_factory=list)  # the packet at which each came out
    whole: list[int] = field(default_factory=list)  # packets whose picture builds on no other
    faults: list[int] = field(default_factory=list)  # damaged packets
    sizes: dict[Size, tuple[int, float]] = field(default_factory=dict)  # its first frame, its pixels' shape
    interlaced: bool = False

    def take(self, stream: "VideoStream", frames: Iterator[Decoded]) -> "_Seen":
        from av.video.frame import PictureType

        for packet, frame in frames:
            if frame is None:
                self.faults.append(packet)
                continue
            source = frame.pts or 0
            if (size := (frame.width, frame.height)) not in self.sizes:
                self.sizes[size] = len(self.sources), float(stream.codec_context.sample_aspect_ratio or 1)
            self.sources.append(source)
            self.triggers.append(packet)
            self.whole += [source] * (frame.key_frame or frame.pict_type == PictureType.I)
            self.faults += [source] * frame.is_corrupt
            self.interlaced |= frame.interlaced_frame
        return self


def read_timeline(path: Path, name: str, settings: Settings) -> Scan:
    with open_stream(path, name, settings.max_video_pixels, **_HASTILY) as stream:
        size = stream.codec_context.width, stream.codec_context.height
        check_limits(size, stream.frames, name, settings)
        packets = list_packets(stream, settings.max_video_frames + 1)
        check_limits(size, len(packets.table), name, settings)
    with open_stream(path, name, settings.max_video_pixels, **_HASTILY) as stream:
        seen = _Seen().take(stream, decoded(stream, islice(packets_of(stream), _PACKETS_TRIED)))
        listing = _foretold(stream, packets, seen)
        bare, tick, rate = is_bare(stream), float(stream.time_base or 0), stream.codec_context.framerate
        reordered = stream.codec_context.reorder_depth
    by_stamp = listing is not None and not (listing.in_order or bare)
    if listing is None:
        with open_stream(path, name, settings.max_video_pixels, **_HASTILY) as stream:
            seen = _Seen().take(stream, decoded(stream, islice(packets_of(stream), len(packets.table))))
        if not seen.sources:
            raise no_frames(name)
        listing = _as_decoded(packets, seen)
    if packets.cut:  # frames between the last few may be missing, which would shift their numbers
        listing = listing.first(max(1, len(listing.stamps) - reordered))
    stamps, sources, keyframes, lost = with_losses(listing, packets, settings.max_video_frames)
    check_limits(size, len(stamps), name, settings)
    if bare:
        stamps, tick = np.arange(len(stamps)), 1 / float(rate or ASSUMED_RATE)
    sizes, notes = _evened(seen.sizes or dict.fromkeys(packets.sizes or [size], (0, 1.0)), name)
    timeline = Timeline(stamps, tick, keyframes, sources[:0] if by_stamp else sources, lost, sizes)
    if bare and not rate:
        notes.append(no_rate(name))
    if bare and seen.faults:
        notes.append(f"{name} is damaged and has no timestamps, so later frames' numbers may be too low.")
    return Scan(timeline, packets.cut, notes)


def _foretold(stream: "VideoStream", packets: Packets, seen: _Seen) -> Listing | None:
    """The frames as the packets list them, unless anything casts doubt on that. `seen` are the first few."""
    table, codec, container = packets.table, stream.codec_context.codec, container_of(stream)
    stamps = table["pts"]
    if not len(table) or not table["key"][0] or (stamps == UNKNOWN).any():
        return None
    order = np.argsort(stamps, kind="stable")
    steps, displaced = np.diff(stamps[order]), abs(order - np.arange(len(order))).max()
    placeholders = (
        codec.canonical_name not in _NO_PLACEHOLDERS and table["size"].min() <= _LONGEST_PLACEHOLDER
    )
    doubts = (
        not (codec.intra_only or codec.canonical_name in _ONE_FRAME_A_PACKET) or placeholders,
        seen.interlaced and not codec.intra_only,  # each field may have its own packet
        len(packets.sizes | set(seen.sizes)) > 1,
        not steps.all() or displaced > _MOST_REORDERED,  # hidden frames, or a clock that starts again
        stream.codec_context.reorder_depth and not displaced,  # the stamps do not give the order
        container not in _SHOW_THEIR_HOLES and steps.max(initial=0) > 1.5 * period_of(stamps[order]),
    )
    if any(doubts):
        return None
    # Frames that precede the first keyframe are shown only if they need nothing from before the file.
    first = stamps[[0, *seen.sources[:1]]].min()
    order = order[~table["trimmed"][order] & (stamps[order] >= first)]
    if not len(order) or (not seen.faults and order[order < _PACKETS_TRIED].tolist() != seen.sources):
        return None
    in_order = container != "mov" and not displaced
    return Listing(stamps[order], order, np.flatnonzero(table["key"]), np.zeros(0, int), in_order)


def _as_decoded(packets: Packets, seen: _Seen) -> Listing:
    """A frame's time is its own packet's or, if those are in disorder, that of the packet that let it out."""
    table = packets.table
    sources = np.clip(seen.sources, 0, len(table) - 1)
    own, let_out = table["pts"][sources], np.append(table["dts"], UNKNOWN)[seen.triggers]
    holes = np.append(table["after_hole"], False).cumsum()
    let_out[holes[seen.triggers] != holes[sources]] = UNKNOWN  # it waited in the decoder across the damage
    stamps = _mended(min(own, let_out, key=_disorder), int(table["duration"][0]))
    keys = np.intersect1d(np.flatnonzero(table["key"]), seen.whole)
    return Listing(stamps, sources, keys, np.array(seen.faults, int), bool((np.diff(sources) >= 0).all()))


def _disorder(stamps: Indices) -> float:
    known = stamps[stamps != UNKNOWN]
    return float((np.diff(known) < 0).sum()) if len(known) else np.inf


def _mended(stamps: Indices, duration: int) -> Indices:
    """A frame whose time is missing, stray or runs backwards follows the one before at the usual pace."""
    frames, known = np.arange(len(stamps)), np.flatnonzero(stamps != UNKNOWN)
    if not len(known):
        return frames * duration
    before, own, after = stamps[known[:-2]], stamps[known[1:-1]], stamps[known[2:]]
    known = np.delete(known, 1 + np.flatnonzero((before <= after) & ((own < before) | (own > after))))
    paces = np.diff(stamps[known]) / np.diff(known)
    pace = np.median(paces[paces > 0]) if (paces > 0).any() else duration
    anchors = known[(np.searchsorted(known, frames, "right") - 1).clip(0)]
    times = stamps[anchors] + np.rint((frames - anchors) * pace).astype(int)
    steps = np.diff(times)
    return np.append(times[0], np.where(steps < 0, round(pace), steps)).cumsum()


def _evened(sizes: dict[Size, tuple[int, float]], name: str) -> tuple[Indices, list[str]]:
    """The rows of `Timeline.sizes`, and a note on the first change."""
    first, (_, first_aspect) = next(iter(sizes.items()))
    rows, notes = [], []
    for size, (frame, aspect) in sizes.items():
        change = (
            f"{name} changes from {first[0]} x {first[1]} to {size[0]} x {size[1]} pixels at frame {frame}"
        )
        if (evened := evened_size((round(size[0] * aspect / first_aspect), size[1]), first)) is None:
            raise Invalid(
                f"{change}. Frames of these two sizes share no scale, so cut the video in two there.",
                code="bad_video",
            )
        rows.append((*size, *evened))
        how = (
            "are scaled to the first size" if evened == first else "keep their scale, with black at the edge"
        )
        notes.append(f"{change}. Frames of the new size {how}.")
    return np.array(rows), notes[1:2]
