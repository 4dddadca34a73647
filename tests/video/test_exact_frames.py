"""Frame n is the picture that a plain decode gives as frame n, in true proportions, also after damage."""

import json
from fractions import Fraction
from itertools import pairwise

import av
import cv2
import numpy as np
import pytest

from runtime.errors import Invalid
from runtime.settings import Settings
from store.datasets.videos import Video, stage_video
from store.media import numbering
from store.media.images import decode_image, encode_image
from store.media.metadata import image_facts
from tests.video.clips import SIZE, number_of, numbered, numbered_clip, write_clip

H264 = {"preset": "veryfast", "sc_threshold": "0"}
PLAIN_H264 = H264 | {"bf": "0"}
STEADY = {"sc_threshold": "1000000", "qmin": "4", "qmax": "4"}
HEVC = {"codec": "libx265", "preset": "ultrafast", "x265-params": "log-level=none:pools=none"}
MPEG2 = {"codec": "mpeg2video", "bf": "2"} | STEADY
MPEG4 = {"codec": "mpeg4"} | STEADY
VP8 = {"codec": "libvpx", "deadline": "realtime"}
SHORT_CLUSTERS = {"muxing": {"cluster_size_limit": "3000"}}
GRAIN = np.random.default_rng(0).integers(60, 200, (200, 400, 1), np.uint8)


def staged(path):
    with path.open("rb") as file:
        return stage_video(path.name, file, path.parent, Settings())


def grainy_clip(path, count=60, **how):
    """Its frames take up room, as real ones do."""
    pictures = [numbered(number) for number in range(count)]
    for number, picture in enumerate(pictures):
        picture[16:48] = GRAIN[number * 37 % 160 :, number * 3 :][:32, : SIZE[0]]
    return write_clip(path, pictures, **how)


def remuxed(source, path, change=lambda packets: packets):
    """The same packets, one to a slot, with `change` made to the list of (bytes, is a keyframe)."""
    with av.open(str(source)) as old, av.open(str(path), "w") as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        stream.time_base = tick = Fraction(1, 25)
        packets = [(bytes(packet), packet.is_keyframe) for packet in old.demux() if packet.size]
        for slot, (content, is_keyframe) in enumerate(change(packets)):
            packet = av.Packet(content)
            packet.stream, packet.time_base, packet.is_keyframe = stream, tick, is_keyframe
            packet.pts = packet.dts = slot
            new.mux(packet)
    return path


def assert_as_plain_decode(path):
    with av.open(str(path)) as container:
        plain = [frame.to_ndarray(format="bgr24") for frame in container.decode(video=0)]
    video = staged(path)
    assert (video.record.frames, video.record.warning) == (len(plain), None)
    stretches = [range(len(plain)), *(range(start, start + 1) for start in reversed(range(len(plain))))]
    frames = list(video.file.frames(*stretches))
    assert [number for number, _ in frames] == [number for stretch in stretches for number in stretch]
    assert all(np.array_equal(picture, plain[number]) for number, picture in frames)
    return video


@pytest.mark.parametrize(
    ("name", "how"),
    [
        *((f"a.{ending}", H264) for ending in ("mts", "mpg", "flv", "nut", "h264")),
        *((f"a.{ending}", PLAIN_H264) for ending in ("ts", "avi", "h264")),
        *((f"a.{ending}", HEVC) for ending in ("mkv", "ts", "hevc")),
        *((f"a.{ending}", MPEG2) for ending in ("mpg", "vob", "m2ts", "mxf", "m2v", "mov")),
        *((f"a.{ending}", MPEG4 | {"bf": "2"}) for ending in ("mp4", "mkv", "asf")),
        *((f"a.{ending}", VP8) for ending in ("webm", "ivf", "ogv")),
        ("a.mts", H264 | {"flags": "+ildct"}),
        ("a.mpg", {"codec": "mpeg1video"}),
        ("a.wmv", {"codec": "wmv2"}),
        ("a.avi", {"codec": "msmpeg4"}),
        ("a.avi", {"codec": "ffv1"}),
        ("a.flv", {"codec": "flv"}),
        ("a.mov", {"codec": "prores"}),
        ("a.mov", {"codec": "png"}),
        ("a.mjpeg", {"codec": "mjpeg"}),
        ("a.gif", {"codec": "gif"}),
    ],
    ids=lambda value: value if isinstance(value, str) else "-".join(value.values()),
)
def test_every_frame_is_that_of_a_plain_decode(tmp_path, name, how):
    video = assert_as_plain_decode(grainy_clip(tmp_path / name, 30, **how))
    np.testing.assert_allclose(video.file.timeline.times(), np.arange(30) / 25, atol=1e-3)
    assert bool(video.record.notes) == (name == "a.mjpeg")  # it states no rate


@pytest.mark.parametrize("name", ["a.webm", "a.avi"])
def test_hidden_frames_are_not_counted(tmp_path, name):
    def hide(packets):
        return [
            (bytes([data[0] & ~0x10 if n % 7 == 3 else data[0]]) + data[1:], key)
            for n, (data, key) in enumerate(packets)
        ]

    path = remuxed(grainy_clip(tmp_path / "source.webm", 35, **VP8), tmp_path / name, hide)
    assert assert_as_plain_decode(path).record.frames == 30


