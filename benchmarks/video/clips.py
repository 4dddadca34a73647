"""Clips for the benchmark to track."""

from pathlib import Path

import av
import numpy as np

from app.demo.shoal import film_fish
from store.media.video_encoding import encode_mp4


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


def shoal(seed: int, frames: int, target: Path) -> np.ndarray:
    """Five fish that cross. Returns their (frames, fish, landmarks, 2) points."""
    pictures, truth = zip(*film_fish(seed, 5, frames), strict=True)
    timed = ((number / 30, picture) for number, picture in enumerate(pictures))
    target.write_bytes(b"".join(encode_mp4(timed, (640, 480), 30)))
    return np.array(truth)
