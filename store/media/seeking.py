"""A video's decoded frames by their numbers, from any frame on."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, suppress
from functools import cached_property
from itertools import chain, dropwhile, islice
from typing import TYPE_CHECKING

import numpy as np

from models.arrays import Indices
from store.media.streams import container_of, decoded, is_bare, packets_of
from store.media.timeline import Keyframe, Timeline

if TYPE_CHECKING:
    from av import Packet, VideoFrame, VideoStream

Run = Iterator[tuple[int, "VideoFrame | None"]]  # rising numbers, with None for a damaged frame
_KEYFRAMES_TRIED = 4
_WITHOUT_INDEX = ("mpegts", "mpeg")


class Seeker(ExitStack):
    def __init__(
        self, timeline: Timeline, opener: Callable[[], AbstractContextManager["VideoStream"]]
    ) -> None:
        super().__init__()
        self._timeline, self._opener = timeline, opener
        self._stream: VideoStream | None = None
        self._run: Run = iter(())
        self._reached: tuple[int, VideoFrame | None] | None = None

    def frames(self, stretch: range) -> Iterator[tuple[int, "VideoFrame"]]:
        """Decoding carries on from the stretch before, unless a keyframe is nearer."""
        wanted = range(stretch.start, min(stretch.stop, len(self._timeline)), stretch.step)
        if (start := next((number for number in wanted if not self._is_lost[number]), None)) is None:
            return
        nearest = self._timeline.keyframe_before(start).frame
        if self._reached is None or not nearest - 1 <= self._reached[0] <= start:
            self._go_to(start)
        while self._reached is not None:
            number, frame = self._reached
            if frame is not None and number in wanted and not self._is_lost[number]:
                yield number, frame
            if number >= wanted[-1]:
                return
            self._reached = next(self._run, None)

    def _go_to(self, start: int) -> None:
        """Some cameras refresh the picture a strip at a time, so it is whole only some keyframes later."""
        key = self._timeline.keyframe_before(start)
        for _ in range(_KEYFRAMES_TRIED):
            self._run = dropwhile(lambda each: each[0] < start, self._run_from(key))
            self._reached = next(self._run, None)
            if not key.packet or (self._reached and self._reached[0] == start and self._reached[1]):
                return
            key = self._timeline.keyframe_before(key.frame - 1)

    def _run_from(self, key: Keyframe) -> Run:
        """Frames that build on a damaged one show smears, so damage lasts until the next keyframe."""
        stream, packets = self._packets_from(key)
        # Xvid flags placeholders as keyframes, and release 0.2.0 listed them.
        damaged, last, counted = key.packet > 0 and stream.codec_context.name == "mpeg4", -1, -1
        for packet, frame in decoded(stream, packets, key.packet, tagged=len(self._timeline.sources) > 0):
            damaged = frame is None or frame.is_corrupt or (damaged and not frame.key_frame)
            if frame is None:
                continue
            if self._timeline.lag >= 0:
                number = counted = max(counted + 1, packet - self._timeline.lag)
            else:
                number = self._number_of(frame.pts or 0, last)
            if last < number < len(self._timeline):
                yield number, None if damaged else frame
                last = number

    def _number_of(self, label: int, last: int) -> int:
        """The first frame after `last` with this stamp or source, or -1."""
        labels, numbers = self._by_label
        found = numbers[labels.searchsorted(label) : labels.searchsorted(label, "right")].tolist()
        return next((number for number in found if number > last), -1)

    @cached_property
    def _by_label(self) -> tuple[Indices, Indices]:
        labels = self._timeline.sources if len(self._timeline.sources) else self._timeline.stamps
        numbers = np.argsort(labels, kind="stable")
        return labels[numbers], numbers

    @cached_property
    def _is_lost(self) -> Indices:
        return np.bincount(self._timeline.lost, minlength=len(self._timeline))

    def _packets_from(self, key: Keyframe) -> tuple["VideoStream", Iterator["Packet"]]:
        """A seek may land before the keyframe or after it, or fail. Reading from the start never does."""
        import av

        if key.packet:
            stream = self._stream or self._primed(self._reopened())
            before = self._timeline.keyframe_before(key.frame - 1)
            by_bytes = is_bare(stream) or container_of(stream) in _WITHOUT_INDEX
            # Bytes that begin in mid-packet give a scrap first, which must not pass for the keyframe.
            for place in [before.position] if by_bytes else [key.stamp, before.stamp]:
                with suppress(av.FFmpegError, OSError):
                    stream.container.seek(place, stream=stream, unsupported_byte_offset=by_bytes)  # type: ignore[attr-defined]
                    if packets := _starting_at(key, stream):
                        return stream, packets
        stream = self._primed(self._reopened()) if key.packet else self._reopened()
        return stream, _starting_at(key, stream) or iter(())

    def _reopened(self) -> "VideoStream":
        self.close()
        self._stream = self.enter_context(self._opener())
        return self._stream

    @staticmethod
    def _primed(stream: "VideoStream") -> "VideoStream":
        """The first packet may hold what every keyframe needs, such as the name of a faulty encoder."""
        list(decoded(stream, islice(packets_of(stream), 1)))
        return stream


def _starting_at(key: Keyframe, stream: "VideoStream") -> Iterator["Packet"] | None:
    packets = packets_of(stream)
    for packet in packets:
        if (packet.pos or 0) >= key.position and (packet.is_keyframe or not key.packet):
            return chain([packet], packets) if (packet.pos or 0) == key.position else None
    return None