@pytest.mark.parametrize("name", ["a.avi", "a.mkv"])
def test_xvids_packed_frames_and_placeholders(tmp_path, name):
    def pack(packets):
        """A B-frame joins the packet before it. A frame that is not coded takes its place."""
        yield packets[0][0].replace(b"\0\0\1\xb3", b"\0\0\1\xb2DivX503b1393p\0\0\1\xb3"), True
        for (ahead, is_keyframe), (between, _) in zip(packets[1::2], packets[2::2], strict=False):
            yield ahead + between, is_keyframe
            yield b"\0\0\1\xb6\x50\xcf", is_keyframe

    source = grainy_clip(tmp_path / "source.avi", 41, bf="1", **MPEG4)
    video = assert_as_plain_decode(remuxed(source, tmp_path / name, pack))
    assert [number_of(picture) for _, picture in video.file.frames(range(41))] == list(range(41))


def test_frames_stored_out_of_order_under_stamps_that_deny_it(tmp_path):
    assert_as_plain_decode(remuxed(grainy_clip(tmp_path / "source.mp4", 30, **H264), tmp_path / "a.mp4"))


def test_a_recording_that_was_joined_from_parts_runs_on(tmp_path):
    path = grainy_clip(tmp_path / "a.mts", 20, **H264)
    path.write_bytes(path.read_bytes() * 2)
    np.testing.assert_allclose(assert_as_plain_decode(path).file.timeline.times(), np.arange(40) / 25)


@pytest.mark.parametrize(
    ("name", "how"),
    [("a.mp4", H264), ("a.mkv", HEVC), ("a.mts", H264), ("a.h264", PLAIN_H264), ("a.avi", MPEG4)],
)
def test_an_ordinary_video_is_not_decoded_on_arrival(tmp_path, monkeypatch, name, how):
    monkeypatch.delattr(numbering, "_as_decoded")
    assert staged(grainy_clip(tmp_path / name, 30, **how)).record.frames == 30


