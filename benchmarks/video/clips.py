"""Clips for the benchmark to track."""

from collections.abc import Iterable
from pathlib import Path

import av
import numpy as np

from app.demo.shoal import film_fish
from models.arrays import Image
from store.media.video_encoding import encode_mp4

SWAY = 16  # pixels


def repeated(clip: Path, times: int, target: Path) -> Path:
    """The clip's packets over and over, with nothing encoded again."""
    with av.open(str(clip)) as source, av.open(str(target), "w") as copy:
        stream = copy.add_stream_from_template(source.streams.video[0])
        length = source.streams.video[0].duration
        for turn in range(times):
            source.seek(0)
            for packet in source.demux(video=0):
                if packet.size:
                    packet.pts, packet.dts = packet.pts + turn * length, packet.dts + turn * length
                    packet.stream = stream
                    copy.mux(packet)
    return target


def panned(picture: Image, frames: int, target: Path) -> Path:
    """A still picture that circles slowly, with all of it in view."""
    padded, (height, width) = (
        np.pad(picture, [(2 * SWAY, 2 * SWAY)] * 2 + [(0, 0)], "edge"),
        picture.shape[:2],
    )
    size, turns = (width + 2 * SWAY, height + 2 * SWAY), np.arange(frames) / SWAY
    corners = np.rint(SWAY * (1 + np.stack([np.cos(turns), np.sin(turns)], axis=1))).astype(int)
    return _saved((padded[y : y + size[1], x : x + size[0]] for x, y in corners), size, target)


def shoal(seed: int, frames: int, target: Path) -> np.ndarray:
    """Five fish that cross. Returns their (frames, fish, landmarks, 2) points."""
    pictures, truth = zip(*film_fish(seed, 5, frames), strict=True)
    _saved(pictures, (640, 480), target)
    return np.array(truth)


def _saved(pictures: Iterable[Image], size: tuple[int, int], target: Path) -> Path:
    target.write_bytes(b"".join(encode_mp4(((n / 30, each) for n, each in enumerate(pictures)), size, 30)))
    return target