@pytest.mark.parametrize("filling", [b"\0", b"\xa7\x13\x5c"], ids=["zeros", "noise"])
@pytest.mark.parametrize(
    ("name", "how"),
    [
        ("a.mp4", H264),
        ("a.mkv", H264 | SHORT_CLUSTERS),
        ("a.mkv", {"codec": "mjpeg"} | SHORT_CLUSTERS),
        ("a.webm", VP8 | SHORT_CLUSTERS),
        ("a.avi", {"codec": "mjpeg"}),
        ("a.avi", MPEG4),
        ("a.avi", MPEG4 | {"bf": "2"}),
        ("a.avi", H264),
        ("a.mts", H264),
        ("a.mpg", MPEG2),
        ("a.wmv", {"codec": "wmv2"} | STEADY),
    ],
    ids=lambda value: value if isinstance(value, str) else value.get("codec", "h264"),
)
def test_frames_after_damage_keep_their_numbers_and_times(tmp_path, name, how, filling):
    path = grainy_clip(tmp_path / name, 80, **how)
    content = np.fromfile(path, np.uint8)
    hole = content[len(content) * 45 // 100 : len(content) * 60 // 100]
    hole[:] = np.resize(list(filling), len(hole))
    content.tofile(path)
    video = staged(path)
    np.testing.assert_allclose(video.file.timeline.times(), np.arange(80) / 25, atol=1e-3)
    for cuts in ([0, 80], range(0, 81, 5)):
        stretches = [range(start, stop) for start, stop in pairwise(cuts)][::-1]
        frames = {number: number_of(picture) for number, picture in video.file.frames(*stretches)}
        assert list(frames) == list(frames.values())
        assert {*range(20), *range(66, 80)} <= set(frames) < set(range(80))
    assert name == "a.mp4" or "has lost frames" in video.record.warning


@pytest.mark.parametrize("name", ["a.mkv", "a.avi"])
def test_damage_at_the_start_keeps_the_later_numbers(tmp_path, name):
    path = grainy_clip(tmp_path / name, codec="mjpeg", **SHORT_CLUSTERS)
    with av.open(str(path)) as container:
        packets = list(container.demux())
    content = np.fromfile(path, np.uint8)
    content[packets[0].pos - 8 : packets[9].pos] = 0
    content.tofile(path)
    video = staged(path)
    assert "has lost frames 0 to" in video.record.warning
    assert [number_of(picture) for _, picture in video.file.frames(range(20, 60))] == list(range(20, 60))


def test_a_stray_timestamp_moves_no_other_frame(tmp_path):
    path = grainy_clip(tmp_path / "a.ts", 30, **PLAIN_H264)
    content = bytearray(path.read_bytes())
    content[content.index(b"\0\0\1\xe0", len(content) // 2) + 11] ^= 0x40  # 12 seconds later
    path.write_bytes(content)
    np.testing.assert_allclose(assert_as_plain_decode(path).file.timeline.times(), np.arange(30) / 25)


@pytest.mark.parametrize("name", ["a.mkv", "a.ts"])
def test_a_pause_is_no_damage(tmp_path, name):
    path = numbered_clip(tmp_path / name, 30, times=[*range(0, 600, 40), *range(2000, 2600, 40)])
    assert assert_as_plain_decode(path).file.timeline.slots()[15] == 50


@pytest.mark.parametrize(("pixels", "top"), [("gray16le", 4095), ("gray12le", 700), ("gray10le", 1000)])
def test_deep_grey_is_stretched_as_a_still_is(tmp_path, pixels, top):
    values = np.linspace(top / 20, top, 96 * 128).reshape(96, 128).astype(np.uint16)
    with av.open(str(tmp_path / "a.mkv"), "w") as container:
        stream = container.add_stream("ffv1", 25, width=128, height=96, pix_fmt=pixels)
        container.mux([*stream.encode(av.VideoFrame.from_ndarray(values, pixels)), *stream.encode()])
    still = decode_image(encode_image(values, ".png"), values.size).astype(int)
    for colour in (False, True):
        ((_, picture),) = staged(tmp_path / "a.mkv").file.frames(range(1), colour=colour)
        assert picture.ndim == 2 + colour
        assert abs(np.atleast_3d(picture) - still[..., None]).max() <= 1


@pytest.mark.parametrize(
    ("name", "turn", "expected"),
    [("a.mp4", None, 4 / 3), ("a.mov", (90, False), 3 / 4), ("a.mts", None, 4 / 3), ("a.mkv", None, 4 / 3)],
)
def test_a_video_and_its_frames_know_the_shape_of_their_pixels(tmp_path, name, turn, expected):
    video = staged(numbered_clip(tmp_path / name, 3, aspect=Fraction(4, 3), turn=turn))
    ((_, png),) = video.frames_as_images([1])
    assert video.record.pixel_aspect == pytest.approx(expected)
    assert image_facts(png) == {"pixel_aspect": pytest.approx(expected)}
    assert decode_image(png, 10**6).shape[:2] == (SIZE if turn else SIZE[::-1])


def changing_size(folder, *parts):
    """Each part is a size, the width and height of a white oblong in it, and its pixels' shape."""
    content = b""
    for (width, height), (across, down), aspect in parts:
        picture = np.zeros((height, width, 3), np.uint8)
        picture[8 : 8 + down, 8 : 8 + across] = 255
        content += write_clip(folder / "part.ts", [picture] * 20, aspect=aspect, **H264).read_bytes()
    (folder / "a.ts").write_bytes(content)
    return remuxed(folder / "a.ts", folder / "a.mkv")


@pytest.mark.parametrize(
    "later",
    [
        ((96, 96), (48, 32), None),
        ((160, 96), (48, 32), None),
        ((96, 128), (48, 32), None),
        ((64, 48), (24, 16), None),
        ((96, 96), (36, 32), Fraction(4, 3)),
    ],
    ids=["narrower", "wider", "turned", "halved", "squeezed"],
)
def test_a_change_of_size_keeps_lengths(tmp_path, later):
    first = SIZE, (48, 32), None
    video = staged(changing_size(tmp_path, first, later, first))
    assert "to {} x {} pixels at frame 20".format(*later[0]) in video.record.notes[0]
    frames = list(video.file.frames(range(60), colour=False, size=video.size))
    assert len(frames) == 60
    for _, picture in frames:
        assert picture.shape == video.size[::-1]
        assert cv2.boundingRect((picture > 127).view(np.uint8))[2:] == (48, 32)


def test_sizes_that_share_no_scale_are_refused(tmp_path):
    with pytest.raises(Invalid, match="from 128 x 96 to 80 x 80 pixels at frame 20"):
        staged(changing_size(tmp_path, (SIZE, (8, 8), None), ((80, 80), (8, 8), None)))


def test_a_video_of_an_earlier_release_keeps_its_numbers_and_gains_its_aspect(tmp_path):
    folder = staged(numbered_clip(tmp_path / "a.avi", 40, aspect=Fraction(4, 3))).folder
    keys = [(0, 0), (28, 12)]
    with av.open(str(tmp_path / "a.avi")) as container:
        places = [packet.pos for packet in container.demux()]
    keyframes = [(frame, packet, places[packet], packet) for frame, packet in keys]
    np.savez(folder / "timeline.npz", stamps=np.arange(40), tick=0.04, keyframes=keyframes, lag=2)
    record = json.loads((folder / "video.json").read_text())
    del record["pixel_aspect"], record["notes"]
    (folder / "video.json").write_text(json.dumps(record))
    video = Video.open(folder)
    frames = video.file.frames(range(30, 40), range(30))
    assert [(n, number_of(picture)) for n, picture in frames] == [
        (n, n) for n in [*range(30, 40), *range(30)]
    ]
    video.link_into(job := tmp_path / "job")
    (job / "video").unlink()
    assert video.record.pixel_aspect == Video.open(job).record.pixel_aspect == pytest.approx(4 / 3)
